package rehearsal

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/orchestrator"
)

// lastReleases is how many good releases the boot time is the slowest of.
const lastReleases = 3

// start is how long an instance took from its launch to be in service, and until it answered.
type start struct{ launch, boot time.Duration }

func (r *reader) readHistory(ctx context.Context) error {
	s := &r.setup
	if s.boot = r.figures.Boot; s.boot > 0 {
		s.launch = min(assumedLaunch, s.boot)
		r.state(Given, "boot", "%s", short(s.boot))
		return nil
	}
	releases, err := r.engine.History(ctx, r.Service)
	if err != nil {
		return err
	}
	slowest, of, measured := start{}, 0, 0
	for _, release := range releases {
		starts := s.startsIn(release)
		if len(starts) == 0 || measured == lastReleases {
			continue
		}
		measured++
		if last := slices.MaxFunc(starts, func(a, b start) int {
			return cmp.Compare(a.boot, b.boot)
		}); last.boot > slowest.boot {
			slowest, of = last, release.Number
		}
	}
	if s.start = slowest; measured > 0 {
		r.state(Read, "boot", "about %s, from the slowest instance of release %d", short(s.boot), of)
		return nil
	}
	s.start, s.bootAssumed = start{assumedLaunch, assumedBoot}, true
	r.state(Assumed, "boot", "%s (--boot): no good release on record shows it", short(s.boot))
	return nil
}

// takeBootLimit plays --health-timeout auto as the duration that it comes to, since the copy has no earlier boots.
func (r *reader) takeBootLimit(limit time.Duration) {
	s := &r.setup
	if !s.spec.AutoHealthTimeout {
		return
	}
	s.spec.AutoHealthTimeout = false
	if limit == 0 {
		r.state(Read, "--health-timeout", "auto is %s, with no boots to go by", short(s.spec.HealthTimeout))
		return
	}
	s.spec.HealthTimeout, s.unhurried = limit, s.spec.HealthTimeout
	r.state(Read, "--health-timeout", "auto is %s, from the service's last good boots", short(limit))
}

// startsIn measures the instances of a good release that one process watched come up.
func (s setup) startsIn(release *cutover.Release) []start {
	course := timeline.Decode(release.Timeline)
	if release.State != orchestrator.StateSucceeded || release.Plan.Kind != orchestrator.KindDeploy {
		return nil
	}
	var starts []start
	for _, group := range course.Groups {
		for _, lane := range group.Lanes {
			up := slices.IndexFunc(lane.States, func(c timeline.Change) bool { return c.To == timeline.Healthy })
			if group.Role != "green" || up < 1 || lane.States[0].To != timeline.Pending {
				continue
			}
			launched, healthy := lane.States[0].At, lane.States[up].At
			if len(course.TakenOver) > 0 && course.TakenOver[0] <= healthy ||
				!release.Detached.IsZero() && release.Detached.Sub(release.Started) <= seconds(healthy) {
				continue // it may have been healthy long before anyone looked
			}
			launch := seconds(lane.States[1].At - launched)
			boot := seconds(healthy-launched) - s.checkingTakes(lane.States[up-1].To == timeline.Unhealthy)
			starts = append(starts, start{launch, max(boot, launch, time.Second).Round(time.Second)})
		}
	}
	return starts
}

// checkingTakes is the mean time from an application's first answer until its instance is healthy.
func (s setup) checkingTakes(afterFailing bool) time.Duration {
	var longest time.Duration
	for _, tg := range s.served() {
		passes := 1
		if afterFailing || tg.classic() {
			passes = tg.Passes
		}
		longest = max(longest, time.Duration(passes)*tg.Interval-tg.Interval/2)
	}
	return longest
}
