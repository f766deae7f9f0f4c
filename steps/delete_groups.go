package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/teardown"
)

var deleteGroups = definition{
	name: "delete-groups", do: doDeleteGroups,
	intent: func(o outline) string {
		names := o.Awaited()
		if o.Failed != nil {
			names = []string{o.Failed.Side.Name}
		}
		if len(names) == 0 {
			return "close the unfinished release, which has left nothing"
		}
		return fmt.Sprintf("drain and delete %s, instances included", strings.Join(names, " and "))
	},
}

// doDeleteGroups removes the leftovers side by side. For a destroy, that is every group.
func doDeleteGroups(ctx context.Context, env *step.Env) (step.Progress, error) {
	obs, err := env.Observe(ctx)
	if err != nil {
		return step.Again, err
	}
	if env.Green != nil {
		if waiting, err := health.AwaitGreenServing(ctx, env, obs); err != nil || !waiting.Done {
			return waiting, err
		}
	}
	for _, s := range env.Leftovers {
		if slices.Contains(env.ToMark, s.Name) {
			return step.Again, markLeftover(ctx, env, obs, s)
		}
	}
	next := step.Done
	for _, s := range env.Leftovers {
		if s.Gone || !slices.Contains(env.Awaited(), s.Name) {
			continue
		}
		p, err := teardown.Remove(ctx, env, obs, s)
		if err != nil {
			return step.Again, err
		}
		if !p.Done && (next.Done || p.After < next.After) {
			next = p
		}
	}
	return next, nil
}
