package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/traffic"
)

var addTestRules = definition{
	name: "add-test-rules", do: doAddTestRules, undo: traffic.RemoveTestRules,
	undoing: func(outline) string { return "removing the listener rules for testers" },
	intent: func(o outline) string {
		return "send it the requests that have the header " + o.Spec.TestHeader
	},
}

// doAddTestRules puts a rule for testers in front of each rule that moves.
func doAddTestRules(ctx context.Context, env *step.Env) (step.Progress, error) {
	s := env.Shift
	s.Reached, env.Watch = true, state.Watch{Broken: true}
	for ; s.Tested < len(s.Routes); s.Tested++ {
		rt := s.Routes[s.Tested]
		s.TestTried = env.Now()
		var id string
		err := env.Write(
			ctx,
			fmt.Sprintf("added rule %d on port %d, for testers", rt.TestPriority, rt.Port),
			func(ctx context.Context) (err error) {
				id, err = env.Cloud.Listeners.AddTestRule(ctx, cloud.TestRule{
					Like: rt.Rule, Priority: rt.TestPriority, Header: s.Header, TargetGroup: s.TestersGoTo(rt),
					Tags: map[string]string{tags.Service: env.Spec.Service, tags.Release: env.Run.Release.ID},
				})
				return err
			},
		)
		if err == nil {
			s.TestRules = sets.Union(s.TestRules, []string{id})
		} else if !errors.Is(err, cloud.ErrExists) {
			return step.Again, err
		} else if err := traffic.FindTestRules(ctx, env); err != nil {
			return step.Again, err
		} else if len(s.TestRules) <= s.Tested && !env.Passed(env.Deadline(state.ConsistencyWindow)) {
			return env.WaitUnobserved("waiting for AWS to show the rule for testers"), nil
		} else if len(s.TestRules) <= s.Tested {
			return step.Again, &cloud.Error{
				Doing:  fmt.Sprintf("add rule %d on port %d", rt.TestPriority, rt.Port),
				Kind:   cloud.ErrExists,
				Reason: "someone else has taken that priority; deploy again",
			}
		}
	}
	return step.Done, nil
}
