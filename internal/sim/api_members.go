package sim

import "slices"

// This file has the calls that move single instances: into Standby, out of it, and to their end.

const mostInStandbyCall = 20

func (g *Group) instance(id string) *Instance {
	return find(g.Instances, func(i *Instance) bool { return i.ID == id && !i.Ended })
}

func notAMember(id string, g *Group) *fault {
	return invalid("The instance %s is not part of Auto Scaling group %s.", id, g.Name)
}

// weight is what a move of the instance changes the desired capacity by.
func (w *World) weight(instance *Instance) int {
	if w.Unverified.WeightsIgnored {
		return 1
	}
	return instance.units
}

// standbyMove is what EnterStandby and ExitStandby differ in.
type standbyMove struct {
	from string
	// sign is the direction in which the desired capacity changes.
	sign int
	move func(*Instance)
}

// serve may both move instances and fail, under StandbyMovesPart.
func (m standbyMove) serve(w *World, in *node) ([]*node, *fault) {
	var late *fault
	_, failed := writes(func(w *World, g *Group, in *node) (func(), *fault) {
		instances, refused := m.pick(w, g, in.strs("InstanceIds"))
		if late = refused; refused != nil && (!w.Unverified.StandbyMovesPart || len(instances) == 0) {
			return nil, refused
		}
		desired := g.Desired
		for _, instance := range instances {
			desired += m.sign * w.weight(instance)
		}
		if desired < g.Min || desired > g.Max {
			return nil, invalid("AutoScalingGroup %s has min-size=%d, max-size=%d, and desired-size=%d. "+
				"To move %d instances, please update the AutoScalingGroup sizes appropriately.",
				g.Name, g.Min, g.Max, g.Desired, len(instances))
		}
		return func() {
			for _, instance := range instances {
				m.move(instance)
			}
			g.Desired = desired
		}, nil
	})(w, in)
	if failed != nil {
		return nil, failed
	}
	return nil, late
}

// pick returns the instances up to the first that cannot move, and why that one cannot.
func (m standbyMove) pick(w *World, g *Group, ids []string) (instances []*Instance, _ *fault) {
	if len(ids) == 0 || len(ids) > mostInStandbyCall {
		return nil, invalid("The number of instance ids must be between 1 and %d", mostInStandbyCall)
	}
	for _, id := range ids {
		switch instance := g.instance(id); {
		case instance == nil:
			return instances, notAMember(id, g)
		case m.from == standby && instance.counts() && w.Unverified.RepeatedExitPasses:
		case instance.Lifecycle != m.from || slices.Contains(instances, instance):
			return instances, invalid("The instance %s is not in %s.", id, m.from)
		default:
			instances = append(instances, instance)
		}
	}
	return instances, nil
}

func enterStandby(w *World, in *node) ([]*node, *fault) {
	if g := w.Group(in.str("AutoScalingGroupName")); g != nil && g.warmPool.open() && w.Unverified.PoolRefusesStandby {
		return nil, invalid("Instances of a group with a warm pool cannot be put into standby.")
	}
	enter := standbyMove{from: inService, move: func(instance *Instance) {
		w.tell(Happening{Kind: InstanceParking, Group: instance.Group, Instance: instance})
		w.park(instance)
	}}
	if in.str("ShouldDecrementDesiredCapacity") == "true" {
		enter.sign = -1
	}
	return enter.serve(w, in)
}

// park starts the drain, after which the instance is in Standby. It runs no hook.
func (w *World) park(instance *Instance) {
	cause := "instance " + instance.ID + " was moved to standby in response to a user request."
	w.recordActivity(instance.Group, "Moving EC2 instance to Standby: "+instance.ID, cause, "Successful", "")
	instance.Lifecycle = enteringStandby
	w.deregisterFromAll(instance)
}

func exitStandby(w *World, in *node) ([]*node, *fault) {
	if g := w.Group(in.str("AutoScalingGroupName")); g != nil && g.suspends("Launch") {
		return nil, invalid(
			"Cannot move instances out of Standby for AutoScalingGroup %s while the Launch process is suspended",
			g.Name)
	}
	return standbyMove{from: standby, sign: 1, move: w.unpark}.serve(w, in)
}

// unpark runs no hook, and starts the grace period anew.
func (w *World) unpark(instance *Instance) {
	w.tell(Happening{Kind: InstanceReturning, Group: instance.Group, Instance: instance})
	cause := "instance " + instance.ID + " was moved out of standby in response to a user request."
	w.recordActivity(instance.Group, "Moving EC2 instance out of Standby: "+instance.ID, cause, "Successful", "")
	instance.Lifecycle = pending
	w.After(w.Timing.Launch, func() {
		if instance.Lifecycle != pending {
			return
		}
		if w.putInService(instance); instance.stopped {
			w.stop(instance) // only now can the group notice
		}
	})
}

// groupOf returns the group that lists the instance, even in its warm pool, or nil.
func (w *World) groupOf(id string) *Group {
	if instance := find(w.existing(), func(i *Instance) bool { return i.ID == id && i.InGroup() }); instance != nil {
		return instance.Group
	}
	return nil
}

// terminateInstance ignores protection. Its decrement counts at each repeat, and for a parked instance too.
func terminateInstance(w *World, in *node) ([]*node, *fault) {
	id := in.str("InstanceId")
	g := w.groupOf(id)
	if g == nil {
		return nil, invalid("Instance Id not found - No managed instance found for instance ID: %s", id)
	}
	in.put(leaf("AutoScalingGroupName", g.Name))
	return writes(func(w *World, g *Group, in *node) (func(), *fault) {
		instance, desired := find(g.Instances, func(i *Instance) bool { return i.ID == id }), g.Desired
		if instance == nil {
			return nil, invalid("The instance %s is in a warm pool, and cannot be terminated by this call.", id)
		}
		cause := userRequest(instance) + "."
		if in.str("ShouldDecrementDesiredCapacity") == "true" {
			desired -= w.weight(instance)
			cause = userRequest(instance) + shrinking(g.Desired, desired)
		}
		switch {
		case slices.Contains([]string{pending, pendingWait, enteringStandby}, instance.Lifecycle):
			return nil, refuse("ScalingActivityInProgress", "Activity for instance %s is in progress.", id)
		case g.suspends("Terminate") && w.Unverified.SuspensionStopsTerminate:
			return nil, invalid("Cannot terminate instances of %s while the Terminate process is suspended.", g.Name)
		case desired < g.Min:
			return nil, invalid("Currently, desiredSize equals minSize (%d). Terminating instance without replacement "+
				"will violate group's min size constraint.", g.Min)
		}
		return func() {
			if slices.Contains([]string{inService, standby, retained}, instance.Lifecycle) {
				w.tell(Happening{Kind: InstanceTerminating, Group: g, Instance: instance})
				instance.skipHooks = instance.Lifecycle == standby && w.Unverified.StandbySkipsHooks
				w.leave(instance, cause)
			}
			g.Desired = desired
		}, nil
	})(w, in)
}
