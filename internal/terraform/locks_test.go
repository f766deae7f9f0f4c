package terraform

import (
	"testing"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

func (m *model) lock() {
	if _, err := m.engine().Lock(m.Context(), "app0", orchestrator.LockOptions{}); err != nil {
		m.Error(err)
	}
}

func TestALockStopsAnApplyBeforeTheTemplateChanges(t *testing.T) {
	forEachShape(t, usual, "", func(m *model) {
		m.run.Actor = orchestrator.Actor{ARN: "ann", Message: "weekly"}
		m.releases("ami-new", 0)
		releases, err := m.engine().History(m.Context(), "app0")
		if err != nil || len(releases) != 1 || *releases[0].Actor != m.run.Actor {
			m.Errorf("got %v, %v", releases, err)
		}
		m.lock()
		m.releases("ami-old", 2, "app0 is locked")
		ctx, plain := m.command()
		plain.InPlace = false
		m.ends(plain.apply(ctx, "", time.Minute), 2, "app0 is locked")
		m.note = "changed"
		m.releases("ami-new", 0)
		m.isLive("ami-new")
	})
}
