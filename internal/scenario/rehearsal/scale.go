package rehearsal

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/orchestrator"
)

// This file keeps a rehearsal short, whatever the service's size and waits.

const (
	mostInstances = 6
	mostShares    = 6
	mostRequests  = 100
	// evidence is twice the requests a second that --compare needs of green.
	evidence = 1000.0 / 180
	// largestLimit bounds the sizes that are not launched at once.
	largestLimit = 200
	longestWait  = 15 * time.Minute
	// longestBakes is for all the bakes of a release together.
	longestBakes = 30 * time.Minute
)

func (r *reader) scaleDown() {
	s := &r.setup
	units, size := 1.0, max(s.blue.Desired, cmp.Or(s.spec.Capacity, &cutover.Capacity{}).Desired, 1)
	if len(s.blue.Instances) > 0 {
		units = 0
		for _, instance := range s.blue.Instances {
			units += float64(instance.Units) / float64(len(s.blue.Instances))
		}
	}
	instances := math.Ceil(float64(size)/units - rounding)
	played := min(instances, float64(max(mostInstances, len(s.zones()))))
	if batches := float64(s.batches(size)); played < instances && batches <= played {
		played = batches * math.Floor(played/batches) // so that there are as many batches
	}
	if s.unitsEach, s.instancesEach = float64(size)/played, instances/played; played < instances {
		r.state(Scaled, "instances", "%.0f are played for %.0f, and the instance-minutes multiplied", played, instances)
	}
	r.scaleAmounts(size, units)
	rate := float64(mostRequests)
	if compares := s.spec.Compare || s.hasCounts(); compares && len(s.spec.Shift) > 0 {
		rate = max(rate, math.Ceil(100*evidence/float64(s.spec.Shift[0])))
	}
	if s.requestsEach = max(s.rate()/rate, 1); s.rate() > rate {
		r.state(Scaled, "requests", "%.0f a second are played, and the counts multiplied", rate)
	}
	if shares := s.spec.Shift; len(shares) > mostShares {
		s.spec.Shift = append(shares[:mostShares-1:mostShares-1], 100)
		s.spec.PauseAt = slices.DeleteFunc(slices.Clone(s.spec.PauseAt), func(share int) bool {
			return share > 0 && !slices.Contains(s.spec.Shift, share)
		})
		r.state(Scaled, "--shift", "%d of its %d traffic weights are played, so real runs take longer than shown",
			mostShares, len(shares))
	}
	least := time.Minute
	if s.spec.Compare || s.hasCounts() {
		least = comparing
	}
	r.shorten("--bake", &s.spec.Bake,
		max(min(longestWait, longestBakes/time.Duration(max(len(s.spec.Shift), s.batches(s.instances(size))))), least))
	r.shorten("--settle", &s.spec.Settle, longestWait)
	r.shorten("--health-timeout", &s.spec.HealthTimeout, max(longestWait, 2*s.healthyWithin()))
	r.shorten("--pause-timeout", &s.spec.PauseTimeout, time.Hour)
	r.shorten("--lease", &s.spec.Lease, 5*time.Minute)
	for i := range s.routes {
		r.shorten("stickiness", &s.routes[i].Sticky, longestWait)
	}
}

// batches is how many a release of that capacity takes.
func (s setup) batches(capacity int) int {
	if !s.inPlace {
		return 1
	}
	each := max(s.spec.SurgeOrDefault().Of(capacity), 1)
	return max((capacity+each-1)/each, 1)
}

// scaleAmounts gives --surge and --canary the copy's size. units is the capacity of one real instance.
func (r *reader) scaleAmounts(size int, units float64) {
	s := &r.setup
	played, batches := s.instances(size), s.batches(size)
	if surge := s.spec.Surge; surge != nil && surge.N > 0 {
		s.spec.Surge = &orchestrator.Amount{N: (played + batches - 1) / batches}
	}
	if fewer := s.batches(played); fewer != batches {
		r.state(Scaled, "--surge", "%d of its %d batches are played, so real runs take longer than shown", fewer,
			batches)
	}
	if s.spec.Canary == nil {
		return
	}
	asked := min(s.spec.Canary.Of(size), size)
	s.canary, s.realCanary = s.instances(asked), int(math.Ceil(float64(asked)/units-rounding))
	if asked < size {
		s.canary = max(min(s.canary, played-1), 1)
	}
	s.spec.Canary = &orchestrator.Amount{N: s.canary}
	if float64(s.canary)*s.instancesEach > 1.1*float64(s.realCanary) {
		r.state(Scaled, "--canary",
			"it is %d of the %d instances that are played, so a real one loses fewer requests than shown", s.canary,
			played)
	}
}

// realInstances is how many real ones some extra instances stand for. The first are the canary.
func (s setup) realInstances(extra int) float64 {
	if extra > 0 && extra <= s.canary {
		return float64(extra*s.realCanary) / float64(s.canary)
	}
	return float64(extra) * s.instancesEach
}

const rounding = 1e-9

func (r *reader) shorten(name string, wait *time.Duration, most time.Duration) {
	if *wait > most {
		r.state(Scaled, name, "%s is played for %s, so real runs take longer than shown", short(most), short(*wait))
		*wait = most.Truncate(time.Second)
	}
}

// instances turns a real capacity into a simulated one.
func (s setup) instances(units int) int {
	return min(int(math.Ceil(float64(units)/s.unitsEach-rounding)), largestLimit)
}

func (s setup) capacity(c cutover.Capacity) cutover.Capacity {
	return cutover.Capacity{Min: s.instances(c.Min), Desired: s.instances(c.Desired), Max: s.instances(c.Max)}
}

// healthyWithin is the longest that an instance can take from its launch to be healthy.
func (s setup) healthyWithin() time.Duration {
	_, passing := s.longest(timeToPass)
	return s.boot + passing
}

func timeToPass(tg targetGroup) time.Duration  { return time.Duration(tg.Passes) * tg.Interval }
func timeToFail(tg targetGroup) time.Duration  { return time.Duration(tg.Failures) * tg.Interval }
func timeToDrain(tg targetGroup) time.Duration { return tg.Drain }
