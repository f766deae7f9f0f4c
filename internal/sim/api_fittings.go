package sim

import (
	"maps"
	"slices"
	"time"
)

// This file has the calls for the parts of a group that its creation does not cover.

var fittingActions = map[string]queryAction{
	"DescribeLifecycleHooks":             describeHooks,
	"DescribePolicies":                   describeList("ScalingPolicies", "PolicyName"),
	"DescribeScheduledActions":           describeList("ScheduledUpdateGroupActions", "ScheduledActionName"),
	"DescribeNotificationConfigurations": describeList("NotificationConfigurations", "AutoScalingGroupName"),
	"DescribeTags":                       describeGroupTags,
	"DescribeWarmPool":                   reads(describeWarmPool),

	"PutLifecycleHook":              writes(putHook),
	"DeleteLifecycleHook":           writes(deleteHook),
	"PutScalingPolicy":              writes(putPolicy),
	"PutScheduledUpdateGroupAction": writes(putScheduledAction),
	"PutNotificationConfiguration":  writes(putNotification),
	"EnableMetricsCollection":       writes(enableMetrics),
	"DisableMetricsCollection":      writes(disableMetrics),
	"SuspendProcesses":              writes(suspendProcesses),
	"ResumeProcesses":               writes(resumeProcesses),
	"PutWarmPool":                   writes(putWarmPool),
	"DeleteWarmPool":                writes(deleteWarmPool),
}

const (
	launchingTransition   = "autoscaling:EC2_INSTANCE_LAUNCHING"
	terminatingTransition = "autoscaling:EC2_INSTANCE_TERMINATING"
)

func (w *World) fittingsOf(group, name string) ([]*node, *fault) {
	fittings := w.recall(fittingsKey+group, func() *node { return w.describeFittings(w.Group(group)) })
	if fittings == nil {
		return nil, noGroup(group)
	}
	return fittings.get(name).children, nil
}

func describeHooks(w *World, in *node) ([]*node, *fault) {
	hooks, failed := w.fittingsOf(in.str("AutoScalingGroupName"), "LifecycleHooks")
	return []*node{branch("LifecycleHooks", only(hooks, "LifecycleHookName", in.strs("LifecycleHookNames"))...)}, failed
}

// describeList covers every group if none is named. A call can narrow it by a list of the nameField.
func describeList(name, nameField string) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		var found []*node
		for _, group := range w.groupsAskedFor(in) {
			fittings, failed := w.fittingsOf(group, name)
			if failed != nil {
				return nil, failed
			}
			found = append(found, only(fittings, nameField, in.strs(nameField+"s"))...)
		}
		return w.paged(name, found, in, 50, 100)
	}
}

func (w *World) groupsAskedFor(in *node) []string {
	names := append(in.textsAt("AutoScalingGroupName"), in.strs("AutoScalingGroupNames")...)
	if len(names) == 0 {
		for _, g := range w.Groups {
			names = append(names, g.Name)
		}
	}
	return names
}

func (w *World) describeFittings(g *Group) *node {
	if g == nil {
		return nil
	}
	notifications := branch("NotificationConfigurations")
	for _, topic := range slices.Sorted(maps.Keys(g.topics)) {
		for _, kind := range g.topics[topic] {
			notifications.children = append(notifications.children,
				member(leaf("AutoScalingGroupName", g.Name), leaf("TopicARN", topic), leaf("NotificationType", kind)))
		}
	}
	return branch("", notifications, list("LifecycleHooks", g.Hooks, describeHook),
		g.owning(list("ScalingPolicies", g.policies, w.describePolicy)),
		g.owning(list("ScheduledUpdateGroupActions", g.Schedule, describeScheduledAction)))
}

// owning names the group in each description of a list.
func (g *Group) owning(described *node) *node {
	return list(described.name, described.children, func(item *node) *node {
		return member(append(item.without("AutoScalingGroupName"), leaf("AutoScalingGroupName", g.Name))...)
	})
}

func describeHook(h Hook) *node {
	transition, result := terminatingTransition, "ABANDON"
	if h.OnLaunch {
		transition = launchingTransition
	}
	if h.Continues {
		result = "CONTINUE"
	}
	return member(leaf("LifecycleHookName", h.Name), leaf("LifecycleTransition", transition),
		leaf("HeartbeatTimeout", int(h.Timeout.Seconds())), leaf("DefaultResult", result),
		when(h.Metadata != "", leaf("NotificationMetadata", h.Metadata)),
		when(h.Target != "", leaf("NotificationTargetARN", h.Target)), when(h.Role != "", leaf("RoleARN", h.Role)))
}

