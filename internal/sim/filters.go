package sim

import (
	"slices"
	"strings"
)

// filters gives, for each filter that a call has, the path in a description of what it is compared with.
// A description with a tagSet also has tag:KEY, tag-key and tag-value.
type filters map[string]string

// tagged adds those three.
func (f filters) tagged() filters {
	f["tag:KEY"], f["tag-key"], f["tag-value"] = "tagSet/*/value", "tagSet/*/key", "tagSet/*/value"
	return f
}

// keep returns the descriptions that pass every filter of an EC2 call.
// A filter that is not simulated is refused, since to ignore it would give a wrong answer.
func (f filters) keep(described []*node, in *node) ([]*node, *fault) {
	return f.keepBy(described, in.get("Filter"), "Value")
}

// keepBy is keep for Auto Scaling too, which has other names for the lists.
func (f filters) keepBy(described []*node, asked *node, valuesName string) ([]*node, *fault) {
	for _, filter := range asked.items() {
		valuesOf, known := f.reader(filter.str("Name"))
		if !known {
			return nil, unknownFilter(filter.str("Name"), sortedKeys(f))
		}
		matches := anyOf(filter.strs(valuesName))
		described = slices.DeleteFunc(slices.Clone(described), func(description *node) bool {
			return !slices.ContainsFunc(valuesOf(description), matches)
		})
	}
	return described, nil
}

func unknownFilter(name string, known []string) *fault {
	return refuse("InvalidParameterValue", "The simulator does not have the filter '%s' for this call. It has: %s.",
		name, strings.Join(known, ", "))
}

func (f filters) reader(name string) (valuesOf func(*node) []string, known bool) {
	if key, byTag := strings.CutPrefix(name, "tag:"); byTag {
		return func(description *node) []string {
			return find(description.get("tagSet").items(), func(tag *node) bool { return tag.str("key") == key }).
				textsAt("value")
		}, f["tag:KEY"] != ""
	}
	path := strings.Split(f[name], "/")
	return func(description *node) []string { return description.textsAt(path...) }, f[name] != ""
}

// textsAt follows a path, in which * is every item of a list.
func (n *node) textsAt(path ...string) []string {
	if n == nil {
		return nil
	}
	if len(path) == 0 {
		return []string{n.text}
	}
	var texts []string
	for _, child := range n.children {
		if path[0] == "*" || path[0] == child.name {
			texts = append(texts, child.textsAt(path[1:]...)...)
		}
	}
	return texts
}

// anyOf matches a filter's values, which may have wildcards.
func anyOf(values []string) func(string) bool {
	var patterns []func(string) bool
	for _, value := range values {
		if strings.ContainsAny(value, `*?\`) {
			patterns = append(patterns, wildcards(value).MatchString)
		}
	}
	return func(text string) bool {
		return slices.Contains(values, text) ||
			slices.ContainsFunc(patterns, func(matches func(string) bool) bool { return matches(text) })
	}
}

// on gives the filters to an EC2 call whose reply begins with its list.
func (f filters) on(describe queryAction) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		reply, failed := describe(w, in)
		if failed == nil {
			reply[0].children, failed = f.keep(reply[0].children, in)
		}
		return reply, failed
	}
}

// only returns the descriptions whose field is one of the values, or all if there are none.
func only(described []*node, field string, values []string) []*node {
	return slices.DeleteFunc(slices.Clone(described), func(description *node) bool {
		return len(values) > 0 && !slices.Contains(values, description.str(field))
	})
}

// filteredPage is the usual reply of EC2: a page of the descriptions that pass, and a token.
func (w *World) filteredPage(name string, described []*node, f filters, in *node, most int) ([]*node, *fault) {
	found, failed := f.keep(described, in)
	if failed != nil {
		return nil, failed
	}
	found, next, failed := w.page(found, in, "MaxResults", most, most)
	return []*node{branch(name, found...), when(next != nil, leaf("nextToken", next.str()))}, failed
}
