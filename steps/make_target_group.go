package steps

import (
	"context"
	"fmt"
	"strings"

	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/traffic"
)

var makeTargetGroup = definition{
	name: "make-target-group", do: doMakeTargetGroup, undo: traffic.DeleteTargetGroup,
	undoing: func(o outline) string {
		return forEachPair(o.Shift.Copies(), func(p *state.Pair) string { return "deleting target group " + p.Make })
	},
	intent: func(o outline) string {
		return forEachPair(o.Shift.Copies(), func(p *state.Pair) string {
			return fmt.Sprintf("make target group %s, like %s", p.Make, describe.TargetGroupName(p.Blue))
		})
	},
}

// forEachPair says in one line what a step does to each pair.
func forEachPair(pairs []*state.Pair, say func(*state.Pair) string) string {
	var parts []string
	for _, p := range pairs {
		parts = append(parts, say(p))
	}
	return strings.Join(parts, "; ")
}

// doMakeTargetGroup makes the second target group of each pair that lacks one.
func doMakeTargetGroup(ctx context.Context, env *step.Env) (step.Progress, error) {
	for _, pair := range env.Shift.Copies() {
		if !pair.Unmade() {
			continue
		}
		pair.MakeTried = env.Now()
		labels := map[string]string{
			tags.Service: env.Spec.Service, tags.Release: env.Run.Release.ID, tags.Source: pair.Blue,
		}
		made := env.TargetGroup(pair.Blue)
		err := env.Write(ctx, "created target group "+pair.Make, func(ctx context.Context) (err error) {
			made.ARN, err = env.Cloud.Listeners.CopyTargetGroup(ctx, pair.Blue, pair.Make, labels)
			return err
		})
		if err != nil {
			return step.Again, env.RetryIfNotPropagated(env.Run.Release.Started, err)
		}
		made.Name, pair.Green = pair.Make, made.ARN
		env.Green.TargetGroups, env.TargetGroups = env.Shift.Greens(), append(env.TargetGroups, made)
	}
	return step.Done, nil
}
