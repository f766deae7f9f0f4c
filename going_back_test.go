package cutover_test

import (
	"errors"
	"testing"

	"github.com/cutover/cutover"
)

func TestPlanningAWayBackChangesNothing(t *testing.T) {
	withTeam(t, func(t team) {
		t.next.AMI = "ami-old"
		t.succeeds(t.as("ann").Deploy(t.Context(), t.next))
		t.lock()
		client := t.as("bob", func(o *cutover.Options) {
			o.OnEvent = func(event cutover.Event) { t.Errorf("it said %q", event.Message) }
		})
		for number, wantsSteps := range map[int]bool{1: true, 2: false} {
			plan, err := client.PlanRollbackTo(t.Context(), "web", number)
			if err != nil || plan.BackTo != number || len(plan.Steps) > 0 != wantsSteps {
				t.Errorf("to %d: got %+v, %v", number, plan, err)
			}
		}
		for _, number := range []int{0, 3} {
			if _, err := client.PlanRollbackTo(t.Context(), "web", number); !errors.Is(err, cutover.ErrRefused) {
				t.Errorf("to %d: got %v, want a refusal", number, err)
			}
		}
		if releases, err := client.History(t.Context(), "web"); err != nil || len(releases) != 2 {
			t.Errorf("got %d releases, %v", len(releases), err)
		}
	})
}
