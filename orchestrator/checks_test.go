package orchestrator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

// examiner runs the checks for twelve minutes, in its first step.
type examiner struct{ script }

func (*examiner) Step(string) (Step, bool) {
	return Step{Do: func(ctx context.Context, run *Run) (Progress, error) {
		if run.Now().Sub(run.Release.Started) >= 12*time.Minute {
			return Progress{Done: true}, nil
		}
		_, err := run.Check(ctx, false, func(context.Context) (Subject, error) { return Subject{}, nil })
		return Progress{After: time.Second}, err
	}}, true
}

func TestAChecksOutputIsShownNowAndThenAndNeverStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown []string
		spec, runs := NewSpec("web"), 0
		spec.Checks = []string{"talks"}
		release, err := New(Config{
			Store: store.NewMemory(), Playbook: &examiner{},
			RunCheck: func(_ context.Context, _ string, subject Subject) error {
				runs++
				subject.Show(fmt.Sprint("::chatter\nrun ", runs))
				time.Sleep(time.Second / 2)
				return nil
			},
			OnEvent: func(event Event) {
				if event.Type == EventOutput {
					shown = append(shown, strings.TrimPrefix(event.Message, "the check passed:\n  | ::chatter\n  | "))
				}
			},
		}).Deploy(t.Context(), spec)
		stored, _ := json.Marshal(release)
		if err != nil || strings.Contains(string(stored), "chatter") {
			t.Errorf("%v: %s", err, stored)
		}
		if !slices.Equal(shown, []string{"run 1", "run 29", "run 57"}) {
			t.Errorf("of %d runs it showed %q", runs, shown)
		}
	})
}
