package report

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/cutover/cutover/orchestrator"
)

func TestTheStepOfAHookThatFailedIsNotDone(t *testing.T) {
	for _, test := range []struct {
		stage   orchestrator.HookStage
		outcome orchestrator.HookOutcome
		steps   string
		want    []string
	}{
		{orchestrator.HookLive, orchestrator.HookPassed, "0:0 10:1 20:2", []string{done, done, done}},
		{orchestrator.HookLive, orchestrator.HookFailed, "0:0 10:1 20:2", []string{done, done, failed}},
		{orchestrator.HookRolledBack, orchestrator.HookSkipped, "0:0 10:1 20:u1 30:u0", []string{done, failed, undone, failed}},
	} {
		release := failedRelease("web")
		release.Plan.Steps = make([]orchestrator.PlannedStep, 3)
		release.Hooks = []orchestrator.HookRun{{Stage: test.stage, Number: 1, Outcome: test.outcome}}
		release.Timeline = json.RawMessage(`{"steps":"` + test.steps + `"}`)
		var got []string
		for _, s := range describe(release, start).Steps {
			got = append(got, s.Result)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s hook %s: got %v, want %v", test.stage, test.outcome, got, test.want)
		}
	}
}
