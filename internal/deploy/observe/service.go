package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// ServiceResources is all that a service has in AWS before a release.
type ServiceResources struct {
	Record *orchestrator.Record
	// Earlier is the state of the record's release.
	Earlier  *state.State
	Observed *Observation
	// EarlierInPlace is set, and Earlier empty, if that was a release in place. Parked is what such a release has kept.
	EarlierInPlace *state.State
	Parked         *state.KeptGroup
	// Owned holds the groups that are tagged for the service or were handed over.
	Owned []*cloud.Group
	Kept  []*state.KeptGroup
	// Balancers maps the target groups in Observed.Weights to theirs.
	Balancers map[string]string
	// Offered is the group named by --from, if it exists.
	Offered *cloud.Group
}

// Discover reads all that a service has, and the group named by --from.
func (account Account) Discover(
	ctx context.Context,
	record *orchestrator.Record,
	from string,
) (*ServiceResources, error) {
	earlier, err := state.Decode(record.Release)
	if err != nil {
		return nil, err
	}
	groups, err := account.Cloud.Groups.Tagged(ctx, tags.Service, record.Service)
	if err != nil {
		return nil, err
	}
	// The tag index may lag, and does not cover groups that were handed over.
	names := []string{from}
	if record.Live != nil {
		names = append(names, record.Live.Group)
	}
	kept, err := state.DecodeKept(record)
	if err != nil {
		return nil, err
	}
	// Only whole groups may be taken for the service's own, and so be deleted.
	var inPlace *state.State
	if earlier.InPlace != nil {
		inPlace, earlier = earlier, &state.State{}
	}
	var parked *state.KeptGroup
	if i := slices.IndexFunc(kept, func(k *state.KeptGroup) bool { return k.Side.Part != nil }); i >= 0 {
		parked = kept[i]
		kept = slices.Delete(kept, i, i+1)
	}
	for _, k := range kept {
		names = append(names, k.Side.Name)
	}
	for _, s := range earlier.Sides() {
		if !s.Gone {
			names = append(names, s.Name)
		}
	}
	slices.Sort(names)
	named, err := account.Cloud.Groups.Named(ctx, slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return name == "" || slices.ContainsFunc(groups, func(g cloud.Group) bool { return g.Name == name })
	})...)
	if err != nil {
		return nil, err
	}
	svc := &ServiceResources{
		Record:         record,
		Earlier:        earlier,
		Kept:           kept,
		EarlierInPlace: inPlace,
		Parked:         parked,
		Observed:       NewObservation(append(groups, named...)),
	}
	svc.Offered = svc.Observed.Groups[from]
	for _, name := range slices.Sorted(maps.Keys(svc.Observed.Groups)) {
		g := svc.Observed.Groups[name]
		if s := svc.KnownSide(g); s != nil && s.Gone {
			continue // a stale read
		}
		if g.Tag(tags.Service) == record.Service || svc.handedOver(g) {
			svc.Owned = append(svc.Owned, g)
		} else if g != svc.Offered {
			continue
		}
		for _, arn := range g.TargetGroups {
			if _, read := svc.Observed.Targets[arn]; !read {
				if err := svc.Observed.ReadTargets(ctx, account.Cloud.Routing, arn); err != nil {
					return nil, err
				}
			}
		}
	}
	slices.SortFunc(svc.Owned, func(a, b *cloud.Group) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.Name, b.Name))
	})
	if record.Live == nil {
		err = account.ReadWeights(ctx, svc)
	}
	return svc, err
}

// KnownSide returns what the earlier release stored about the group, or nil.
func (svc *ServiceResources) KnownSide(g *cloud.Group) *state.Side {
	for _, s := range svc.Earlier.Sides() {
		if s.Name == g.Name && s.Owns(svc.Record.Service, g) {
			return s
		}
	}
	return nil
}

func (svc *ServiceResources) handedOver(g *cloud.Group) bool {
	if live := svc.Record.Live; live != nil && live.HandedOver != "" && live.HandedOver == g.ARN {
		return true
	}
	s := svc.KnownSide(g)
	return s != nil && s.HandedOver != "" || svc.KeptEntry(g) != nil
}

// OwnedNamed is nil unless the service owns that group, and it is not being deleted.
func (svc *ServiceResources) OwnedNamed(name string) *cloud.Group {
	for _, g := range svc.Owned {
		if g.Name == name && !g.Deleting {
			return g
		}
	}
	return nil
}

