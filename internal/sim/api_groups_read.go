package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

func describeGroups(w *World, in *node) ([]*node, *fault) {
	names := in.strs("AutoScalingGroupNames")
	if len(names) > in.number("MaxRecords", 50) {
		return nil, invalid("The number of group names that may be passed in is limited to %d", in.number("MaxRecords", 50))
	}
	if len(names) == 0 {
		for _, g := range w.Groups {
			names = append(names, g.Name)
		}
		for key := range w.past {
			if name, isGroup := strings.CutPrefix(key, groupKey); isGroup {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	var found []*node
	for _, name := range slices.Compact(names) {
		described := w.recall(groupKey+name, func() *node { return w.describeGroup(w.Group(name)) })
		tags := map[string]string{}
		for _, tag := range described.get("Tags").items() {
			tags[tag.str("Key")] = tag.str("Value")
		}
		if described != nil && passes(in.get("Filters"), "Values", tags) {
			found = append(found, described)
		}
	}
	return w.paged("AutoScalingGroups", found, in, 50, 100)
}

// describeGroup returns much that CreateAutoScalingGroup refuses, as AWS does.
func (w *World) describeGroup(g *Group) *node {
	if g == nil {
		return nil
	}
	var arns []string
	for _, a := range g.attachments {
		if !a.removing || w.Unverified.ListedWhileDetaching {
			arns = append(arns, a.targetGroup.ARN)
		}
	}
	described := member(
		leaf("AutoScalingGroupName", g.Name), leaf("AutoScalingGroupARN", g.ARN), leaf("CreatedTime", g.Created),
		leaf("MinSize", g.Min), leaf("DesiredCapacity", g.Desired), leaf("MaxSize", g.Max),
		branch("AvailabilityZones", textMember(Region+"a"), textMember(Region+"b")),
		branch("AvailabilityZoneIds", textMember("use1-az1"), textMember("use1-az2")),
		list("TargetGroupARNs", arns, textMember),
		list("TrafficSources", arns, func(arn string) *node { return member(leaf("Identifier", arn), leaf("Type", "elbv2")) }),
		list("Instances", g.Instances, describeInstance),
		list("SuspendedProcesses", g.Suspended, func(name string) *node { return member(leaf("ProcessName", name)) }),
		list("Tags", slices.Sorted(maps.Keys(g.Tags)), func(key string) *node {
			return member(leaf("ResourceId", g.Name), leaf("ResourceType", "auto-scaling-group"),
				leaf("Key", key), leaf("Value", g.Tags[key].Value), leaf("PropagateAtLaunch", g.Tags[key].Propagate))
		}),
		when(g.WarmPool, branch("WarmPoolConfiguration", leaf("MinSize", 1))),
		when(g.Deleting, leaf("Status", "Delete in progress")))
	described.children = append(described.children, g.settings.children...)
	if mixed := g.settings.get("MixedInstancesPolicy"); mixed != nil {
		described.put(branch("MixedInstancesPolicy", mixed.get("InstancesDistribution"), branch("LaunchTemplate",
			describeTemplateRef("LaunchTemplateSpecification", g.Template, g.Version), mixed.get("LaunchTemplate", "Overrides"))))
	} else {
		described.put(describeTemplateRef("LaunchTemplate", g.Template, g.Version))
	}
	return described
}

func describeTemplateRef(name string, t *Template, version string) *node {
	return branch(name, leaf("LaunchTemplateId", t.ID), leaf("LaunchTemplateName", t.Name), when(version != "", leaf("Version", version)))
}

func describeInstance(i *Instance) *node {
	health := "Healthy"
	if i.condemned {
		health = "Unhealthy"
	}
	return member(leaf("InstanceId", i.ID), leaf("AvailabilityZone", Region+"a"), leaf("LifecycleState", i.Lifecycle),
		leaf("HealthStatus", health), leaf("ProtectedFromScaleIn", i.Protected), when(i.units != 1, leaf("WeightedCapacity", i.units)),
		describeTemplateRef("LaunchTemplate", i.template, strconv.Itoa(i.version)))
}

// describeSources says InService whatever the targets' health, as AWS may.
func describeSources(g *Group) *node {
	if g == nil {
		return nil
	}
	return list("TrafficSources", g.attachments, func(a *attachment) *node {
		state := inService
		if a.removing {
			state = "Removing"
		}
		return member(leaf("Identifier", a.targetGroup.ARN), leaf("Type", "elbv2"), leaf("State", state))
	})
}

func describeTrafficSources(w *World, in *node) ([]*node, *fault) {
	name := in.str("AutoScalingGroupName")
	sources := w.recall(sourcesKey+name, func() *node { return describeSources(w.Group(name)) })
	if sources == nil {
		return nil, noGroup(name)
	}
	return w.paged("TrafficSources", sources.children, in, 50, 50)
}

func describeHooks(_ *World, g *Group, _ *node) ([]*node, *fault) {
	return []*node{list("LifecycleHooks", g.Hooks, func(h Hook) *node {
		transition, result := terminatingTransition, "ABANDON"
		if h.OnLaunch {
			transition = launchingTransition
		}
		if h.Continues {
			result = "CONTINUE"
		}
		return member(append([]*node{
			leaf("LifecycleHookName", h.Name), leaf("AutoScalingGroupName", g.Name), leaf("LifecycleTransition", transition),
			leaf("HeartbeatTimeout", int(h.Timeout.Seconds())), leaf("DefaultResult", result),
		}, h.extras...)...)
	})}, nil
}

func describeActivities(w *World, g *Group, in *node) ([]*node, *fault) {
	return w.paged("Activities", g.activities, in, 100, 100)
}

func describePolicies(w *World, g *Group, in *node) ([]*node, *fault) {
	var policies []*node
	for i := range g.Policies {
		policies = append(policies, member(leaf("PolicyName", "policy-"+strconv.Itoa(i)), leaf("AutoScalingGroupName", g.Name)))
	}
	return w.paged("ScalingPolicies", policies, in, 50, 100)
}

// describeNone serves the lists that no simulated group has entries in.
func describeNone(name string) queryAction {
	return func(w *World, in *node) ([]*node, *fault) { return w.paged(name, nil, in, 50, 100) }
}
