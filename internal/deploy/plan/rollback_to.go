package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// rewinder plans a rollback to a release that the user has chosen.
type rewinder struct {
	*planner
	orchestrator.WayBack
	// done is the state of Made.
	done *state.State
}

// RollbackTo plans the way back to the version of any release that went live.
// The service stays as it is now released: in place or not, by weights or not.
func RollbackTo(
	ctx context.Context,
	account observe.Account,
	record *orchestrator.Record,
	way orchestrator.WayBack,
) (*Outline, error) {
	done, err := state.Decode(way.Made)
	if err != nil {
		return nil, err
	}
	spec, err := specBackTo(record, way, done)
	if err != nil {
		return nil, err
	}
	svc, err := account.Discover(ctx, record, spec.From)
	if err != nil {
		return nil, err
	}
	r := rewinder{newPlanner(account, svc, spec, orchestrator.KindRollback), way, done}
	r.Plan.BackTo = way.Target.Number
	if err := r.readWayBack(); err != nil {
		return nil, err
	}
	outline, err := r.plan(ctx)
	if err == nil {
		outline.Draft.Resolved = r.Spec
	}
	return outline, err
}

func specBackTo(record *orchestrator.Record, way orchestrator.WayBack, done *state.State) (orchestrator.Spec, error) {
	then, err := state.Decode(way.Target)
	if err != nil {
		return orchestrator.Spec{}, err
	}
	made, runs := way.Made.Spec, way.Target.Runs
	spec := inheritedSpec(made)
	spec.LaunchTemplate, spec.AMI = state.TemplateOf(runs), runs.AMI
	// The boots of later versions say nothing of how long this one takes.
	spec.HealthTimeout = max(spec.HealthTimeout, way.Target.Spec.HealthTimeout, then.Boot.Limit)
	spec.AutoHealthTimeout = false
	switch {
	case record.InPlace():
		spec.From, spec.Surge = record.Live.Group, made.Surge
		spec.FallbackSubnets, spec.FallbackTypes = nil, nil
	case done.Shift != nil:
		spec.Force, spec.Shift, spec.TargetGroupPair = true, []int{100}, made.TargetGroupPair
	default:
		spec.Force = true
	}
	return spec, nil
}

func (r rewinder) readWayBack() error {
	var states []*state.State
	for _, release := range append([]*orchestrator.Release{r.Target}, r.Since...) {
		st, err := state.Decode(release)
		if err != nil {
			return err
		}
		states = append(states, st)
	}
	r.goBackTo(states[0].Shape, states[1:]...)
	return nil
}

func (r rewinder) plan(ctx context.Context) (*Outline, error) {
	inPlace, live := r.Record.InPlace(), r.OwnedNamed(r.Record.Live.Group)
	if inPlace {
		live = r.Offered
	}
	r.warnOfOtherTypes(live)
	kept := r.keptToRecall()
	// After --force, a kept group differs from the live one in more than a version can tell.
	if keptIsTargets := kept != nil && kept.Name == r.Target.Plan.Green; !keptIsTargets {
		if serves, err := r.servesAlready(ctx, live); err != nil || serves {
			r.Plan.Blue, r.Plan.Version = r.Record.Live.Group, r.Target.Plan.Version
			return &Outline{Draft: orchestrator.Draft{Plan: r.Plan}}, err
		}
	}
	template, err := launchable(ctx, r.Account, r.Target)
	if err != nil {
		return nil, err
	}
	r.warnOfWhatStays()
	if kept != nil {
		sizesStay := *r.Made
		sizesStay.Spec.Capacity, r.Blue = nil, live
		return r.planRecall(ctx, kept, &sizesStay, r.done)
	}
	if err := checkCaughtUp(r.ServiceResources, r.Now); err != nil {
		return nil, err
	}
	r.Spec.LaunchTemplate = template.Ref.String()
	if !inPlace {
		return r.draft(ctx)
	}
	if r.recalled = r.parkedToRecall(live); len(r.recalled) > 0 {
		r.Spec.Bake, r.Spec.Surge = 0, nil // they have been seen at work, and are there already
	}
	return r.draftInPlace(ctx)
}

