package sim

import (
	"fmt"
	"slices"
	"time"
)

// The target states.
const (
	initial   = "initial"
	healthy   = "healthy"
	unhealthy = "unhealthy"
	draining  = "draining"
	unused    = "unused"
)

// The kinds of balancer.
const (
	network = "network"
	classic = "classic"
)

// TargetGroup is a target group, or a classic balancer.
type TargetGroup struct {
	Name               string            `arg:""`
	ARN                string            `kong:"-"`
	Kind               string            `default:"application" enum:"application,network,classic"`
	GRPC               bool              `name:"grpc" help:"Its targets speak gRPC, and pass no other check."`
	Zonal              bool              `help:"Cross-zone balancing is off."`
	Zones              string            `default:"abc" help:"The letters of the zones that its balancer is in."`
	SilentDrain        bool              `help:"A classic balancer's description does not say that an instance is draining."`
	Interval           time.Duration     `default:"5s" help:"Between health checks."`
	HealthyThreshold   int               `default:"2"`
	UnhealthyThreshold int               `default:"2"`
	Drain              time.Duration     `default:"10s" help:"The deregistration delay."`
	MinHealthy         int               `default:"1" help:"With fewer healthy targets, it fails open."`
	Balancer           string            `help:"The target group whose balancer it shares. It then gets no listener of its own."`
	Cookie             string            `default:"" enum:",lb_cookie,app_cookie" help:"Stickiness to single targets."`
	Tags               map[string]string `kong:"-"`
	NoListener         bool              `help:"No rule forwards to it, so nothing is checked or sent."`
	NoRule             bool              `help:"It gets a balancer, whose rules are left to later lines."`
	Rate               int               `default:"10" help:"Requests a second, once it has had a healthy target."`
	Lasting            time.Duration     `default:"2s" help:"How long each request takes."`
	SlowStart          time.Duration     `help:"How long a new target takes to get its full share."`
	// Unrouted and Overloaded are its part of the account's Requests.
	Unrouted, Overloaded int `kong:"-"`

	targets    []*target
	byInstance map[*Instance]*target
	// lagging holds deregistered targets that routing has not yet left.
	lagging  []*Instance
	open     bool
	balancer *balancer
	// misconfigured says that it does not speak to its targets as their application needs.
	misconfigured bool
	// vpc is empty for the one that every account starts with.
	vpc string
	// namedBy is the rule that was last found to name it, which spares each check a search.
	namedBy *Rule
	minutes map[int64]*minute
	// resolved holds, for each zone, until when clients know its address.
	resolved map[string]time.Time
	turn     int
}

type target struct {
	instance      *Instance
	state, reason string
	// streak counts equal results in a row: passes up, failures down.
	streak int
	// direct says that someone other than the instance's group registered it.
	direct       bool
	startsSlowly bool
	rampEnds     time.Time
}

// AddTargetGroup adds a copy of tg.
func (w *World) AddTargetGroup(tg TargetGroup) *TargetGroup {
	tg.ARN = fmt.Sprintf("arn:aws:elasticloadbalancing:%s:%s:targetgroup/%s/%s", w.Region, Account, tg.Name,
		w.newID("")[1:])
	tg.resolved, tg.minutes = map[string]time.Time{}, map[int64]*minute{}
	tg.byInstance = map[*Instance]*target{}
	w.TargetGroups = append(w.TargetGroups, &tg)
	if host := w.TargetGroup(tg.Balancer); host != nil {
		tg.balancer = host.balancer
	} else if !tg.NoListener {
		tg.balancer = &balancer{region: w.Region, name: tg.Name, kind: tg.Kind, minutes: map[int64]*minute{}}
		if !tg.NoRule {
			w.AddRule(&tg, RuleOptions{Port: 80, Rate: tg.Rate}, []Weight{{&tg, 1}})
		}
	}
	return &tg
}

// TargetGroup returns the one with that name or ARN, or nil.
func (w *World) TargetGroup(nameOrARN string) *TargetGroup {
	return find(w.TargetGroups, func(tg *TargetGroup) bool { return tg.Name == nameOrARN || tg.ARN == nameOrARN })
}

func (tg *TargetGroup) target(instance *Instance) *target { return tg.byInstance[instance] }

func (tg *TargetGroup) drop(t *target) {
	if tg.target(t.instance) == t {
		delete(tg.byInstance, t.instance)
	}
	tg.targets = slices.DeleteFunc(tg.targets, func(other *target) bool { return other == t })
}

func (w *World) register(tg *TargetGroup, instance *Instance) *target {
	if old := tg.target(instance); old != nil && old.state != draining {
		return old
	} else if old != nil {
		tg.drop(old)
	}
	t := &target{
		instance:     instance,
		state:        initial,
		reason:       "Elb.InitialHealthChecking",
		startsSlowly: w.startsSlowly(tg),
	}
	tg.targets, tg.byInstance[instance] = append(tg.targets, t), t
	instance.deregistered = slices.DeleteFunc(instance.deregistered, func(other *TargetGroup) bool {
		return other == tg
	})
	w.updateUse(tg, t)
	var check func()
	check = func() {
		if t.state != draining {
			w.checkTarget(tg, t)
			w.After(tg.Interval, check)
		}
	}
	w.After(tg.Interval, check)
	return t
}

