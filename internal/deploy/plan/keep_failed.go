package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// planKeepFailed goes after findLambda.
func (p *planner) planKeepFailed(ctx context.Context) error {
	if p.Spec.KeepFailed == 0 {
		return nil
	}
	hooked := slices.ContainsFunc(p.config.Parts, func(f cloud.Fitting) bool { return f.OnTermination })
	if whyNot := p.whyNoneCanBeKept(hooked); whyNot != "" {
		p.Refuse("--keep-failed cannot keep an instance, since %s: leave the flag out", whyNot)
		return nil
	}
	p.State.Keeping = &state.Keeping{OnlyUnserved: hooked}
	ender, err := p.whatEndsIt(ctx)
	p.Note("If the new version fails, one of its instances is kept for %s, in no group and out of all traffic. "+
		"It costs money until %s terminates it.", describe.Duration(p.Spec.KeepFailed), ender)
	if hooked {
		p.Note(
			"A kept instance misses the group's termination hook, so one is kept only if the new version never served.",
		)
	}
	if p.Source.Spot {
		p.Note("The kept instance is a Spot Instance, which AWS may interrupt sooner.")
	}
	outlasts := func(i orchestrator.FailedInstance) bool { return i.Until.After(p.Now) }
	if kept := p.Record.Failed.List(); len(kept) >= orchestrator.MostFailedInstances && all(kept, outlasts) {
		p.Warn("%s already keeps %d failed instances, so it keeps another only if one of them has ended by then: "+
			"see `cutover status %[1]s`", p.Spec.Service, len(kept))
	}
	return err
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

func (p *planner) whyNoneCanBeKept(hooked bool) string {
	inPlace, template := p.State.InPlace != nil, "launch template "+p.Source.Name
	switch {
	case p.Cloud.LoneInstances == nil:
		return "this program's cloud.Cloud lacks LoneInstances"
	case len(p.State.Green.TargetGroups) == 0:
		return "no load balancer keeps work from it, and it would go on working with the failed version"
	case inPlace && p.State.Surge(p.Spec) == 0:
		return "with --surge 0 it would hold the interface, address or volume that the old version needs to come back"
	case len(p.Source.Exclusive) > 0:
		held := describe.List(p.Source.Exclusive)
		return "it would hold " + held + " of " + template + ", which no other could then use"
	case p.Source.TerminationProtected:
		return template + " turns on termination protection, which would stop cutover from terminating it"
	case inPlace && hooked:
		return "in place it may have served, and a detached instance misses the group's termination hook"
	}
	return ""
}

// whatEndsIt warns of a Lambda that cannot.
func (p *planner) whatEndsIt(ctx context.Context) (string, error) {
	const byCommand = "`cutover sweep`, or a later release,"
	if !p.hasLambda {
		return byCommand, nil
	}
	var err error
	if stack, mayBeOld := p.Cloud.Stack.(orchestrator.FailureStack); mayBeOld {
		err = stack.KeepsFailed(ctx)
	}
	if errors.Is(err, orchestrator.ErrRefused) {
		p.Warn("%v", err)
		return byCommand, nil
	}
	return "the Lambda", err
}
