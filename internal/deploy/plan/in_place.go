package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/preflight"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/settings"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// draftInPlace plans a release whose two sides are instances of the owner's group.
func (p *planner) draftInPlace(ctx context.Context) (*Outline, error) {
	if err := p.Gather(ctx, p.takeOwnersGroup); err != nil {
		return nil, err
	}
	if p.Blue == nil {
		return nil, p.Refusal()
	}
	if err := p.Gather(ctx, p.readOwnersGroup, p.chooseOwnersVersion, p.sortInstances, p.keepPlacement); err != nil {
		return nil, err
	}
	p.checkInstanceTags()
	draft := orchestrator.Draft{Resolved: p.resolvedInPlace(), Basis: p.basis()}
	draft.Basis["the AMI that it is to run"] = p.Image()
	if len(p.Refusals) == 0 && p.alreadyRunsIt() {
		p.Plan.Account, p.Plan.Region, _ = p.Cloud.Inventory.Caller(ctx) // only for the reader
		p.Plan.Warnings, p.Plan.Idle = p.standingWarnings, p.Blue.Desired == 0
		draft.Plan, draft.Needs = p.Plan, p.needs()
		return &Outline{Draft: draft}, nil
	}
	p.Plan.Warnings = append(p.Plan.Warnings, p.standingWarnings...)
	onlyRepoints := p.replacesNothing()
	if onlyRepoints {
		p.Spec = withoutTrials(p.Spec)
	}
	p.chooseBatches()
	if !onlyRepoints {
		p.planFirstBoot()
	}
	draft.Number = p.NextNumber()
	if err := p.Gather(ctx, p.checkWayBack, p.planTrial, p.findOldTemplates, p.findLambda, p.planKeepFailed,
		p.CheckGates, p.checkMetrics, p.Check); err != nil {
		return nil, err
	}
	if len(p.Refusals) > 0 {
		return nil, p.Refusal()
	}
	if p.State.Trial != nil {
		p.warnOfBlindAlarms(nil)
	}
	p.describeInPlace()
	p.listDifferences()
	p.markReshaped()
	draft.Plan, draft.Live, draft.Needs, draft.Runs = p.Plan, p.liveInPlace(), p.needs(), p.runs()
	return &Outline{
		State:      &p.State,
		Draft:      draft,
		Spec:       p.Spec,
		SourceName: p.describeSource(),
		Recalls:    len(p.recalled) > 0,
		Repoints:   onlyRepoints,
	}, nil
}

// withoutTrials is for a release that launches nothing, and so has nothing to judge or to keep.
func withoutTrials(spec orchestrator.Spec) orchestrator.Spec {
	spec.Gates = orchestrator.NewSpec(spec.Service).Gates
	spec.Canary, spec.Surge, spec.Shift, spec.TestHeader, spec.KeepOld = nil, nil, nil, "", 0
	spec.KeepFailed = 0
	return spec
}

// withoutLive has the group found as if it were offered for the first time.
func (p *planner) withoutLive() {
	record := *p.Record
	p.remembered, record.Live = record.Live, nil
	p.Record = &record
}

// handOver is for --in-place=false: the group becomes cutover's to replace.
func (p *planner) handOver() error {
	service := p.Spec.Service
	switch {
	case p.ReleaseIsUnfinished():
		return orchestrator.Refuse(
			"%s has an unfinished release in place: end it first, with `cutover resume %s` or another release in place",
			service, service)
	case p.Parked != nil:
		return orchestrator.Refuse(
			"%s keeps instances in standby until %s UTC, which would stop its deletion: run `cutover sweep` after that, or `cutover destroy %s` now, which ends them and leaves the group",
			p.Parked.Side.Name,
			p.Parked.Until.UTC().Format(time.DateTime),
			service,
		)
	}
	p.withoutLive()
	return nil
}