func putHook(_ *World, g *Group, in *node) (func(), *fault) {
	hook := Hook{
		Name:      in.str("LifecycleHookName"),
		OnLaunch:  in.str("LifecycleTransition") == launchingTransition,
		Timeout:   time.Duration(in.number("HeartbeatTimeout", 3600)) * time.Second,
		Continues: in.str("DefaultResult") == "CONTINUE",
		Target:    in.str("NotificationTargetARN"),
		Role:      in.str("RoleARN"),
		Metadata:  in.str("NotificationMetadata"),
	}
	if (hook.Target == "") != (hook.Role == "") {
		return nil, invalid("'RoleARN' and 'NotificationTargetARN' must be specified together")
	}
	if hook.Timeout < 30*time.Second || hook.Timeout > 2*time.Hour {
		return nil, invalid("HeartbeatTimeout must be between 30 and 7200")
	}
	return func() {
		if i := slices.IndexFunc(g.Hooks, func(h Hook) bool { return h.Name == hook.Name }); i >= 0 {
			g.Hooks[i] = hook
		} else {
			g.Hooks = append(g.Hooks, hook)
		}
	}, nil
}

func deleteHook(w *World, g *Group, in *node) (func(), *fault) {
	i := slices.IndexFunc(g.Hooks, func(h Hook) bool { return h.Name == in.str("LifecycleHookName") })
	if i < 0 {
		return nil, invalid("No Lifecycle Hook found with name %s for group %s", in.str("LifecycleHookName"), g.Name)
	}
	return func() {
		hook := g.Hooks[i]
		g.Hooks = slices.Delete(g.Hooks, i, i+1)
		for _, instance := range g.Instances {
			if hook.OnLaunch && instance.Lifecycle == pendingWait {
				w.abandonLaunch(instance, "ABANDON Result")
			} else if !hook.OnLaunch {
				w.releaseFrom(hook, instance)
			}
		}
	}, nil
}

// Notify replaces the types that go to a topic, as a put does.
func (g *Group) Notify(topic string, types ...string) {
	g.topics[topic] = slices.Sorted(slices.Values(types))
}

func putNotification(_ *World, g *Group, in *node) (func(), *fault) {
	return func() { g.Notify(in.str("TopicARN"), in.strs("NotificationTypes")...) }, nil
}

// orAll is how AWS takes a list that is left out.
func orAll(list []string, all ...string) []string {
	if len(list) == 0 {
		return all
	}
	return list
}

func merged(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func enableMetrics(_ *World, g *Group, in *node) (func(), *fault) {
	if in.str("Granularity") != "1Minute" {
		return nil, invalid("Valid metrics granularity type is: [1Minute].")
	}
	return func() {
		g.Metrics = merged(
			g.Metrics,
			orAll(in.strs("Metrics"), "GroupMinSize", "GroupMaxSize", "GroupDesiredCapacity",
				"GroupInServiceInstances", "GroupTotalInstances"),
		)
	}, nil
}

func disableMetrics(_ *World, g *Group, in *node) (func(), *fault) {
	names := slices.Clone(orAll(in.strs("Metrics"), g.Metrics...))
	return func() {
		g.Metrics = slices.DeleteFunc(g.Metrics, func(name string) bool { return slices.Contains(names, name) })
	}, nil
}

var processes = []string{
	"Launch",
	"Terminate",
	"AddToLoadBalancer",
	"AlarmNotification",
	"AZRebalance",
	"HealthCheck",
	"InstanceRefresh",
	"ReplaceUnhealthy",
	"ScheduledActions",
}

func suspendProcesses(_ *World, g *Group, in *node) (func(), *fault) {
	names := orAll(in.strs("ScalingProcesses"), processes...)
	if slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(processes, name) }) {
		return nil, invalid("Invalid Scaling process(es): %v", names)
	}
	return func() { g.Suspended = merged(g.Suspended, names) }, nil
}

func resumeProcesses(_ *World, g *Group, in *node) (func(), *fault) {
	names := orAll(in.strs("ScalingProcesses"), processes...)
	return func() {
		g.Suspended = slices.DeleteFunc(g.Suspended, func(name string) bool { return slices.Contains(names, name) })
	}, nil
}
