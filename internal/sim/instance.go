package sim

import (
	"slices"
	"time"
)

// The lifecycle states.
const (
	pending         = "Pending"
	pendingWait     = "Pending:Wait"
	inService       = "InService"
	enteringStandby = "EnteringStandby"
	standby         = "Standby"
	terminating     = "Terminating"
	terminatingWait = "Terminating:Wait"
	retained        = "Terminating:Retained"
)

// Image is a machine image, and how the application on it behaves.
type Image struct {
	Listing
	// Boot is the time from a launch until the application answers.
	Boot time.Duration
	// Broken means that it never answers well, nor completes a hook.
	Broken bool
	// FailsIn names a target group whose checks and requests alone it fails.
	FailsIn string
	// LaunchError, if set, is why its launches fail: all, or the first Times.
	// With Late, the instance starts and the activity is then cancelled.
	LaunchError         string
	Times               int
	Late                bool
	Architecture, State string
	// RootDevice is /dev/xvda if it is empty.
	RootDevice string
	// Errors is the share of requests that it answers with a 5xx, and Resets the
	// share whose connections it drops, which only the balancer's own 5xx shows.
	Errors, Resets float64
	// ErrorsIn, if set, names the one target group whose requests get the Errors.
	ErrorsIn string
	Latency  time.Duration
	// Console is what it prints after the usual lines.
	Console string
	// Capacity is the requests a second that an instance can take; 0 is no limit.
	Capacity int
	// RetireAfter is how long an instance works before it terminates itself with a decrement.
	RetireAfter time.Duration
	// ApplicationCheck gives its instances an application status check. One that "passes"
	// does so while the application works, and one that "fails" never does.
	ApplicationCheck string
	// Deleted says that it has been deregistered. Its instances run on.
	Deleted bool
}

// Instance is an EC2 instance in a group.
type Instance struct {
	ID        string
	Group     *Group
	Image     string
	Lifecycle string
	Protected bool
	// Broken can be set at any time, to kill the application.
	Broken bool
	// Served says that a request has reached it, and WasHealthy that it has
	// been healthy in some target group.
	Served, WasHealthy bool
	// Ended says that it has been shut down. Its group lists it a little longer.
	Ended bool
	// TakenAway says that AWS, an owner or the instance itself ended it while it was healthy.
	TakenAway bool
	// Tags are those that were set on the instance itself.
	Tags map[string]string
	// TerminationProtected holds against EC2's TerminateInstances, and not against Auto Scaling.
	TerminationProtected bool

	place
	template             *Template
	version              int
	failsIn              string
	appStarts, inService time.Time
	condemned, skipHooks bool
	stopped              bool
	// hookCut says that a caller has deleted its termination hook, or completed that in its place.
	hookCut bool
	// reusable is set by a scale-in, after which a warm pool may take the instance back.
	reusable bool
	// deregistered holds the target groups that someone other than its group took it out of.
	deregistered []*TargetGroup
	jobEnds      time.Time
	// load is the number of requests that it has had in this second.
	load    int
	actions []*action
	// inFlight holds the time at which each of its requests will finish.
	inFlight []time.Time
	// routedUntil is when the last balancer stops sending it requests.
	routedUntil time.Time
}

// Standby takes the instance out of its group's capacity, as EnterStandby does.
func (w *World) Standby(instance *Instance) {
	w.park(instance)
	instance.Lifecycle = standby
}

// Terminate ends an instance from outside Auto Scaling.
func (w *World) Terminate(instance *Instance) {
	w.leave(instance, foundStopped)
	w.end(instance)
}

// InUse reports whether a request is on the instance or may still reach it.
func (w *World) InUse(instance *Instance) bool {
	return w.now.Before(instance.routedUntil) || slices.ContainsFunc(instance.inFlight, w.now.Before)
}

// Registered reports whether any target group has the instance, draining or not.
func (w *World) Registered(instance *Instance) bool {
	return slices.ContainsFunc(w.TargetGroups, func(tg *TargetGroup) bool { return tg.target(instance) != nil })
}

func (i *Instance) counts() bool {
	return i.Lifecycle == pending || i.Lifecycle == pendingWait || i.Lifecycle == inService
}

func (w *World) works(i *Instance) bool {
	return !i.Broken && !i.Ended && !i.stopped && !w.now.Before(i.appStarts)
}

func (i *Instance) healthyIn(targetGroups []*TargetGroup) bool {
	return i.Lifecycle == inService && !slices.ContainsFunc(targetGroups, func(tg *TargetGroup) bool {
		t := tg.target(i)
		return t == nil || t.state != healthy
	})
}

// Parked reports whether the instance is in Standby, or draining on its way there.
func (i *Instance) Parked() bool { return i.Lifecycle == standby || i.Lifecycle == enteringStandby }

// Source returns the template and the version that the instance was launched from.
func (i *Instance) Source() (*Template, int) { return i.template, i.version }

// InServiceSince is when the instance last entered service.
func (i *Instance) InServiceSince() time.Time { return i.inService }

// Zone is the instance's Availability Zone.
func (i *Instance) Zone() string { return i.subnet.Zone }

// Units is the instance's weight in its group's capacity.
func (i *Instance) Units() int { return i.units }

