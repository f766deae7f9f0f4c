package sim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var groupNameInRequest = regexp.MustCompile(`^[\t\n\r -\x{10FFFF}]{1,255}$`)

func describeGroups(w *World, in *node) ([]*node, *fault) {
	names := in.strs("AutoScalingGroupNames")
	if len(names) > in.number("MaxRecords", 50) {
		return nil, invalid("The number of group names that may be passed in is limited to %d",
			in.number("MaxRecords", 50))
	}
	if slices.ContainsFunc(names, func(name string) bool { return !groupNameInRequest.MatchString(name) }) {
		return nil, invalid(
			"Value at 'autoScalingGroupNames' failed to satisfy constraint: Member must have 1 to 255 characters of XML",
		)
	}
	if failed := checkGroupFilters(in.get("Filters")); failed != nil {
		return nil, failed
	}
	if len(names) == 0 {
		for _, g := range w.Groups {
			tags := map[string]string{}
			for key, tag := range g.Tags {
				tags[key] = tag.Value
			}
			if passes(in.get("Filters"), tags) { // spares a large account the describing of them all
				names = append(names, g.Name)
			}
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
		if described != nil && passes(in.get("Filters"), tags) {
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
	var attached []*TargetGroup
	var arns, classics, zones, zoneIDs []string
	for _, a := range g.attachments {
		if a.removing && !w.Unverified.ListedWhileDetaching {
			continue
		}
		if attached = append(attached, a.targetGroup); a.targetGroup.Kind == classic {
			classics = append(classics, a.targetGroup.Name)
		} else {
			arns = append(arns, a.targetGroup.ARN)
		}
	}
	for _, subnet := range w.subnetsOf(g) {
		if !slices.Contains(zones, subnet.Zone) {
			zones, zoneIDs = append(zones, subnet.Zone), append(zoneIDs, "id-of-"+subnet.Zone)
		}
	}
	described := member(
		leaf("AutoScalingGroupName", g.Name),
		leaf("AutoScalingGroupARN", g.ARN),
		leaf("CreatedTime", w.onOwnClock(g.Created)),
		leaf("MinSize", g.Min),
		leaf("DesiredCapacity", g.Desired),
		leaf("MaxSize", g.Max),
		list("AvailabilityZones", zones, textMember),
		list("AvailabilityZoneIds", zoneIDs, textMember),
		list("TargetGroupARNs", arns, textMember),
		list("LoadBalancerNames", classics, textMember),
		list("TrafficSources", attached, func(tg *TargetGroup) *node { return member(tg.asSource()...) }),
		list("Instances", g.Instances, w.describeInstance),
		list("SuspendedProcesses", g.Suspended, func(name string) *node {
			reason := "User suspended at 2030-01-01T00:00:00Z"
			if g.GaveUp && name == "Launch" {
				reason = "Suspended after repeated failures to launch"
			}
			return member(leaf("ProcessName", name), leaf("SuspensionReason", reason))
		}),
		list("EnabledMetrics", g.Metrics, func(name string) *node {
			return member(leaf("Metric", name), leaf("Granularity", "1Minute"))
		}),
		g.describeTags(),
		g.warmPool.describe(),
		when(g.warmPool != nil, leaf("WarmPoolSize", len(g.Pool))),
		when(g.Deleting, leaf("Status", "Delete in progress")),
	)
	described.children = append(described.children, g.settings.children...)
	if mixed := g.settings.get("MixedInstancesPolicy"); mixed != nil {
		described.put(branch("MixedInstancesPolicy", mixed.get("InstancesDistribution"), branch("LaunchTemplate",
			describeTemplateRef("LaunchTemplateSpecification", g.Template, g.Version),
			mixed.get("LaunchTemplate", "Overrides"))))
	} else if g.LaunchConfiguration != "" {
		described.put(leaf("LaunchConfigurationName", g.LaunchConfiguration))
	} else {
		described.put(describeTemplateRef("LaunchTemplate", g.Template, g.Version))
	}
	return described
}

func describeTemplateRef(name string, t *Template, version string) *node {
	return branch(name, leaf("LaunchTemplateId", t.ID), leaf("LaunchTemplateName", t.Name),
		when(version != "", leaf("Version", version)))
}

func (w *World) describeInstance(i *Instance) *node {
	health, forgotten := "Healthy", i.template.deleted && w.Unverified.ForgetsDeletedTemplate
	if i.condemned {
		health = "Unhealthy"
	}
	source := describeTemplateRef("LaunchTemplate", i.template, strconv.Itoa(i.version))
	if name := i.template.configurationName(); name != "" {
		source, forgotten = leaf("LaunchConfigurationName", name), i.template.deleted
	}
	return member(leaf("InstanceId", i.ID), leaf("AvailabilityZone", i.subnet.Zone),
		leaf("InstanceType", i.instanceType), leaf("LifecycleState", i.Lifecycle), leaf("HealthStatus", health),
		leaf("ProtectedFromScaleIn", i.Protected), when(i.units != 1, leaf("WeightedCapacity", i.units)),
		when(!forgotten, source))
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
		return member(append(a.targetGroup.asSource(), leaf("State", state))...)
	})
}

// sourcesOfType takes "" for every type.
func (w *World) sourcesOfType(group, kind string) ([]*node, *fault) {
	sources := w.recall(sourcesKey+group, func() *node { return describeSources(w.Group(group)) })
	if sources == nil {
		return nil, noGroup(group)
	}
	return slices.DeleteFunc(slices.Clone(sources.children), func(source *node) bool {
		return kind != "" && source.str("Type") != kind
	}), nil
}

func describeTrafficSources(w *World, in *node) ([]*node, *fault) {
	sources, failed := w.sourcesOfType(in.str("AutoScalingGroupName"), in.str("TrafficSourceType"))
	if failed != nil {
		return nil, failed
	}
	return w.paged("TrafficSources", sources, in, 50, 50)
}

var (
	describeAttachedTargetGroups = describeAttached("elbv2", "LoadBalancerTargetGroups", "LoadBalancerTargetGroupARN")
	describeAttachedBalancers    = describeAttached("elb", "LoadBalancers", "LoadBalancerName")
)

func describeAttached(kind, result, identifier string) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		sources, failed := w.sourcesOfType(in.str("AutoScalingGroupName"), kind)
		if failed != nil {
			return nil, failed
		}
		return w.paged(result, list("", sources, func(source *node) *node {
			return member(leaf(identifier, source.str("Identifier")), source.get("State"))
		}).children, in, 100, 100)
	}
}

func describeLimits(w *World, _ *node) ([]*node, *fault) {
	return []*node{
		leaf("MaxNumberOfAutoScalingGroups", w.Quotas.Groups),
		leaf("NumberOfAutoScalingGroups", len(w.Groups)),
	}, nil
}

func (tg *TargetGroup) asSource() []*node {
	if tg.Kind == classic {
		return []*node{leaf("Identifier", tg.Name), leaf("Type", "elb")}
	}
	return []*node{leaf("Identifier", tg.ARN), leaf("Type", "elbv2")}
}
