package fleet

import (
	"context"
	"slices"
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// This file is about a service that is in several regions. It has a member for each, and they go one after another.

// MostRegions is the limit for one service.
const MostRegions = 40

// Label tells a member from all others of its run, as in "web" or "web in eu-west-1".
func (s Service) Label() string { return Label(s.Name(), s.Region()) }

// Label is that of the member that an event is about.
func Label(service, region string) string {
	if region == "" {
		return service
	}
	return service + " in " + region
}

// Region is empty unless the service is in several.
func (s Service) Region() string {
	if s.Spread {
		return s.Place.Region
	}
	return ""
}

// checkAMI refuses an ID that could be right in only one of the service's regions.
func (s Service) checkAMI() error {
	if !s.Spread || !strings.HasPrefix(s.Spec.AMI, "ami-") {
		return nil
	}
	return orchestrator.Refuse(
		"%s is in several regions, and an AMI ID such as %s exists in only one. "+
			"Give --ami name:NAME, which is looked up in each, or release one region with --region",
		s.Name(), s.Spec.AMI)
}

// turns gives each of the Services its region's place in the order of a wave. A region
// comes round again where a service's own list would otherwise not be kept.
func (r Request) turns() []int {
	regions, turns := slices.Clone(r.Regions), make([]int, len(r.Services))
	earliest := map[string]int{}
	for _, spread := range []bool{true, false} {
		for i, s := range r.Services {
			if s.Spread != spread {
				continue
			}
			from := earliest[s.Name()]
			if !slices.Contains(regions[from:], s.Place.Region) {
				regions = append(regions, s.Place.Region)
			}
			turns[i] = from + slices.Index(regions[from:], s.Place.Region)
			earliest[s.Name()] = turns[i] + 1
		}
	}
	return turns
}

// linked returns the Services with labels in After. Each follows its own previous region. It follows
// another service in the same region, or in that one's last if they do not share it.
func (r Request) linked() []Service {
	places := map[string][]Service{}
	for _, s := range r.Services {
		places[s.Name()] = append(places[s.Name()], s)
	}
	services, previous := slices.Clone(r.Services), map[string]string{}
	for i, s := range services {
		after := slices.Clone(s.After)
		for j, name := range after {
			for _, other := range places[name] {
				if after[j] = other.Label(); other.Place.Region == s.Place.Region {
					break
				}
			}
		}
		if label := previous[s.Name()]; label != "" {
			after = append(after, label)
		}
		services[i].After, previous[s.Name()] = after, s.Label()
	}
	return services
}

// heldBack maps each member that is yet to begin to another region of its service that has not passed preflight.
func heldBack(members []*Member) map[*Member]*Member {
	failed, held := map[string]*Member{}, map[*Member]*Member{}
	for _, m := range members {
		if m.Spread && m.State.Failed() && m.Ready.IsZero() && m.Began.IsZero() {
			failed[m.Name()] = m
		}
	}
	for _, m := range members {
		if other := failed[m.Name()]; other != nil && m.Began.IsZero() && !m.State.Good() {
			held[m] = other
		}
	}
	return held
}

// skipHeldBack keeps a service as it is in every region, whatever the policy, unless all have passed preflight.
func skipHeldBack(members []*Member) {
	for m, other := range heldBack(members) {
		if m.State == Waiting {
			m.State, m.Message = Skipped, "not begun: "+other.Label()+" did not pass preflight"
		}
	}
}

// Uneven returns the places of the services whose regions may now run different versions, or of the only service.
func (r *Run) Uneven() (places []Service) {
	good, begun, only := map[string]bool{}, map[string]bool{}, r.OnlyService()
	for _, m := range r.Members {
		soFar, seen := good[m.Name()]
		good[m.Name()] = m.State.Good() && (soFar || !seen)
		begun[m.Name()] = begun[m.Name()] || !m.Began.IsZero()
	}
	for _, m := range r.Members {
		if stoppedShort := begun[m.Name()] && !good[m.Name()]; m.Spread && (stoppedShort || only != "") {
			places = append(places, m.Service)
		}
	}
	return places
}

// Latest returns the latest run of just these services, or nil.
func (f *Fleet) Latest(ctx context.Context, request Request) (*Run, error) {
	run, _, err := f.latest(ctx, request)
	return run, err
}

// OnlyService is empty unless the run is of one service in several regions.
func (r *Run) OnlyService() string {
	if len(r.Members) == 0 || !r.Members[0].Spread {
		return ""
	}
	if name := r.Members[0].Name(); !slices.ContainsFunc(r.Members, func(m *Member) bool { return m.Name() != name }) {
		return name
	}
	return ""
}
