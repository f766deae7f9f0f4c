package sim

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// Incidents are times of more errors that are no fault of an image. They start at random, and may overlap.
type Incidents struct {
	// Every is the mean time between two starts, and Lasts the mean of an exponential length.
	Every, Lasts time.Duration
	// Adds is the further share of requests that fail meanwhile.
	Adds float64
}

// Storms are clients that retry a request which always fails.
type Storms struct {
	// Per is the mean number of ordinary requests between two, and Size the mean of a geometric number of requests.
	Per, Size float64
	// Lasts is the time over which those are spread.
	Lasts time.Duration
}

// The usual bursts. Each of the last two adds a quarter of a point to the long-run error rate.
var (
	SharedIncidents   = Incidents{Every: 10 * time.Minute, Lasts: time.Minute, Adds: 0.1}
	InstanceIncidents = Incidents{Every: time.Hour, Lasts: 30 * time.Second, Adds: 0.3}
	ClientStorms      = Storms{Per: 8000, Size: 20, Lasts: 10 * time.Second}
)

// IncidentCourse is the incidents of one subject, as time goes on.
type IncidentCourse struct {
	kind   Incidents
	random *rand.Rand
	next   time.Time
	open   []struct{ start, end time.Time }
}

// Begin starts the course early, so that an incident may be under way already.
func (kind Incidents) Begin(now time.Time, random *rand.Rand) *IncidentCourse {
	c := &IncidentCourse{kind: kind, random: random}
	c.next = now.Add(-10*kind.Lasts + c.around(kind.Every))
	return c
}

func (c *IncidentCourse) around(mean time.Duration) time.Duration {
	return time.Duration(c.random.ExpFloat64() * float64(mean))
}

// Share is the mean share of requests that incidents fail in that time. No call may ask for an earlier one.
func (c *IncidentCourse) Share(from time.Time, length time.Duration) float64 {
	type span = struct{ start, end time.Time }
	until := from.Add(length)
	for c.next.Before(until) {
		c.open = append(c.open, span{c.next, c.next.Add(c.around(c.kind.Lasts))})
		c.next = c.next.Add(c.around(c.kind.Every))
	}
	c.open = slices.DeleteFunc(c.open, func(s span) bool { return !s.end.After(from) })
	var during time.Duration
	for _, s := range c.open {
		during += min(s.end.Sub(from), length) - max(s.start.Sub(from), 0)
	}
	return c.kind.Adds * float64(during) / float64(length)
}

// StormCourse is the storms on one group, as time goes on.
type StormCourse struct {
	kind   Storms
	random *rand.Rand
	// calm is the number of requests until the next storm.
	calm   float64
	coming []time.Time
}

// Begin starts a course.
func (kind Storms) Begin(random *rand.Rand) *StormCourse {
	return &StormCourse{kind: kind, random: random, calm: random.ExpFloat64() * kind.Per}
}

// Failing is the number of extra requests in a time in which the group has so many ordinary ones.
func (c *StormCourse) Failing(from time.Time, length time.Duration, ordinary int) int {
	within := func(d time.Duration) time.Duration { return time.Duration(c.random.Float64() * float64(d)) }
	for c.calm -= float64(ordinary); c.calm < 0; c.calm += c.random.ExpFloat64() * c.kind.Per {
		start := from.Add(within(length))
		for range 1 + int(c.random.ExpFloat64()/-math.Log1p(-1/c.kind.Size)) {
			c.coming = append(c.coming, start.Add(within(c.kind.Lasts)))
		}
	}
	before := len(c.coming)
	c.coming = slices.DeleteFunc(c.coming, from.Add(length).After)
	return before - len(c.coming)
}

// Bursts is the kinds that the account has. One that is nil never happens.
type Bursts struct {
	// Shared ones strike every instance at once, and Instance ones each by itself.
	Shared, Instance *Incidents
	// Client ones strike one group.
	Client *Storms

	shared    *IncidentCourse
	instances map[*Instance]*IncidentCourse
	storms    map[*Group]*StormCourse
}

// burstShare is the share of an instance's requests that incidents fail in this second.
func (w *World) burstShare(instance *Instance) (share float64) {
	b := &w.Bursts
	if b.Shared != nil {
		if b.shared == nil {
			b.shared = b.Shared.Begin(w.now, w.traffic)
		}
		share += b.shared.Share(w.now, time.Second)
	}
	if b.Instance != nil {
		if b.instances == nil {
			b.instances = map[*Instance]*IncidentCourse{}
		}
		if b.instances[instance] == nil {
			b.instances[instance] = b.Instance.Begin(w.now, w.traffic)
		}
		share += b.instances[instance].Share(w.now, time.Second)
	}
	return share
}

// sendStorms follows a second's ordinary requests. Metrics show its requests, and World.Requests does not.
func (w *World) sendStorms(tg *TargetGroup, reachable []*Instance) {
	b := &w.Bursts
	if b.Client == nil || tg.balancer == nil {
		return
	}
	if b.storms == nil {
		b.storms = map[*Group]*StormCourse{}
	}
	for _, g := range w.Groups {
		var members []*Instance
		ordinary := 0
		for _, instance := range reachable {
			if instance.Group == g && instance.load > 0 {
				members, ordinary = append(members, instance), ordinary+instance.load
			}
		}
		if len(members) == 0 {
			continue
		}
		if b.storms[g] == nil {
			b.storms[g] = b.Client.Begin(w.traffic)
		}
		for range b.storms[g].Failing(w.now, time.Second, ordinary) {
			whole, part := w.minuteOf(tg.balancer.minutes), w.minuteOf(tg.minutes)
			whole.requests++
			part.requests++
			part.errors++
			w.countAnswer(members[w.traffic.IntN(len(members))], true, 0)
		}
	}
}
