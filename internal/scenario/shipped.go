package scenario

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
)

// This file works out, apart from the product, what a deploy's flags ask to ship.

// resolved has an id in the place of a selector, which means what it does when the command is given.
func (c *checker) resolved(asked command.Deploy) command.Deploy {
	kind, pattern, _ := strings.Cut(asked.AMI, ":")
	if kind == "resolve" {
		asked.AMI = c.world.Parameters[strings.TrimPrefix(pattern, "ssm:")]
	}
	if kind != "name" && kind != "tag" {
		return asked
	}
	var newest *sim.Image
	for _, id := range slices.Sorted(maps.Keys(c.world.Images)) {
		image := c.world.Images[id]
		isNewer := newest == nil ||
			cmp.Or(image.Created.Compare(newest.Created), cmp.Compare(image.Name, newest.Name)) > 0
		if isNewer && selects(kind, pattern, image) && c.mayShip(image, asked) {
			newest, asked.AMI = image, id
		}
	}
	return asked
}

func selects(kind, pattern string, image *sim.Image) bool {
	text, has := image.Name, true
	if kind == "tag" {
		var key string
		key, pattern, _ = strings.Cut(pattern, "=")
		text, has = image.Tags[key]
	}
	matches, _ := path.Match(pattern, text)
	return has && matches
}

// mayShip takes a service for x86_64, unless --instance-type says otherwise.
func (c *checker) mayShip(image *sim.Image, asked command.Deploy) bool {
	owner := cmp.Or(image.OwnerAlias, image.Owner, "self")
	trusted := slices.Contains(asked.AMIOwner, owner) || len(asked.AMIOwner) == 0 && owner == "self"
	fits := image.Architecture == cmp.Or(c.world.Types[asked.InstanceType].Architecture, "x86_64")
	return trusted && fits && image.State == "available" && !image.Deleted && image.Deprecated.IsZero()
}

func tagsAsked(asked command.Deploy) map[string]string {
	tags := map[string]string{}
	for _, tag := range asked.Tag {
		key, value, _ := strings.Cut(tag, "=")
		tags[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return tags
}

// isAsAsked reports whether an instance has the type and the tags that the flags name.
func isAsAsked(instance *sim.Instance, asked command.Deploy) bool {
	has := instance.AllTags()
	for key, value := range tagsAsked(asked) {
		if got, present := has[key]; !present || got != value {
			return false
		}
	}
	return asked.InstanceType == "" || instance.Type() == asked.InstanceType
}

func (c *checker) checkAsAsked(g *sim.Group, asked command.Deploy) {
	for _, instance := range g.Instances {
		if counts(instance) && !fellBack(g) && !isAsAsked(instance, asked) {
			c.broken(8, "%s is called live, and its %s lacks the type or a tag that was asked for", g.Name, instance.ID)
			return
		}
	}
}

// noteRetagged remembers the settings that green may have otherwise than blue.
func (c *checker) noteRetagged(asked command.Deploy) {
	for key := range tagsAsked(asked) {
		c.retagged = append(c.retagged, "tag "+key)
	}
}

// mayRetag is true of a tag that the latest deploy names and, in a rollback, of one that any has.
func (c *checker) mayRetag(setting string) bool {
	_, isAsked := tagsAsked(c.asked)[strings.TrimPrefix(setting, "tag ")]
	return slices.Contains(c.retagged, setting) && (isAsked || c.asked.Service == "")
}
