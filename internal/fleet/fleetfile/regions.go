package fleetfile

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/text/nearest"
)

// A service's region may be a list. Values holds it as one text, since it stands for --region. That text
// is no region's name, so a command that works in one region cannot take a part of it for the whole.
const betweenRegions = ", "

// Regions returns those that a value of region names, in order.
func Regions(value string) []string { return strings.Split(value, betweenRegions) }

// IsRegion reports whether the text has the shape of a region's name.
func IsRegion(text string) bool { return aRegion.MatchString(text) }

// directions are the words before the number in the names of AWS's regions.
var directions = []string{
	"central", "east", "north", "northeast", "northwest", "south", "southeast", "southwest", "west",
}

var direction = regexp.MustCompile(`([a-z]+)-[0-9]+$`)

// regions reads a service's region: one, or a list.
func (r *reader) regions(values Values, key, n *yaml.Node) {
	list := resolved(n)
	isList := list.Kind == yaml.SequenceNode || strings.Contains(list.Value, ",")
	flag, faults := ofServices()["region"], len(r.faults)
	if r.set(values, key, n, flag); len(r.faults) > faults {
		return
	}
	regions := Get[[]string](values, "region")
	values["region"] = reflect.ValueOf(strings.Join(regions, betweenRegions))
	switch {
	case !isList:
	case len(regions) == 0:
		r.fault(n, "region is an empty list: name a region, or take it out")
	case len(regions) > fleet.MostRegions:
		r.fault(n, "region has %d entries, and may have %d: name each region once", len(regions), fleet.MostRegions)
	default:
		r.checkRegions(list, regions)
	}
}

func (r *reader) checkRegions(list *yaml.Node, regions []string) {
	for i, region := range regions {
		at := list
		if len(list.Content) == len(regions) {
			at = list.Content[i]
		}
		switch word := direction.FindStringSubmatch(region); {
		case word == nil:
			r.fault(at, "region has an empty entry: name a region, or take it out")
		case slices.Contains(regions[:i], region):
			r.fault(at, "region has %s twice: keep one", region)
		case !slices.Contains(directions, word[1]):
			r.fault(at, "region has %s, and no AWS region has %s in its name: correct it.%s",
				quoted(region), quoted(word[1]), nearest.Hint(word[1], directions))
		}
	}
}
