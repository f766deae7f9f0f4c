package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/sim"
)

// This file checks that settings and scaling outlive a release, on whichever group does.

func (c *checker) rememberSettings() {
	if c.before == nil {
		c.before, c.rulesBefore = map[*sim.Group]map[string]string{}, c.ruleWeights()
		c.templatesBefore, c.ownerActed, c.resized = slices.Clone(c.world.Templates), false, nil
		c.emptyBefore, c.followsRollback = nil, c.rollingBack
		for _, g := range c.world.Groups {
			if c.before[g] = c.settings(g); g.Desired == 0 {
				c.emptyBefore = append(c.emptyBefore, g)
			}
		}
	}
}

// settings leaves out the protection that instances have set for their jobs.
func (c *checker) settings(g *sim.Group) map[string]string {
	settings := c.world.Settings(g)
	if !slices.ContainsFunc(g.Instances, func(i *sim.Instance) bool { return i.Protected && !c.world.HasJob(i) }) {
		delete(settings, "protected instances")
	}
	return settings
}

// replaced holds the settings of the group that the latest good release replaced, and those that it gave its own.
type replaced struct {
	was, became map[string]string
	// comparable is false if more than the release had a hand in the difference.
	comparable bool
}

// restore turns the live group's settings into what a rollback of its release must leave. It returns their names.
func (r *replaced) restore(settings map[string]string) (names []string) {
	for _, name := range []string{"VPCZoneIdentifier", "min", "max"} {
		if r != nil && r.was != nil && r.was[name] != r.became[name] {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if r.comparable && settings[name] == r.became[name] {
			settings[name] = r.was[name]
		} else {
			delete(settings, name)
		}
	}
	return names
}

// expectScheduled changes what the group that stays must be like, since a run
// inside a release must not be lost.
func (c *checker) expectScheduled(h sim.Happening) {
	c.scheduleRan = c.scheduleRan || c.owns(h.Group)
	for g, settings := range c.before {
		if !c.owns(g) || !c.owns(h.Group) {
			continue
		}
		for name, size := range map[string]*int{"min": h.Action.Min, "max": h.Action.Max} {
			if size != nil {
				settings[name] = fmt.Sprint(*size)
			}
		}
		if h.Action.Recurrence == "" {
			delete(settings, "schedule "+h.Action.Name)
		}
	}
}

func (c *checker) checkScalingOut() {
	for g, settings := range c.before {
		for _, process := range []string{"Launch", "AlarmNotification", "ScheduledActions"} {
			_, wasSuspended := settings["suspended "+process]
			if len(g.TargetGroups()) > 0 && slices.Contains(g.Suspended, process) && !wasSuspended && !g.GaveUp {
				c.broken(1, "%s was suspended in %s while it served", process, g.Name)
			}
		}
	}
}

// checkCopied judges green when blue first gives something up.
func (c *checker) checkCopied(blue *sim.Group) {
	if _, isBlue := c.before[blue]; !isBlue || c.stuck || c.writeMayBeLate() || blue.Healthy(blue.TargetGroups()) == 0 {
		return
	}
	has := c.settings(c.green)
	for name, value := range c.settings(blue) {
		kind, _, _ := strings.Cut(name, " ")
		if kind == "warm" && strings.Contains(value, "PendingDelete") {
			value = c.before[blue][name] // a worker's pool goes just before its instances do
		}
		if slices.Contains([]string{"hook", "policy", "topic", "schedule", "metrics", "warm", "tag"}, kind) &&
			has[name] != value && !c.mayRetag(name) {
			c.broken(1, "%s was given up before %s had its %s", blue.Name, c.green.Name, name)
		}
	}
}

func fellBack(g *sim.Group) bool {
	return g.Tags["cutover:added-subnets"].Value+g.Tags["cutover:added-types"].Value != ""
}

// differ has a line for each setting that is not the same.
func differ(want, got map[string]string, anyPlacement, anyTargetGroup bool) string {
	var lines strings.Builder
	all := maps.Clone(got)
	maps.Copy(all, want)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		_, wanted := want[name]
		_, present := got[name]
		if anyTargetGroup && strings.HasPrefix(name, "in ") {
			continue
		}
		if (wanted != present || want[name] != got[name]) &&
			(!anyPlacement || name != "VPCZoneIdentifier" && name != "MixedInstancesPolicy") {
			fmt.Fprintf(&lines, "\n  %s: %q (%t), not %q (%t)", name, got[name], present, want[name], wanted)
		}
	}
	return lines.String()
}
