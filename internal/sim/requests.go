package sim

import (
	"math"
	"slices"
	"time"
)

// Requests counts what the listeners were sent.
type Requests struct {
	Sent int `json:"sent"`
	// Cut reached an instance that was shut down before it had answered.
	Cut int `json:"cut"`
	// Unrouted found no target at all.
	Unrouted int `json:"unrouted"`
	// Errors reached an application that was broken or still booting, or that fails some requests.
	Errors int `json:"errors"`
	// Overloaded reached an instance that had all that it could take.
	Overloaded int `json:"overloaded,omitempty"`
}

// Failed is the number of requests that got no good answer.
func (r Requests) Failed() int { return r.Cut + r.Unrouted + r.Errors + r.Overloaded }

// client is one of a rule's senders, each of which makes a request a second.
type client struct {
	// cookie is the target group that it sticks to, until expires.
	cookie  *TargetGroup
	expires time.Time
}

func (w *World) sendRequests() {
	choices := map[*TargetGroup][]*Instance{}
	for _, tg := range w.TargetGroups {
		tg.lagging = slices.DeleteFunc(tg.lagging, func(i *Instance) bool { return !w.now.Before(i.routedUntil) })
		choices[tg] = append(tg.routable(), tg.lagging...)
		for _, instance := range choices[tg] {
			instance.load = 0
			instance.inFlight = slices.DeleteFunc(instance.inFlight, func(t time.Time) bool { return !t.After(w.now) })
		}
	}
	for _, rule := range w.rules {
		// Clients come once there has been something to reach.
		rule.open = rule.open ||
			slices.ContainsFunc(rule.routing, func(weight Weight) bool { return weight.TargetGroup.open })
		zones := map[*TargetGroup][]string{}
		for _, weight := range rule.routing {
			zones[weight.TargetGroup] = w.resolve(weight.TargetGroup)
		}
		for n := 0; rule.open && n < len(rule.clients); n++ {
			tg := w.pick(rule, &rule.clients[n], n == 0)
			reachable := choices[tg]
			if in := zones[tg]; len(in) > 0 {
				reachable = slices.DeleteFunc(slices.Clone(reachable), func(i *Instance) bool {
					return i.subnet.Zone != in[n%len(in)]
				})
			}
			w.send(rule.balancer, tg, reachable)
		}
	}
	for _, tg := range w.TargetGroups {
		w.sendStorms(tg, choices[tg])
	}
}

// pick lets a cookie beat the weights. The busy client's is renewed by each
// answer, and ends only when its target group leaves the rule. The others'
// run out, and outlast even that.
func (w *World) pick(rule *Rule, c *client, busy bool) *TargetGroup {
	listed := slices.ContainsFunc(rule.routing, func(weight Weight) bool { return weight.TargetGroup == c.cookie })
	if w.now.Before(c.expires) && (listed || !busy) {
		if busy {
			c.expires = w.now.Add(rule.sticky())
		}
		return c.cookie
	}
	total := 0
	for _, weight := range rule.routing {
		total += weight.Weight
	}
	c.cookie, c.expires = rule.routing[0].TargetGroup, w.now.Add(rule.sticky())
	if len(rule.routing) > 1 && total > 0 {
		left := w.traffic.IntN(total)
		for _, weight := range rule.routing {
			if left -= weight.Weight; left < 0 {
				c.cookie = weight.TargetGroup
				break
			}
		}
	}
	return c.cookie
}

// send never fails over to another target group.
func (w *World) send(b *balancer, tg *TargetGroup, reachable []*Instance) {
	w.Requests.Sent++
	whole, part := w.minuteOf(b.minutes), w.minuteOf(tg.minutes)
	if len(reachable) == 0 {
		w.Requests.Unrouted++
		tg.Unrouted++
		whole.errors++
		return
	}
	instance := w.nextInTurn(tg, reachable)
	instance.load++
	instance.Served = true
	whole.requests++
	part.requests++
	image := w.Images[instance.Image]
	switch luck := w.traffic.Float64(); {
	case instance.Ended && !instance.TakenAway:
		w.Requests.Cut++
		instance.Group.Cut++
		whole.errors++
	case !w.works(instance), !instance.answersIn(tg), luck < image.Resets:
		w.Requests.Errors++
		whole.errors++
	case image.Capacity > 0 && instance.load > image.Capacity:
		w.Requests.Overloaded++
		tg.Overloaded++
		part.errors++
		w.countAnswer(instance, true, 0)
	default:
		failed := luck < image.Resets+image.errorsIn(tg)+w.burstShare(instance)
		if failed {
			w.Requests.Errors++
			part.errors++
		}
		part.answers++
		seconds := image.Latency.Seconds() * math.Exp(w.traffic.NormFloat64()/2)
		part.seconds += seconds
		w.countAnswer(instance, failed, seconds)
		instance.inFlight = append(instance.inFlight, w.now.Add(tg.Lasting))
	}
}

func (image *Image) errorsIn(tg *TargetGroup) float64 {
	if image.ErrorsIn != "" && image.ErrorsIn != tg.Name {
		return 0
	}
	return image.Errors
}

// Demand is the requests a second that the rules' weights send to the target group.
func (w *World) Demand(tg *TargetGroup) float64 {
	demand := 0.0
	for _, rule := range w.rules {
		demand += float64(len(rule.clients)) * shareIn(rule.routing, tg)
	}
	return demand
}

// Short reports whether the target group's healthy instances together cannot take its Demand.
func (w *World) Short(tg *TargetGroup) bool {
	supply := 0
	for _, instance := range tg.inState(healthy) {
		capacity := w.Images[instance.Image].Capacity
		if capacity == 0 {
			return false
		}
		supply += capacity
	}
	return float64(supply) < w.Demand(tg)
}
