package sim

import (
	"maps"
	"slices"
	"strings"
)

// This file has the ways to find Auto Scaling groups by their tags.

// checkGroupFilters also holds a filter to AWS's five values.
func checkGroupFilters(asked *node) *fault {
	for _, filter := range asked.items() {
		name := filter.str("Name")
		if name != "tag-key" && name != "tag-value" && !strings.HasPrefix(name, "tag:") {
			return invalid("Filter type %s is not correct. Allowed Filter types are: tag-key tag-value tag:<key>", name)
		}
		if len(filter.strs("Values")) > 5 {
			return invalid("The number of values specified for the filter type exceeds the maximum of 5")
		}
	}
	return nil
}

// passes applies DescribeAutoScalingGroups' filters, which take no wildcards.
func passes(asked *node, tags map[string]string) bool {
	for _, filter := range asked.items() {
		has := func(value string) bool { return hasTag(tags, filter.str("Name"), value) }
		if !slices.ContainsFunc(filter.strs("Values"), has) {
			return false
		}
	}
	return true
}

func hasTag(tags map[string]string, filter, wanted string) bool {
	if key, byValue := strings.CutPrefix(filter, "tag:"); byValue {
		value, has := tags[key]
		return has && value == wanted
	}
	if filter == "tag-value" {
		return slices.Contains(slices.Collect(maps.Values(tags)), wanted)
	}
	_, has := tags[wanted]
	return has
}

func (g *Group) describeTags() *node {
	return list("Tags", sortedKeys(g.Tags), func(key string) *node {
		return member(leaf("ResourceId", g.Name), leaf("ResourceType", "auto-scaling-group"),
			leaf("Key", key), leaf("Value", g.Tags[key].Value), leaf("PropagateAtLaunch", g.Tags[key].Propagate))
	})
}

var groupTagFilters = filters{
	"auto-scaling-group": "ResourceId", "key": "Key", "value": "Value", "propagate-at-launch": "PropagateAtLaunch",
}

func describeGroupTags(w *World, in *node) ([]*node, *fault) {
	var all []*node
	for _, g := range w.Groups {
		all = append(all, g.describeTags().children...)
	}
	found, failed := groupTagFilters.keepBy(all, in.get("Filters"), "Values")
	if failed != nil {
		return nil, failed
	}
	return w.paged("Tags", found, in, 50, 100)
}
