package rehearsal

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
)

// targetGroup is a real one, and its place in the copy.
type targetGroup struct {
	cloud.TargetGroup
	// blues is set if blue is in it, greens if green is to be, and partner if it alternates with blue's.
	blues, greens, partner bool
	// partnerOf names the target group that a partner alternates with.
	partnerOf string
	// zones are its balancer's; none means all.
	zones []string
	// rate is in requests a second.
	rate float64
}

func (tg targetGroup) classic() bool { return strings.HasPrefix(tg.ARN, cloud.ClassicPrefix) }

// weighable reports whether --shift can move its traffic.
func (tg targetGroup) weighable() bool { return tg.InUse && !tg.Network && !tg.classic() }

// route is a rule that names one of the service's target groups.
type route struct {
	cloud.Route
	balancer string
}

func (r *reader) readTargetGroups(ctx context.Context) error {
	s := &r.setup
	asked := s.spec.TargetGroups
	if r.Blue == "" && len(asked) == 0 {
		for pair := range slices.Chunk(s.spec.TargetGroupPair, 2) {
			asked = append(asked, pair[0])
		}
	}
	for i, name := range slices.Concat(s.blue.TargetGroups, asked) {
		found, err := r.cloud.Routing.TargetGroup(ctx, name)
		if err != nil {
			return err
		}
		if s.targetGroup(found.ARN) == nil {
			isBlues := i < len(s.blue.TargetGroups)
			s.targetGroups = append(s.targetGroups, targetGroup{TargetGroup: found, blues: isBlues, greens: true})
		}
	}
	for _, tg := range s.served() {
		if tg.blues || r.Blue == "" {
			r.readPartner(ctx, tg)
		}
	}
	for i := range s.targetGroups {
		if tg := &s.targetGroups[i]; tg.greens {
			r.state(Read, "target group", "%s: checks %s apart, %d to pass and %d to fail; drains for %s", tg.Name,
				short(tg.Interval), tg.Passes, tg.Failures, short(tg.Drain))
			balancer, _ := r.cloud.Inventory.Balancer(ctx, tg.Balancer) // unread, it is in every zone
			tg.zones = balancer.Zones
			r.readRoutes(ctx, *tg)
		}
	}
	return nil
}

// readPartner adds the target group that tg alternates with. If there is none, the release makes one.
func (r *reader) readPartner(ctx context.Context, tg targetGroup) {
	s := &r.setup
	given := s.spec.TargetGroupPair
	name := cmp.Or(observe.PartnerIn(given, tg.Name), observe.PartnerIn(given, tg.ARN),
		observe.PartnerIn(r.live.Pair, tg.ARN))
	if name == "" && tg.blues && !tg.classic() {
		name = usualPartner(tg.Name)
	}
	if name == "" {
		return
	}
	found, err := r.cloud.Routing.TargetGroup(ctx, name)
	switch known := s.targetGroup(found.ARN); {
	case err != nil:
	case known == nil:
		s.targetGroups = append(s.targetGroups, targetGroup{TargetGroup: found, partner: true, partnerOf: tg.Name})
	case !known.blues && r.Blue != "":
		// A repeated command names the same one of the pair each time.
		known.greens, known.partner, known.partnerOf = false, true, tg.Name
	}
}

// usualPartner names the copy that an earlier release may have made of a target group, or its original.
func usualPartner(name string) string {
	if original, isCopy := strings.CutSuffix(name, state.CopySuffix); isCopy {
		return original
	}
	return state.TargetGroupCopyName(name)
}

// pairs is --target-group-pair for the partners that exist.
func (s setup) pairs() (names []string) {
	for _, tg := range s.targetGroups {
		if tg.partner {
			names = append(names, tg.partnerOf, tg.Name)
		}
	}
	return names
}

// canShift reports whether --shift could move all of blue's traffic.
func (s setup) canShift() bool {
	hinders := func(tg targetGroup) bool { return !tg.blues || !tg.weighable() || tg.Cookie != "" }
	return s.hasBlue() && len(s.served()) > 0 && !slices.ContainsFunc(s.served(), hinders)
}

func (r *reader) readRoutes(ctx context.Context, tg targetGroup) {
	if !tg.weighable() {
		return
	}
	s := &r.setup
	routes, err := r.cloud.Listeners.Routes(ctx, tg.Balancer)
	if err != nil {
		r.state(Assumed, "rules", "one for %s, since cutover %v", tg.Name, err)
	}
	routes = slices.DeleteFunc(routes, func(rt cloud.Route) bool {
		return weightOf(rt, tg.ARN) == 0 ||
			slices.ContainsFunc(s.routes, func(known route) bool { return known.ID == rt.ID })
	})
	for _, rt := range routes[:min(len(routes), mostOfAKind)] {
		s.routes = append(s.routes, route{rt, tg.Balancer})
	}
}

func weightOf(rt cloud.Route, arn string) int {
	if i := slices.IndexFunc(rt.Weights, func(w cloud.Weight) bool { return w.TargetGroup == arn }); i >= 0 {
		return rt.Weights[i].Weight
	}
	return 0
}

// measuredOver is how much of the past a rate is the mean of.
const measuredOver = 15 * time.Minute

func (r *reader) readTraffic(ctx context.Context) error {
	s := &r.setup
	served := s.served()
	if len(served) == 0 {
		r.state(Read, "requests", "none, since the group has no load balancer")
		return nil
	}
	if s.hasBlue() && s.blue.Desired == 0 {
		r.state(Assumed, "requests", "none, since the group is empty")
		return nil
	}
	why := "AWS has no figure for it"
	for i := range s.targetGroups {
		tg := &s.targetGroups[i]
		if !tg.greens || !tg.weighable() || r.figures.Rate > 0 {
			continue
		}
		traffic, err := r.cloud.Monitor.Traffic(ctx, tg.Balancer, []string{tg.ARN}, s.readAt.Add(-measuredOver),
			s.readAt)
		if err != nil {
			why = "cutover " + err.Error()
		}
		// The newest minute may be a part of one, and one without requests is left out.
		if minutes := traffic[tg.ARN]; len(minutes) > 1 {
			newest := minutes[len(minutes)-1]
			for _, minute := range minutes[:len(minutes)-1] {
				tg.rate += float64(minute.Requests) / newest.Start.Sub(minutes[0].Start).Seconds()
			}
		}
	}
	if s.rate() > 0 {
		r.state(Read, "requests", "%s a second, by the last %s of metrics", number(s.rate()), short(measuredOver))
		return nil
	}
	for i := range s.targetGroups {
		if s.targetGroups[i].greens {
			s.targetGroups[i].rate = cmp.Or(r.figures.Rate, assumedRate) / float64(len(served))
		}
	}
	if r.figures.Rate > 0 {
		r.state(Given, "requests", "%s a second", number(s.rate()))
	} else {
		r.state(Assumed, "requests", "%d a second (--rate): %s", assumedRate, why)
	}
	return nil
}
