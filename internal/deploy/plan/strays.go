package plan

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

func ofFamily(g cloud.Group, elders []cloud.Group) *state.FailedGroup {
	f := &state.FailedGroup{
		Family: g.Tag(tags.Family),
		Side: &state.Side{
			Name:         g.Name,
			HandedOver:   g.ARN,
			TargetGroups: g.TargetGroups,
			Seen:         true,
			Created:      true,
			Grown:        g.Created,
		},
	}
	for _, elder := range elders {
		f.Elders = append(f.Elders, elder.Name)
	}
	return f
}

func planRemoval(ctx context.Context, account observe.Account, st *state.State, because string) (*Outline, error) {
	s := st.Failed.Side
	if err := account.AddTargetGroupsOf(ctx, st, []*state.Side{s}); err != nil {
		return nil, err
	}
	plan := orchestrator.Plan{
		Kind:   orchestrator.KindRetire,
		Reason: fmt.Sprintf("%s and its instances are gone, since %s", s.Name, because),
	}
	return &Outline{State: st, Draft: orchestrator.Draft{Plan: plan}}, nil
}

// asStray returns nil for a group that may be needed.
func asStray(svc *observe.ServiceResources, g *cloud.Group, now time.Time) (_ *state.FailedGroup, because string) {
	f := &state.FailedGroup{Side: svc.SideOf(g, now)}
	f.Side.Release = g.Tag(tags.Release)
	emptied := g.Max == 0 && len(g.Instances) == 0
	for _, other := range svc.Owned {
		// A newer group may be one that this was kept for.
		mayStandIn := emptied || other.Created.Before(g.Created)
		if other == g || !mayStandIn || !svc.Observed.Serves(other, other.TargetGroups) {
			continue
		}
		switch {
		case len(g.TargetGroups) == 0:
			// It may be draining from those of the group that serves.
			f.Side.TargetGroups, f.Elders = other.TargetGroups, []string{other.Name}
		case svc.Observed.Unweighted(g):
			f.Side.WeightedIn(svc.PlacesOf(g))
			f.Elders = []string{other.Name}
		default:
			f.Elders = append(f.Elders, other.Name)
		}
	}
	newest := g == svc.Owned[len(svc.Owned)-1]
	idle := g.Desired == 0 && !emptied
	strangersMayStandIn := newest && !emptied
	alone := len(f.Elders) == 0 && !strangersMayStandIn
	if idle || alone || observe.WhyNeeded(f, svc.Observed, svc.Record.Service, g) != "" {
		return nil, ""
	}
	if emptied {
		return f, "it had been emptied"
	}
	return f, "none of its instances was healthy"
}

// findBelongings adds the template and the alarms that were made for the group alone.
func findBelongings(
	ctx context.Context,
	account observe.Account,
	svc *observe.ServiceResources,
	st *state.State,
	g *cloud.Group,
) error {
	inUse := slices.Clone(svc.Retained())
	for _, other := range svc.Owned {
		if other != g {
			inUse = append(inUse, other.Template.ID)
		}
	}
	unused, err := account.OwnTemplates(ctx, svc.Record.Service, inUse)
	if err != nil {
		return err
	}
	if slices.Contains(unused, g.Template.ID) {
		st.OldTemplates = []string{g.Template.ID}
	}
	st.OldAlarms, err = account.Cloud.Alarms.Prefixed(ctx, cloud.AlarmName(g.Name, ""))
	return err
}

// JudgeMember reports whether any instance of a family's group is healthy, and why it may not be removed now.
func JudgeMember(
	ctx context.Context,
	account observe.Account,
	g cloud.Group,
	elders []cloud.Group,
) (healthy bool, whyNeeded string, err error) {
	obs, f := observe.NewObservation(append([]cloud.Group{g}, elders...)), ofFamily(g, elders)
	if err := obs.ReadFailed(ctx, account.Cloud.Routing, f); err != nil {
		return false, "", err
	}
	if len(elders) == 0 {
		return obs.Serves(&g, g.TargetGroups), "its family has no older group", nil
	}
	return obs.Serves(&g, g.TargetGroups), observe.WhyNeeded(f, obs, "", &g), nil
}

// RemoveMember plans the removal of a group that JudgeMember has found needless.
func RemoveMember(
	ctx context.Context,
	account observe.Account,
	record *orchestrator.Record,
	g cloud.Group,
	elders []cloud.Group,
	because string,
) (*Outline, error) {
	st := &state.State{}
	st.Failed = ofFamily(g, elders)
	outline, err := planRemoval(ctx, account, st, because)
	if err == nil {
		outline.Draft.Number = (&observe.ServiceResources{Record: record, Observed: observe.NewObservation(nil)}).NextNumber()
	}
	return outline, err
}

// RemoveStray plans the removal of a needless group that is at least that old, and that no record accounts for.
func RemoveStray(
	ctx context.Context,
	account observe.Account,
	record *orchestrator.Record,
	age time.Duration,
) (*Outline, error) {
	now := account.Clock.Now()
	svc, err := account.Discover(ctx, record, "")
	if err == nil {
		err = account.ReadWeights(ctx, svc)
	}
	if err != nil {
		return nil, err
	}
	for _, g := range svc.Owned {
		isLive := record.Live != nil && record.Live.Group == g.Name
		accounted := isLive || svc.KeptEntry(g) != nil
		ours := g.Tag(tags.Release) != "" && now.Sub(g.Created) >= age
		if accounted || g.Deleting || !ours {
			continue
		}
		st := &state.State{}
		var because string
		if st.Failed, because = asStray(svc, g, now); st.Failed == nil {
			continue
		}
		if err := findBelongings(ctx, account, svc, st, g); err != nil {
			return nil, err
		}
		outline, err := planRemoval(ctx, account, st, "no record accounts for it and "+because)
		if err == nil {
			outline.Draft.Number, outline.Draft.Live = svc.NextNumber()-1, record.Live
		}
		return outline, err
	}
	return &Outline{}, nil
}

// Discard plans the removal of the groups that another tool's failed run has left. Survivor may be nil.
func Discard(
	ctx context.Context,
	account observe.Account,
	record *orchestrator.Record,
	failed []cloud.Group,
	survivor *cloud.Group,
) (*Outline, error) {
	svc, st := &observe.ServiceResources{Record: record, Earlier: &state.State{}}, &state.State{}
	for _, g := range failed {
		st.Leftovers = append(st.Leftovers, svc.SideOf(&g, account.Clock.Now()))
	}
	if survivor != nil {
		st.Survivor = svc.SideOf(survivor, account.Clock.Now())
	}
	draft := orchestrator.Draft{Plan: orchestrator.Plan{Kind: orchestrator.KindDestroy}}
	return &Outline{State: st, Draft: draft}, account.AddTargetGroupsOf(ctx, st, st.Sides())
}
