package terraform

import (
	"strings"
	"testing"
	"time"
)

func TestAnApplyInPlaceKeepsAFailedInstanceAndSaysHowToReachIt(t *testing.T) {
	onModel(t, "", commonShapes[:1], func(m *model) {
		m.spec.KeepFailed = time.Hour
		m.releases("ami-bad", 3, "Kept the failed instance i-")
		// A command's last lines are those of its last event.
		if advice := m.last.Advice; len(advice) != 1 || !strings.HasPrefix(advice[0].Command, "aws ssm start-session") {
			m.Errorf("the last event advises %v", advice)
		}
		m.serves("app0", "ami-old")

		m.releases("ami-new", 0)
		m.isLive("ami-new")
	})
}
