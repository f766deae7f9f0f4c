package plan

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/settings"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// This file decides the tags of a new group, and checks that --tag can reach the instances.

type groupTags map[string]state.TagValue

func tagsOf(g *cloud.Group) groupTags {
	all := groupTags{}
	if g != nil {
		for _, tag := range g.Tags {
			all[tag.Key] = state.TagValue{Value: tag.Value, Propagate: tag.Propagate}
		}
	}
	return all
}

func (t groupTags) get(key string) *state.TagValue {
	if value, has := t[key]; has {
		return &value
	}
	return nil
}

// undo takes back each tag that a release changed, unless someone has changed it since.
func (t groupTags) undo(retags []state.Retag) {
	for _, r := range retags {
		switch {
		case !sameTag(t.get(r.Key), r.Green):
		case r.Blue == nil:
			delete(t, r.Key)
		default:
			t[r.Key] = *r.Blue
		}
	}
}

func sameTag(a, b *state.TagValue) bool { return a == b || a != nil && b != nil && *a == *b }

func retagsBetween(blue, green groupTags) (retags []state.Retag) {
	for _, key := range sets.Union(slices.Collect(maps.Keys(blue)), slices.Collect(maps.Keys(green))) {
		if r := (state.Retag{Key: key, Blue: blue.get(key), Green: green.get(key)}); !sameTag(r.Blue, r.Green) {
			retags = append(retags, r)
		}
	}
	return retags
}

func reversed(retags []state.Retag) (back []state.Retag) {
	for _, r := range retags {
		back = append(back, state.Retag{Key: r.Key, Blue: r.Green, Green: r.Blue})
	}
	return back
}

// tagsFor is the group's tags, without what the releases since have done to them.
func (w *wayBack) tagsFor(g *cloud.Group) groupTags {
	tags := tagsOf(g)
	for _, st := range w.since {
		tags.undo(st.Retags)
	}
	return tags
}

// retags reports whether the group has a tag that going back would change.
func (w *wayBack) retags(g *cloud.Group) bool { return !maps.Equal(w.tagsFor(g), tagsOf(g)) }

// chooseGroupTags is for a green that is a group of its own.
func (p *planner) chooseGroupTags() {
	green := tagsOf(p.Blue)
	if p.back != nil {
		green = p.back.tagsFor(p.Blue)
	}
	for key, value := range p.Spec.TagValues() {
		green[key] = state.TagValue{Value: value, Propagate: true}
	}
	p.State.Retags = retagsBetween(tagsOf(p.Blue), green)
	if len(p.State.Retags) > orchestrator.MostTags {
		p.Refuse("%d tags would have to change, and a release can change %d: deploy that version with --ami and --tag",
			len(p.State.Retags), orchestrator.MostTags)
	}
	p.checkRoomForTags()
	p.checkTagsInMetadata()
}

func (p *planner) checkRoomForTags() {
	ours := 2 + min(len(p.Spec.FallbackSubnets), 1) + min(len(p.Spec.FallbackTypes), 1)
	others := len(settings.GreenTags(p.Blue, p.State.Retags, "", "")) - 2
	switch room := cloud.TagsPerGroup - ours; {
	case others <= room:
	case len(p.Spec.Tags) > 0:
		p.Refuse("with --tag, green would have %d tags, and a group has room for %d beside cutover's: give fewer",
			others, room)
	default:
		p.Refuse("group %s has no room for the %d tags that cutover needs: leave it %d tags at most",
			p.Plan.Blue, ours, room)
	}
}

// checkInstanceTags is for a release in place, whose tags are in the template and not on the owner's group.
func (p *planner) checkInstanceTags() {
	if len(p.Spec.Tags) == 0 {
		return
	}
	asked, onInstances := p.Spec.TagValues(), merged(p.Green().InstanceTags, nil)
	for _, tag := range p.Blue.Tags {
		if value, isAsked := asked[tag.Key]; isAsked && tag.Propagate && tag.Value != value {
			p.Refuse("%s gives its instances the tag %s=%s, which wins over --tag, and a release in place leaves the "+
				"group's tags to its owner: change it on the group, or use another key", p.Blue.Name, tag.Key, tag.Value)
		}
		if tag.Propagate && !strings.HasPrefix(tag.Key, "aws:") {
			onInstances[tag.Key] = tag.Value
		}
	}
	if len(onInstances) > cloud.TagsPerInstance {
		p.Refuse("with --tag, an instance of %s would have %d tags, and may have %d: give fewer",
			p.Blue.Name, len(onInstances), cloud.TagsPerInstance)
	}
	p.checkTagsInMetadata()
}

var metadataKey = regexp.MustCompile(`^[a-zA-Z0-9+=.,_:@-]+$`)

// checkTagsInMetadata refuses a key with which EC2 would fail every launch.
func (p *planner) checkTagsInMetadata() {
	for _, key := range slices.Sorted(maps.Keys(p.Spec.TagValues())) {
		allowed := metadataKey.MatchString(key) && !slices.Contains([]string{".", "..", "_index"}, key)
		if p.Source.TagsInMetadata && !allowed {
			p.Refuse("%s puts tags in the instance metadata, where EC2 does not allow the key %q: "+
				"give --tag a key of letters, digits and + - . , _ : @", p.describeSource(), key)
		}
	}
}

// describeTag is "" for a tag that is absent.
func describeTag(tag *state.TagValue) string {
	switch {
	case tag == nil:
		return ""
	case !tag.Propagate:
		return strconv.Quote(tag.Value) + ", on the group alone"
	default:
		return strconv.Quote(tag.Value)
	}
}
