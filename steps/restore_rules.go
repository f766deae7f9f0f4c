package steps

import (
	"context"
	"fmt"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/traffic"
)

var restoreRules = definition{
	name: "restore-rules", do: doRestoreRules,
	intent: func(o outline) string {
		return forEachPair(o.Shift.Pairs(), func(p *state.Pair) string {
			from, to := describe.TargetGroup(p.Green), describe.TargetGroup(p.Blue)
			if p.Make != "" {
				return fmt.Sprintf("give the weights of %s back to %s, and delete it", from, to)
			}
			return fmt.Sprintf("give the weights of %s back to %s", from, to)
		})
	},
}

// doRestoreRules is a destroy's last step: the rules get the user's own target group back.
func doRestoreRules(ctx context.Context, env *step.Env) (step.Progress, error) {
	env.Shift.Written = len(env.Shift.Routes)
	if p, err := traffic.RemoveTestRules(ctx, env); err != nil || !p.Done {
		return p, err
	}
	if err := traffic.RestoreWeights(ctx, env); err != nil {
		return step.Again, err
	}
	return traffic.DeleteTargetGroup(ctx, env)
}