// awaitsDrain leaves out the targets that the instance's group knows nothing of.
func (w *World) awaitsDrain(instance *Instance) bool {
	return slices.ContainsFunc(w.TargetGroups, func(tg *TargetGroup) bool {
		t := tg.target(instance)
		return t != nil && !t.direct
	})
}

// dropRequests returns how many were still on the instance.
func (i *Instance) dropRequests(now time.Time) int {
	dropped := len(slices.DeleteFunc(i.inFlight, func(t time.Time) bool { return !t.After(now) }))
	i.inFlight = nil
	return dropped
}

// hook returns the one that an instance completes by itself.
func (g *Group) hook(onLaunch bool) *Hook {
	if i := slices.IndexFunc(g.Hooks, func(h Hook) bool { return h.OnLaunch == onLaunch && !h.outside() }); i >= 0 {
		return new(g.Hooks[i])
	}
	return nil
}

func (w *World) runLaunchHooks(instance *Instance) {
	instance.Lifecycle = pendingWait
	ownPartDone := w.awaitHooks(instance, true, func() {
		if instance.Lifecycle == pendingWait {
			w.putInService(instance)
		}
	})
	hook := instance.Group.hook(true)
	if hook == nil {
		ownPartDone()
		return
	}
	wait, completed := hook.Timeout, false
	if boot := max(instance.appStarts.Sub(w.now), 0); !instance.Broken && boot < wait {
		wait, completed = boot, true
	}
	w.After(wait, func() {
		switch {
		case instance.Lifecycle != pendingWait:
		case completed || hook.Continues:
			ownPartDone()
		default:
			w.abandonLaunch(instance, "Heartbeat Timeout")
		}
	})
}

func (w *World) abandonLaunch(instance *Instance, why string) {
	w.recordLaunch(instance.Group, instance, "Cancelled", "Instance failed to complete user's Lifecycle Action: "+why)
	w.leave(instance, failedToLaunch)
	w.reconcile(instance.Group)
}

// putInService registers the instance. Being in service says nothing of its health.
func (w *World) putInService(instance *Instance) {
	instance.Lifecycle, instance.inService = inService, w.now
	w.planRetirement(instance)
	for _, tg := range instance.Group.TargetGroups() {
		if !slices.Contains(instance.Group.Suspended, "AddToLoadBalancer") {
			w.register(tg, instance)
		}
	}
	w.reconcile(instance.Group)
}

// leave starts a termination: first the instance drains.
func (w *World) leave(instance *Instance, cause string) {
	if instance.counts() || instance.Parked() {
		w.recordActivity(instance.Group, "Terminating EC2 instance: "+instance.ID, cause, "Successful", "")
	}
	instance.Lifecycle = terminating
	w.deregisterFromAll(instance)
}

func (w *World) deregisterFromAll(instance *Instance) {
	for _, tg := range w.TargetGroups {
		if t := tg.target(instance); t != nil && (!t.direct || instance.Ended) {
			w.deregister(tg, instance)
		}
	}
}

func (w *World) runTerminationHooks(instance *Instance) {
	if instance.skipHooks || !slices.ContainsFunc(instance.Group.Hooks, func(h Hook) bool { return !h.OnLaunch }) {
		w.end(instance)
		return
	}
	instance.Lifecycle = terminatingWait
	ownPartDone := w.awaitHooks(instance, false, func() {
		if instance.Lifecycle == terminatingWait {
			instance.Lifecycle = "Terminating:Proceed"
			w.end(instance)
		}
	})
	hook := instance.Group.hook(false)
	if hook == nil {
		ownPartDone()
		return
	}
	wait, abandoned := hook.Timeout, !hook.Continues
	// A working instance sends heartbeats, for as long as AWS lets it.
	if w.works(instance) {
		wait = min(w.Timing.HookWork, 100*hook.Timeout, 48*time.Hour)
		abandoned = abandoned && wait < w.Timing.HookWork
	}
	w.After(wait, func() {
		switch {
		case instance.Lifecycle != terminatingWait:
		case abandoned && instance.Group.retains():
			instance.Lifecycle = retained
		default:
			ownPartDone()
		}
	})
}

func (g *Group) retains() bool {
	return g.settings.str("InstanceLifecyclePolicy", "RetentionTriggers", "TerminateHookAbandon") == "retain"
}

// end shuts the instance down, cutting whatever requests it has.
func (w *World) end(instance *Instance) {
	g := instance.Group
	w.tell(
		Happening{
			Kind:     InstanceEnding,
			Group:    g,
			Instance: instance,
			Force:    instance.skipHooks && g.hook(false) != nil || instance.hookCut,
		},
	)
	instance.Ended = true
	if dropped := instance.dropRequests(w.now); instance.TakenAway {
		w.Requests.Errors += dropped
	} else {
		w.Requests.Cut += dropped
		g.Cut += dropped
	}
	w.deregisterFromAll(instance)
	w.After(w.Timing.Terminate, func() {
		g.Instances = slices.DeleteFunc(g.Instances, func(other *Instance) bool { return other == instance })
		w.reuse(instance)
		w.reconcile(g)
		w.tell(
			Happening{
				Kind:     InstanceGone,
				Group:    g,
				Instance: instance,
				Event: w.event(
					"EC2 Instance Terminate Successful",
					instance,
					map[string]string{"StatusCode": "InProgress"},
				),
			},
		)
	})
}