// updateUse reports whether the target is checked: only if a rule names its
// target group, and the balancer is in its zone.
func (w *World) updateUse(tg *TargetGroup, t *target) bool {
	if t.instance.stopped {
		t.state, t.reason, t.streak = unused, "Target.InvalidState", 0
		return false
	}
	inUse := w.named(tg) && slices.Contains(w.zonesOf(tg), t.instance.subnet.Zone)
	if !inUse {
		t.state, t.reason, t.streak = unused, "Target.NotInUse", 0
	} else if t.state == unused {
		t.state, t.reason = initial, "Elb.InitialHealthChecking"
	}
	return inUse
}

// checkTarget needs one pass of a new target, and the full threshold of one
// that has been unhealthy.
func (w *World) checkTarget(tg *TargetGroup, t *target) {
	instance := t.instance
	if wasUnused := t.state == unused; !w.updateUse(tg, t) || wasUnused {
		return
	}
	admitted := w.admitsBalancers(instance)
	if w.works(instance) && instance.answersIn(tg) && admitted {
		t.streak = max(t.streak, 0) + 1
		if t.state == initial && tg.Kind != classic || t.state != healthy && t.streak >= tg.HealthyThreshold {
			w.tell(Happening{Kind: TargetHealthy, Group: instance.Group, Instance: instance, TargetGroup: tg})
			if t.startsSlowly && w.startsSlowly(tg) {
				t.rampEnds = w.now.Add(tg.SlowStart)
			}
			t.startsSlowly = true // if it recovers from a later failure
			t.state, t.reason, instance.WasHealthy, tg.open = healthy, "", true, true
		}
		return
	}
	if t.streak = min(t.streak, 0) - 1; -t.streak >= tg.UnhealthyThreshold {
		t.state, t.reason = unhealthy, "Target.ResponseCodeMismatch"
		if w.now.Before(instance.appStarts) {
			t.reason = "Target.FailedHealthChecks"
		}
		if !admitted {
			t.reason = "Target.Timeout"
		}
	}
}

// FailIn makes the application fail the checks and the requests of one target group.
func (i *Instance) FailIn(targetGroup string) { i.failsIn = targetGroup }

func (i *Instance) answersIn(tg *TargetGroup) bool { return i.failsIn != tg.Name && !tg.misconfigured }

// deregister starts the drain, which lasts the whole delay even when idle.
func (w *World) deregister(tg *TargetGroup, instance *Instance) {
	t := tg.target(instance)
	if t == nil || t.state == draining {
		return
	}
	if slices.Contains(tg.routable(), instance) {
		instance.routedUntil = w.now.Add(w.Timing.RoutingLag)
		tg.lagging = append(tg.lagging, instance)
	}
	t.state, t.reason = draining, "Target.DeregistrationInProgress"
	w.After(tg.Drain, func() {
		tg.drop(t)
		w.reconcile(instance.Group)
	})
}

// FailsOpen reports whether too few targets are healthy, so that all get requests.
func (tg *TargetGroup) FailsOpen() bool {
	return tg.Kind != classic && len(tg.inState(healthy)) < tg.MinHealthy
}

func (tg *TargetGroup) routable() []*Instance {
	if tg.FailsOpen() {
		return slices.DeleteFunc(tg.inState(healthy, unhealthy, initial, unused), func(i *Instance) bool {
			return i.stopped
		})
	}
	return tg.inState(healthy)
}

func (tg *TargetGroup) inState(states ...string) []*Instance {
	var instances []*Instance
	for _, t := range tg.targets {
		if slices.Contains(states, t.state) {
			instances = append(instances, t.instance)
		}
	}
	return instances
}

// HealthyInstances returns the instances whose targets are healthy.
func (tg *TargetGroup) HealthyInstances() []*Instance { return tg.inState(healthy) }

func (w *World) zonesOf(tg *TargetGroup) []string {
	var zones []string
	for _, letter := range tg.Zones {
		zones = append(zones, w.Region+string(letter))
	}
	return zones
}

// resolve returns the zones that clients send to when requests do not cross
// zones. One with no healthy target leaves DNS, which clients notice a minute later.
func (w *World) resolve(tg *TargetGroup) []string {
	if !tg.Zonal {
		return nil
	}
	for _, instance := range tg.inState(healthy) {
		tg.resolved[instance.subnet.Zone] = w.now.Add(time.Minute)
	}
	return slices.DeleteFunc(w.zonesOf(tg), func(zone string) bool { return !w.now.Before(tg.resolved[zone]) })
}