// SideOf starts the record of a group that already exists.
func (svc *ServiceResources) SideOf(g *cloud.Group, now time.Time) *state.Side {
	s := &state.Side{
		Name:         g.Name,
		TargetGroups: g.TargetGroups,
		Seen:         true,
		Created:      true,
		Grown:        now.Add(-state.ConsistencyWindow),
	}
	if g.Created.After(s.Grown) {
		s.Grown = now
		if g.Created.Before(now) {
			s.Grown = g.Created
		}
	}
	if g.Tag(tags.Service) != svc.Record.Service {
		s.HandedOver = g.ARN
	}
	if kept := svc.KeptEntry(g); kept != nil && (svc.Record.Live == nil || g.Name != svc.Record.Live.Group) {
		old := kept.Side
		s.TargetGroups, s.Protected, s.Detached, s.DetachTried = sets.Union(s.TargetGroups,
			old.TargetGroups), old.Protected, old.Detached, old.DetachTried
		s.Balancer, s.Unrouted, s.IdleAt = old.Balancer, old.Unrouted, old.IdleAt
		s.SeveralPlaces = old.SeveralPlaces
	}
	if known := svc.KnownSide(g); known != nil && svc.Record.Release.Unfinished() {
		if s.Balancer == "" {
			s.Balancer, s.SeveralPlaces = known.Balancer, known.SeveralPlaces
		}
		s.Unrouted, s.IdleAt = state.Later(s.Unrouted, known.Unrouted), state.Later(s.IdleAt, known.IdleAt)
		// It may be draining from target groups that it no longer lists.
		s.TargetGroups, s.Grown = sets.Union(s.TargetGroups, known.TargetGroups), state.Later(s.Grown, known.Grown)
		s.Protected = known.Protected
	}
	return s
}

// KeptEntry is nil unless the group is kept for a rollback.
func (svc *ServiceResources) KeptEntry(g *cloud.Group) *state.KeptGroup {
	if i := slices.IndexFunc(svc.Kept, func(k *state.KeptGroup) bool {
		return k.Side.Name == g.Name && k.Side.Owns(svc.Record.Service, g)
	}); i >= 0 {
		return svc.Kept[i]
	}
	return nil
}

// ReleaseIsUnfinished leaves out a clean-up, which changes nothing that serves.
func (svc *ServiceResources) ReleaseIsUnfinished() bool {
	return svc.Record.Release.Unfinished() && svc.Record.Release.Plan.Kind != orchestrator.KindRetire
}

// IsWell reports whether a live group is healthy. Instances that are still booting after a scale-out are no illness.
func (svc *ServiceResources) IsWell(g *cloud.Group) bool {
	healthy, proven := svc.Observed.Healthy(g, g.TargetGroups), g.Desired
	switch last := svc.Record.Release; {
	case last == nil, last.Plan.Kind == orchestrator.KindRetire:
	case last.State == orchestrator.StateRolledBack:
		proven = min(proven, cmp.Or(svc.EarlierInPlace, svc.Earlier).BlueHealthy)
	default:
		proven = min(proven, cmp.Or(svc.EarlierInPlace, svc.Earlier).PeakHealthy)
	}
	sinking := svc.Observed.Failing(g, g.TargetGroups) > 0 && !MostOf(healthy, proven)
	serves := healthy > 0 && MostOf(healthy, g.Min) && !sinking
	return g.Desired == 0 || serves
}

// NextNumber is above every number that the record or a group's name has.
func (svc *ServiceResources) NextNumber() int {
	highest := 0
	if svc.Record.Release != nil {
		highest = svc.Record.Release.Number
	}
	for name := range svc.Observed.Groups {
		if digits, ours := strings.CutPrefix(name, svc.Record.Service+"-v"); ours {
			if n, err := strconv.ParseUint(digits, 10, 20); err == nil {
				highest = max(highest, int(n))
			}
		}
	}
	return highest + 1
}

// StoredPair is the --target-group-pair that the service remembers, two by two.
func (svc *ServiceResources) StoredPair() []string {
	if svc.Record.Live == nil {
		return nil
	}
	return svc.Record.Live.Pair
}

// Retained lists the launch templates that are kept for a rollback.
func (svc *ServiceResources) Retained() []string {
	if svc.Record.Live == nil {
		return nil
	}
	return svc.Record.Live.Retained
}
