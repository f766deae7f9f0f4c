package story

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
		c.before, c.rulesBefore = map[*sim.Group]map[string]string{}, c.describeRules()
		for _, g := range c.world.Groups {
			c.before[g] = c.world.Settings(g)
		}
	}
}

// expectScheduled changes what the group that stays must be like, since a run
// inside a release must not be lost.
func (c *checker) expectScheduled(h sim.Happening) {
	for g, settings := range c.before {
		if !c.ours(g) || !c.ours(h.Group) {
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
	if _, isBlue := c.before[blue]; !isBlue || c.stuck || c.lateWrite || blue.Healthy(blue.TargetGroups()) == 0 {
		return
	}
	has := c.world.Settings(c.green)
	for name, value := range c.world.Settings(blue) {
		kind, _, _ := strings.Cut(name, " ")
		if kind == "warm" && strings.Contains(value, "PendingDelete") {
			value = c.before[blue][name] // a worker's pool goes just before its instances do
		}
		if slices.Contains([]string{"hook", "policy", "topic", "schedule", "metrics", "warm", "tag"}, kind) && has[name] != value {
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
		if (wanted != present || want[name] != got[name]) && (!anyPlacement || name != "VPCZoneIdentifier" && name != "MixedInstancesPolicy") {
			fmt.Fprintf(&lines, "\n  %s: %q (%t), not %q (%t)", name, got[name], present, want[name], wanted)
		}
	}
	return lines.String()
}