func (p *planner) takeOwnersGroup(ctx context.Context) error {
	service := p.Spec.Service
	if p.Cloud.Members == nil || p.Cloud.Upkeep == nil {
		return orchestrator.Refuse("this program's cloud.Cloud lacks Members or Upkeep, which a release in place needs")
	}
	if p.remembered = p.Record.Live; p.Record.InPlace() {
		p.withoutLive()
	}
	g, err := p.FindBlue(p.Spec.From)
	before := p.EarlierInPlace
	switch {
	case errors.Is(err, cloud.ErrNotFound):
		return p.RefuseMissing(ctx, cloud.AnyGroup, []string{p.Spec.From}, "--from", err)
	case err != nil:
		return err
	case g == nil:
		services, _ := p.Services(ctx) // only for a hint
		return orchestrator.Refuse(
			"%s has no group in this account and region.%s\n  To release in place, name the group with --from GROUP",
			service, observe.DidYouMean(service, services))
	case p.ReleaseIsUnfinished() && (before == nil || before.Trial != nil && !before.Trial.Over):
		return orchestrator.Refuse(
			"%s has an unfinished release with a second group: end it first, with `cutover resume %s`", service,
			service)
	case p.Offered != nil && !p.Offered.Deleting && p.Offered.Name != g.Name:
		return orchestrator.Refuse(
			"%s has its own group %s: leave out --from to release that in place, or give %s another service's name",
			service, g.Name, p.Spec.From)
	case len(p.Kept) > 0:
		return orchestrator.Refuse(
			"%s still keeps the group %s for a rollback: release in place once `cutover sweep` has deleted that",
			service, p.Kept[0].Side.Name)
	case p.Parked != nil && p.Parked.Side.Name != g.Name,
		p.ReleaseIsUnfinished() && p.Record.Release.Plan.Blue != g.Name:
		return orchestrator.Refuse(
			"%s is not done with the group %s: leave out --from, or run `cutover destroy %s` first, which leaves that group as it is",
			service,
			p.remembered.Group,
			service,
		)
	}
	p.Blue, p.Replaces, p.OwnMix, p.OwnSubnets = g, true, g.Mix, g.Subnets
	p.Plan.InPlace, p.Plan.Blue, p.Plan.Green = true, g.Name, g.Name
	p.State.Blue, p.State.Green, p.State.Subnets = partOf(g, p.Now), partOf(g, p.Now), g.Subnets
	p.startJournal()
	p.checkOwnersGroup()
	return nil
}

func partOf(g *cloud.Group, now time.Time, instances ...string) *state.Side {
	return &state.Side{
		Name: g.Name, HandedOver: g.ARN, TargetGroups: g.TargetGroups, Part: &state.Part{Instances: instances},
		Seen: true, Created: true, Grown: now.Add(-state.ConsistencyWindow),
	}
}

// startJournal notes the group as its owner has it, so that it can be given back so.
func (p *planner) startJournal() {
	g, st, before := p.Blue, &p.State, p.EarlierInPlace
	own := &state.InPlace{Own: state.CapacityOf(g)}
	own.Owners, own.Settings = g.Template, []cloud.TemplateRef{g.Template}
	own.SetAt = p.Now.Add(-state.ConsistencyWindow)
	own.Size, own.Expected = g.Desired, []state.ExpectedSizes{{Capacity: own.Own}}
	load := g.Desired
	sameGroup := before != nil && before.Blue != nil && before.Blue.HandedOver == g.ARN
	if sameGroup && (p.JustEnded(p.Now) || p.ReleaseIsUnfinished()) {
		// Reads may still show what that release did.
		earlier := before.InPlace
		own.Expected = slices.Concat(earlier.Expected, own.Expected)
		own.Settings, own.SetAt = slices.Concat(earlier.Settings, own.Settings), p.Now
		own.Confirm(p.Now)
		own.Suspended = sets.Without(earlier.Suspended, g.Suspended) // so these are not the owner's suspensions
		own.JustParked, own.ParkedAt = earlier.JustParked, earlier.ParkedAt
		own.BlueVersions = []cloud.TemplateRef{earlier.OldTemplate(), before.GreenTemplate()}
	}
	if sameGroup && p.ReleaseIsUnfinished() {
		load = inherit(own, before, g)
	}
	st.InPlace, st.Final, st.BlueMin = own, own.Own, own.Own.Min
	st.RequiredCapacity, st.SetDesired = load, load == 0
	st.Before, st.Load = &state.EarlierSettings{Capacity: own.Own}, &state.Load{Blue: load}
	st.Final.Desired, st.Before.Capacity.Desired = load, load
	p.applyCapacity()
}

// inherit takes over what an unfinished release has yet to give back, and returns the capacity that the load needs.
func inherit(own *state.InPlace, before *state.State, g *cloud.Group) (load int) {
	earlier := before.InPlace
	own.SetAside, own.Parked, own.Prepared = earlier.SetAside, earlier.Parked, earlier.Prepared
	if own.Resumed {
		own.Suspended, own.Resumed = nil, false
	}
	if !own.PoolTouched || earlier.Restored {
		own.PoolGone = false
	}
	if earlier.Restored {
		return g.Desired
	}
	held := earlier.Latest()
	if g.Min == held.Min {
		own.Own.Min = *before.AsScheduled(earlier.Own.Min, nil, earlier.Own.Max).Min
	}
	if g.Max == held.Max {
		own.Own.Max = *before.AsScheduled(earlier.Own.Min, nil, earlier.Own.Max).Max
	}
	if g.Template == earlier.Setting() {
		own.Owners = earlier.Owners
	}
	if g.Desired > held.Desired {
		return max(before.Load.Blue, min(g.Desired, own.Own.Max))
	}
	return before.Load.Blue
}

