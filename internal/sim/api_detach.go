package sim

import (
	"slices"
	"time"
)

// This file has Auto Scaling's calls that take an instance out of its group, and that say whether it is in one.

const (
	detaching = "Detaching"
	detached  = "Detached"
)

// detachInstances ignores protection from scale-in, and runs no lifecycle hook.
func detachInstances(w *World, g *Group, in *node) (func(), *fault) {
	ids, desired := in.strs("InstanceIds"), g.Desired
	if len(ids) == 0 || len(ids) > mostInStandbyCall {
		return nil, invalid("The number of instance ids must be between 1 and %d", mostInStandbyCall)
	}
	var instances []*Instance
	for _, id := range ids {
		instance := g.instance(id)
		switch {
		case instance == nil:
			return nil, notAMember(id, g)
		case instance.Lifecycle != inService && instance.Lifecycle != standby:
			return nil, invalid("The instance %s is not in InService or Standby.", id)
		}
		if instances = append(instances, instance); in.str("ShouldDecrementDesiredCapacity") == "true" {
			desired -= w.weight(instance)
		}
	}
	if desired < g.Min {
		return nil, invalid("AutoScalingGroup %s has min-size=%d, max-size=%d, and desired-size=%d. "+
			"To detach %d instances, please update the AutoScalingGroup sizes appropriately.",
			g.Name, g.Min, g.Max, g.Desired, len(instances))
	}
	return func() {
		for _, instance := range instances {
			w.beginDetaching(instance)
		}
		g.Desired = desired
	}, nil
}

// beginDetaching drains the instance from the target groups that its group is attached to, and from no other.
func (w *World) beginDetaching(instance *Instance) {
	g := instance.Group
	w.tell(Happening{Kind: InstanceDetaching, Group: g, Instance: instance})
	w.beforeInstanceWrite(instance)
	cause := "instance " + instance.ID + " was detached in response to a user request."
	w.recordActivity(g, "Detaching EC2 instance: "+instance.ID, cause, "Successful", "")
	instance.Lifecycle = detaching
	for _, tg := range g.TargetGroups() {
		w.deregister(tg, instance)
	}
	w.After(w.Timing.Terminate, func() { w.finishDetaching(instance) })
}

// finishDetaching waits for the drain. Until then a forced delete of the group takes the instance with it.
func (w *World) finishDetaching(instance *Instance) {
	g := instance.Group
	drains := func(a *attachment) bool {
		t := a.targetGroup.target(instance)
		return t != nil && t.state == draining
	}
	switch {
	case instance.Lifecycle != detaching:
	case slices.ContainsFunc(g.attachments, drains):
		w.After(time.Second, func() { w.finishDetaching(instance) })
	default:
		instance.Lifecycle = detached
		g.Instances = slices.DeleteFunc(g.Instances, func(other *Instance) bool { return other == instance })
		w.Detached = append(w.Detached, instance)
		w.reconcile(g)
	}
}

// InGroup reports whether Group still has the instance. Otherwise that is where it came from.
func (i *Instance) InGroup() bool { return i.Lifecycle != detached }

// AttachInstance gives a detached instance to a group, as AttachInstances does.
func (w *World) AttachInstance(g *Group, instance *Instance) {
	w.Detached = slices.DeleteFunc(w.Detached, func(other *Instance) bool { return other == instance })
	instance.Group, g.Instances = g, append(g.Instances, instance)
	g.Desired += instance.units
	w.putInService(instance)
}

// EndDetached shuts down an instance that is in no group. EC2 shows it as terminated for an hour.
func (w *World) EndDetached(instance *Instance) {
	instance.Ended = true
	w.Requests.Cut += instance.dropRequests(w.now)
	w.deregisterFromAll(instance)
	w.After(time.Hour, func() {
		w.Detached = slices.DeleteFunc(w.Detached, func(other *Instance) bool { return other == instance })
	})
}

func (w *World) describeMember(instance *Instance) *node {
	if !instance.InGroup() {
		return nil
	}
	return member(append(w.describeInstance(instance).children, leaf("AutoScalingGroupName", instance.Group.Name))...)
}

func describeMembers(w *World, in *node) ([]*node, *fault) {
	var found []*node
	ids := in.strs("InstanceIds")
	for _, instance := range w.existing() {
		if len(ids) > 0 && !slices.Contains(ids, instance.ID) {
			continue
		}
		if shown := w.recall(memberKey+instance.ID, func() *node { return w.describeMember(instance) }); shown != nil {
			found = append(found, shown)
		}
	}
	return w.paged("AutoScalingInstances", found, in, 50, 50)
}

const (
	memberKey   = "member/"
	instanceKey = "instance/"
)

// beforeInstanceWrite keeps what stale reads of an instance will show.
func (w *World) beforeInstanceWrite(instance *Instance) {
	if w.Timing.Stale > 0 {
		w.remember(memberKey+instance.ID, w.describeMember(instance))
		w.remember(instanceKey+instance.ID, w.describeEC2Instance(instance))
	}
}
