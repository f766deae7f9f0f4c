package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// This file plans rollback, the end of kept instances and destroy, for a service that is released in place.

// rollBackInPlace releases the earlier version again, with the instances that were kept if there are any.
func rollBackInPlace(
	ctx context.Context,
	account observe.Account,
	record *orchestrator.Record,
	spec orchestrator.Spec,
	made *orchestrator.Release,
	done *state.State,
) (*Outline, error) {
	spec.From, spec.Surge, spec.Shift, spec.TargetGroupPair = record.Live.Group, made.Spec.Surge, nil, nil
	spec.FallbackSubnets, spec.FallbackTypes = nil, nil
	// Only under --force do the instances differ from the earlier ones in more than their version.
	spec.Force = made.Spec.Force && done.InPlace != nil && done.InPlace.Old == done.GreenTemplate()
	svc, err := account.Discover(ctx, record, spec.From)
	if err != nil {
		return nil, err
	}
	if err := checkCaughtUp(svc, account.Clock.Now()); err != nil {
		return nil, err
	}
	p := newPlanner(account, svc, spec, orchestrator.KindRollback)
	p.goBackTo(done.WasShape, done)
	p.warnOfGoingFurther(made)
	if p.Spec.LaunchTemplate, err = earlierTemplate(ctx, account, done, svc.Offered); err != nil {
		return nil, err
	}
	if g := svc.Offered; g != nil && done.InPlace != nil {
		p.restoreSizes(made, done, state.CapacityOf(g))
		p.recalled = observe.InstancesWhere(g, func(i cloud.Instance) bool {
			stillOurs := svc.Parked != nil && svc.Parked.Runs == done.Was || svc.ReleaseIsUnfinished()
			return state.IsParked(i) && stillOurs && slices.Contains(done.Blue.Part.Instances, i.ID)
		})
	}
	if len(p.recalled) > 0 {
		p.Spec.Bake, p.Spec.Surge = 0, nil // they have been seen at work, and are there already
	} else if spec.Force {
		p.Warn(
			"the release ran under --force. If the instances fetch their code as they boot, these fetch whatever is there now",
		)
	}
	outline, err := p.draftInPlace(ctx)
	if err == nil {
		outline.Draft.Resolved = p.Spec
	}
	return outline, err
}

// keptOnly is the state of a release that only ends kept instances.
func keptOnly(svc *observe.ServiceResources, g *cloud.Group, now time.Time) *state.State {
	st := &state.State{InPlace: &state.InPlace{}}
	st.Forget = []string{svc.Record.Live.Group}
	if kept := svc.Parked; kept != nil && g != nil && kept.Side.HandedOver == g.ARN {
		st.InPlace.Parked, st.TargetGroups = kept.Side.Part.Instances, kept.TargetGroups
		st.Leftovers = []*state.Side{partOf(g, now, st.InPlace.Parked...)}
		st.Leftovers[0].Kept = true
	}
	return st
}

func retireInPlace(ctx context.Context, account observe.Account, record *orchestrator.Record) (*Outline, error) {
	svc, err := account.Discover(ctx, record, record.Live.Group)
	if err != nil {
		return nil, err
	}
	g, group := svc.Offered, record.Live.Group
	plan := orchestrator.Plan{Kind: orchestrator.KindRetire, InPlace: true, Blue: group, Green: group}
	if g != nil && g.Desired > 0 && !svc.Observed.Serves(g, g.TargetGroups) {
		plan.Warnings = []string{
			fmt.Sprintf(
				"%s does not serve, so its old instances stay in standby past their time: see `cutover status %s`",
				group, record.Service),
		}
		return &Outline{Draft: orchestrator.Draft{Plan: plan}}, nil
	}
	draft := orchestrator.Draft{Number: record.Release.Number, Plan: plan, Live: record.Live}
	return &Outline{State: keptOnly(svc, g, account.Clock.Now()), Draft: draft}, nil
}

// forget is destroy in place: it removes what cutover has added, and leaves the group.
func forget(ctx context.Context, account observe.Account, record *orchestrator.Record) (*Outline, error) {
	svc, err := account.Discover(ctx, record, record.Live.Group)
	if err != nil {
		return nil, err
	}
	g, group, service := svc.Offered, record.Live.Group, record.Service
	if svc.ReleaseIsUnfinished() && record.Release.Plan.Kind != orchestrator.KindDestroy && g != nil {
		return nil, orchestrator.Refuse(
			"%s has an unfinished release, which has changed its group %s. End that first, with `cutover abort %s` or `cutover resume %s`",
			service,
			group,
			service,
			service,
		)
	}
	st := keptOnly(svc, g, account.Clock.Now())
	plan := orchestrator.Plan{Kind: orchestrator.KindDestroy, InPlace: true, Blue: group}
	plan.Notes = []string{
		fmt.Sprintf("%s and the instances that serve in it stay as they are, and so does the history.", group),
	}
	var inUse []string
	if g != nil {
		inUse = []string{g.Template.ID}
		if before := svc.EarlierInPlace; before != nil && len(before.InPlace.Settings) > 0 {
			inUse = append(inUse, before.InPlace.Setting().ID) // the read may be stale
		}
	}
	if st.OldTemplates, err = account.OwnTemplates(ctx, service, inUse); err != nil {
		return nil, err
	}
	return &Outline{State: st, Draft: orchestrator.Draft{Number: svc.NextNumber(), Plan: plan, Live: record.Live}}, nil
}