// checkGivenBack keeps a release from taking, from a stale read, the last one's changes for the owner's settings.
func checkGivenBack(svc *observe.ServiceResources) error {
	before, g := svc.EarlierInPlace.InPlace, svc.Observed.Groups[svc.Record.Live.Group]
	if g == nil || !before.Restored {
		return nil
	}
	sized := g.Min == before.Latest().Min && g.Max == before.Latest().Max
	resumed := !sets.Overlap(sets.Union(g.Suspended), before.Suspended)
	pooled := before.Pool == nil || g.WarmPool
	stillSet := g.Template != before.Setting() && slices.Contains(before.Settings, g.Template)
	// The owner may have changed any of it since, so this only waits for the reads to settle.
	if sized && resumed && pooled && !stillSet {
		return nil
	}
	return fmt.Errorf("AWS does not yet show %s as the last release left it", g.Name)
}

// ourParked lists the instances in standby that cutover has put there.
func (p *planner) ourParked() []string {
	ours := p.State.InPlace.Parked
	if p.Parked != nil {
		ours = sets.Union(ours, p.Parked.Side.Part.Instances)
	}
	return observe.InstancesWhere(p.Blue, func(i cloud.Instance) bool {
		return state.IsParked(i) && slices.Contains(ours, i.ID)
	})
}

func (p *planner) checkOwnersGroup() {
	g, spec := p.Blue, p.Spec
	p.checkGroupIsFree()
	if g.LaunchConfiguration != "" {
		p.Refuse(
			"group %s has the launch configuration %s, which has no versions to go back to: give the group a launch template first",
			g.Name,
			g.LaunchConfiguration,
		)
	}
	var justEnded []string
	if before := p.EarlierInPlace; before != nil && p.JustEnded(p.Now) {
		justEnded = before.InPlace.Parked // a stale read
	}
	if others := sets.Without(observe.InstancesWhere(g, state.IsParked), slices.Concat(p.ourParked(), justEnded)); len(
		others,
	) > 0 {
		p.Refuse(
			"someone has put %s of %s in standby, where it would keep the old version: return it to service, or end it",
			describe.List(others), g.Name)
	}
	for _, process := range []string{"Launch", "Terminate", "AddToLoadBalancer"} {
		if slices.Contains(g.Suspended, process) {
			p.Refuse(
				"%s is suspended in %s, so its instances cannot be exchanged. To resume it:\n  aws autoscaling resume-processes --auto-scaling-group-name %s --scaling-processes %s",
				process,
				g.Name,
				shell.Quote(g.Name),
				process,
			)
		}
	}
	if len(spec.FallbackSubnets)+len(spec.FallbackTypes) > 0 || !sets.SameOrUnset(spec.Subnets, g.Subnets) {
		p.Refuse(
			"a release in place leaves the subnets and instance types of %s to its owner: leave out --subnets, --fallback-subnets and --fallback-types",
			g.Name,
		)
	}
}

// readOwnersGroup reads the hooks, the schedule and the warm pool.
func (p *planner) readOwnersGroup(ctx context.Context) (err error) {
	g, st := p.Blue, &p.State
	if p.config, err = settings.Read(ctx, p.Cloud.Fittings, p.Clock, cloud.Owner{Group: g.Name}); observe.IsRefusal(
		err,
	) {
		return orchestrator.Refuse("%w. `cutover iam --in-place` prints the policy that cutover needs", err)
	} else if err != nil {
		return err
	}
	st.Schedule, st.ScheduleAt = p.config.LiveSchedule(), p.Now
	if d, sign := preflight.DependantOf(g, p.config.Parts); sign != "" {
		p.Refuse("%s depends on group %s, going by its %s. Its work would end with the old instances: %s", d.Name,
			g.Name, sign, d.Instead)
	}
	if !g.WarmPool || st.InPlace.PoolTouched {
		return nil
	}
	pool, err := p.Cloud.Upkeep.WarmPool(ctx, g.Name)
	switch {
	case err != nil:
		return err
	case pool == nil: // one of the two reads is stale, so planning is retried
		return fmt.Errorf("AWS does not yet show whether %s has a warm pool", g.Name)
	case pool.Deleting:
		return orchestrator.Refuse("the warm pool of %s is being deleted: wait for that to end", g.Name)
	}
	st.InPlace.Pool, st.InPlace.PoolSeenAt = pool, p.Now
	return nil
}

func (p *planner) keepPlacement(ctx context.Context) (err error) {
	g := p.Blue
	asked, err := p.ReadTargetGroups(ctx, p.Spec.TargetGroups, "--target-groups")
	if err != nil {
		return err
	}
	if !sets.SameOrUnset(observe.ARNsOf(asked), g.TargetGroups) {
		p.Refuse("%s is in %s, and a release in place leaves that to its owner: leave out --target-groups", g.Name,
			describe.TargetGroups(g.TargetGroups))
	}
	if p.TargetGroups, err = p.ReadTargetGroups(ctx, g.TargetGroups, "group "+g.Name); err != nil {
		return err
	}
	return p.checkTargetGroups(ctx)
}

