package sim

import "strings"

func putTags(w *World, in *node) ([]*node, *fault) {
	in.put(leaf("AutoScalingGroupName", in.str("Tags", "1", "ResourceId")))
	return writes(func(_ *World, g *Group, in *node) (func(), *fault) {
		return func() { applyTags(g, in) }, checkTags(g, in)
	})(w, in)
}

func checkTags(g *Group, in *node) *fault {
	tags, total := in.get("Tags").items(), 0
	for key := range g.Tags {
		if !strings.HasPrefix(key, "aws:") {
			total++
		}
	}
	for _, tag := range tags {
		if _, has := g.Tags[tag.str("Key")]; !has {
			total++
		}
		if strings.HasPrefix(tag.str("Key"), "aws:") {
			return invalid("Tag keys starting with 'aws:' are reserved for internal use")
		}
		if id := tag.str("ResourceId"); id != "" && id != g.Name {
			return invalid("The ResourceId of a tag must be the name of the group, not %s", id)
		}
	}
	if len(tags) > 25 || total > 50 {
		return refuse("LimitExceeded", "A call takes 25 tags, and a group 50.")
	}
	return nil
}

func applyTags(g *Group, in *node) {
	for _, tag := range in.get("Tags").items() {
		g.Tags[tag.str("Key")] = Tag{Value: tag.str("Value"), Propagate: tag.str("PropagateAtLaunch") == "true"}
	}
}

func deleteTags(w *World, in *node) ([]*node, *fault) {
	in.put(leaf("AutoScalingGroupName", in.str("Tags", "1", "ResourceId")))
	return writes(func(_ *World, g *Group, in *node) (func(), *fault) {
		return func() {
			for _, tag := range in.get("Tags").items() {
				delete(g.Tags, tag.str("Key"))
			}
		}, nil
	})(w, in)
}