// isTarget compares what was noted of a kept side with the version to go back to.
func (r rewinder) isTarget(runs state.Version) bool {
	sameSource := runs.Template == state.TemplateOf(r.Target.Runs) && runs.Image == r.Target.Runs.AMI
	return sameSource && r.done.WasShape.Equal(r.back.shape)
}

// keptToRecall is the group that the live one replaced, if that is kept, fit, and runs the version.
func (r rewinder) keptToRecall() *cloud.Group {
	kept := r.OwnedNamed(r.Made.Plan.Blue)
	laterGreenServes := r.ReleaseIsUnfinished() && r.Record.Release.ID != r.Made.ID
	if kept == nil || laterGreenServes || !r.fitToRecall(kept) || !r.isTarget(r.KeptEntry(kept).Runs) {
		return nil
	}
	if r.back.retags(kept) {
		return nil
	}
	return kept
}

func (r rewinder) parkedToRecall(g *cloud.Group) []string {
	if g == nil || r.Parked == nil || !r.isTarget(r.Parked.Runs) {
		return nil
	}
	return observe.InstancesWhere(g, func(i cloud.Instance) bool {
		return state.IsParked(i) && slices.Contains(r.Parked.Side.Part.Instances, i.ID)
	})
}

// servesAlready reports whether the live group is well, and both runs and launches just that version.
// It goes by the group and not by the record, since an owner may have changed the group.
func (r rewinder) servesAlready(ctx context.Context, live *cloud.Group) (bool, error) {
	if live == nil || live.Template.ID == "" || r.ReleaseIsUnfinished() || !r.IsWell(live) {
		return false, nil
	}
	runs := r.Target.Runs
	launches, err := r.Cloud.Templates.Template(ctx, live.Template.ID, live.Template.Version)
	if err != nil || state.Origin(launches) != state.TemplateOf(runs) || launches.Image != runs.AMI {
		return false, observe.IgnoreNotFound(err)
	}
	if !state.ShapeOf(launches).Equal(r.back.shape) || !r.Record.InPlace() && r.back.retags(live) {
		return false, nil
	}
	if err := checkCaughtUp(r.ServiceResources, r.Now); err != nil {
		return false, err
	}
	active := observe.InstancesWhere(live, state.IsActive)
	if slices.ContainsFunc(live.Instances, func(i cloud.Instance) bool {
		return state.IsActive(i) && i.Template != launches.Ref
	}) {
		return false, nil
	}
	if launches.Parameter == "" || len(active) == 0 {
		return true, nil
	}
	// A parameter names another AMI from time to time, within one version.
	if !r.Record.InPlace() {
		return false, nil
	}
	images, err := r.Cloud.Members.Images(ctx, active)
	return !slices.ContainsFunc(active, func(id string) bool { return images[id] != runs.AMI }), err
}

// warnOfOtherTypes is for a mixed instances policy, which belongs to the group and not to a version.
func (r rewinder) warnOfOtherTypes(live *cloud.Group) {
	runs := r.Target.Runs
	ran := cmp.Or(describe.List(runs.MixedTypes), runs.InstanceType)
	if live == nil || ran == "" || slices.Equal(live.Mix.TypeNames(), runs.MixedTypes) {
		return
	}
	r.Warn("release %d ran on %s. The mixed instances policy of %s has been changed since, and stays as it is",
		r.Target.Number, ran, live.Name)
}

// warnOfWhatStays names the later changes that are no part of a version.
func (r rewinder) warnOfWhatStays() {
	var sizes, subnets string
	for _, later := range r.Since {
		st, err := state.Decode(later)
		if err != nil || st.Before == nil {
			continue
		}
		before := st.Before.Capacity
		if later.Spec.Capacity != nil && (before.Min != st.Final.Min || before.Max != st.Final.Max) {
			sizes = fmt.Sprintf("the sizes stay as they are. They were %s until release %d", before, later.Number)
		}
		if len(st.Before.Subnets) > 0 && !slices.Equal(st.Before.Subnets, sets.Union(st.Subnets)) {
			subnets = fmt.Sprintf("the subnets stay as they are, though release %d changed them", later.Number)
		}
	}
	r.Plan.Warnings = append(r.Plan.Warnings, sets.Without([]string{sizes, subnets}, []string{""})...)
}