func (p *planner) resolvedInPlace() orchestrator.Spec {
	spec := p.Spec
	spec.InPlace, spec.From, spec.LaunchTemplate = new(true), p.Blue.Name, p.Source.Ref.String()
	return spec
}

// alreadyRunsIt reports whether the group launches the version, runs nothing else, and is healthy.
func (p *planner) alreadyRunsIt() bool {
	st := &p.State
	setAsAsked := p.Spec.OwnersVersion == "" || p.Blue.Template == st.InPlace.Owners
	return st.Copy == nil && p.launches.Ref == st.Source && setAsAsked && p.instancesStay()
}

func (p *planner) instancesStay() bool {
	resizes := p.capacityIsNew() && *p.Spec.Capacity != state.CapacityOf(p.Blue)
	runsIt := p.blueUnits() == 0 && len(p.recalled) == 0 && p.IsWell(p.Blue)
	return runsIt && !resizes && !p.ReleaseIsUnfinished()
}

// replacesNothing reports whether healthy instances run the version's content already, under another name or number.
func (p *planner) replacesNothing() bool {
	return p.State.Source.ID != "" && p.instancesStay() && p.Blue.Desired > 0
}

func (p *planner) blueUnits() int { return p.Observed.Narrow(p.State.Blue).Desired }

// chooseBatches works out what the surge allows, and whether old instances can be parked.
func (p *planner) chooseBatches() {
	st, own, spec, blue := &p.State, p.State.InPlace, p.Spec, p.blueUnits()
	own.LeastSurge = 1
	for _, instance := range p.Blue.Instances {
		own.LeastSurge = max(own.LeastSurge, instance.Units)
	}
	weighted := own.LeastSurge > 1 ||
		slices.ContainsFunc(p.Blue.Mix.Types, func(t cloud.WeightedType) bool { return t.Units > 1 })
	surge := st.Surge(spec)
	own.AllAtOnce = spec.SurgeOrDefault() == orchestrator.Amount{N: 100, Percent: true} &&
		blue < st.RequiredCapacity+own.LeastSurge
	if step := max(surge, own.LeastSurge); !own.AllAtOnce {
		p.Plan.Batches = max((blue+step-1)/step, 1)
	}
	var whyNot string
	switch {
	case len(p.Blue.TargetGroups) == 0:
		whyNot = "no load balancer keeps work from them"
	case slices.ContainsFunc(p.config.Parts, func(f cloud.Fitting) bool { return f.OnTermination }):
		whyNot = "AWS does not promise to run the group's termination hook for an instance in standby"
	case weighted:
		whyNot = "AWS does not say how standby counts instances that have weights"
	}
	own.Parks = whyNot == "" && surge > 0 && blue > 0
	switch {
	case spec.KeepOld == 0, len(p.Blue.TargetGroups) == 0: // preflight refuses to keep workers
	case whyNot != "":
		p.Refuse("--keep-old cannot keep the old instances of %s in standby, since %s: leave the flag out",
			p.Blue.Name, whyNot)
	case p.Plan.Batches > 1 || surge == 0:
		p.Refuse(
			"--keep-old keeps every old instance, and --surge %s ends them to make room: leave out one of the two",
			spec.Surge)
	}
	if spec.Canary != nil {
		st.Stage = &state.Stage{Least: *spec.Canary}
	}
	if room := max(surge, own.LeastSurge); spec.Canary != nil && st.GreenCapacity() > room {
		p.Refuse("--canary %s is %d, and --surge %s has room for %d: give a smaller canary, or a larger surge",
			spec.Canary, st.GreenCapacity(), spec.Surge, room)
	}
}

func (p *planner) findOldTemplates(ctx context.Context) error {
	st := &p.State
	if p.Parked != nil && p.Spec.KeepOld == 0 {
		st.Forget = []string{p.Blue.Name}
	}
	p.chooseRetained()
	inUse := append(st.Retain.IDs(), st.GreenTemplate().ID)
	unused, err := p.OwnTemplates(ctx, p.Spec.Service, inUse)
	if st.OldTemplates = unused; p.remembered != nil {
		st.OldTemplates = sets.Union(unused, sets.Without(p.remembered.Retained, inUse))
	}
	return err
}

func (p *planner) liveInPlace() *orchestrator.Live {
	live := &orchestrator.Live{Group: p.Blue.Name, InPlace: true}
	if earlier := p.remembered; earlier != nil && earlier.Group == live.Group {
		live.Kept, live.Retained = earlier.Kept, earlier.Retained
	}
	return live
}
