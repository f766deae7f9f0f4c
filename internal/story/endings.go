package story

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file checks that what a command says of its ending is true of the account.

func (c *checker) commandBegan(line commandLine) {
	switch v := line.(type) {
	case *runDeploy:
		c.service, c.handedOver, c.keeping, c.recalling = v.Service, append(c.handedOver, v.From), v.KeepOld > 0, false
	case *runRollback:
		if c.before == nil {
			c.keeping = false
		}
		if kept := c.kept; c.before == nil && kept != nil && kept.Max > 0 && slices.Contains(c.world.Groups, kept) {
			c.green, c.needed, c.proven, c.recalling = kept, nil, 0, true
		}
	case *runSweep, *runPromote, *runFollow:
		return
	case *runPlan:
		c.planned = v.Deploy
		return
	case *runApply:
		c.service, c.handedOver = c.planned.Service, append(c.handedOver, c.planned.From)
	case *runDestroy:
		c.service = v.Service
	}
	c.rememberSettings()
	if _, isDestroy := line.(*runDestroy); isDestroy {
		c.destroying = true
	}
}

func (c *checker) commandEnded(line commandLine, release *cutover.Release, exit int) {
	_, isDeploy := line.(*runDeploy)
	_, isDestroy := line.(*runDestroy)
	_, isAbort := line.(*runAbort)
	if isDestroy && (exit == command.Busy || exit == command.Refused) {
		c.destroying = false
	}
	_, isPlan := line.(*runPlan)
	_, isSweep := line.(*runSweep)
	_, isRollback := line.(*runRollback)
	isAbort = isAbort || isRollback && release != nil && release.State == orchestrator.StateRolledBack
	switch {
	case isPlan, exit == command.Done && release.Unfinished():
		return
	case isSweep, isRollback && release == nil:
		if c.before != nil && exit == command.Done && !c.stuck && !c.lostRecord {
			c.checkEitherEnding()
			c.before = nil
		}
		return
	case exit == command.Refused && c.green == nil:
		c.before = nil // the story may change the group before its next command
		return
	case exit == command.NeedsPerson:
		c.stuck = true
		if release != nil && release.State == orchestrator.StateNeedsPerson && (release.Trouble == "" || len(release.Advice) == 0) {
			c.broken(3, "a person is needed, and is not told why and what to do")
		}
		return
	case exit == command.RolledBack, exit == command.Done && isAbort:
		c.checkRolledBack()
	case exit != command.Done:
		return
	case isDestroy || release != nil && release.Plan.Kind == orchestrator.KindDestroy:
		c.checkNothingBut(nil)
	case isDeploy:
		c.checkLive(line.(*runDeploy).Deploy, release)
	case release == nil:
		c.checkLive(c.planned, nil)
	default:
		spec := release.Spec
		c.checkLive(command.Deploy{Settings: command.Settings{AMI: spec.AMI, LaunchTemplate: spec.LaunchTemplate}}, release)
	}
	c.before, c.stuck, c.lostRecord = nil, false, false
	if isDeploy {
		c.destroying = false
	}
}

func (c *checker) ourGroups() []*sim.Group {
	return slices.DeleteFunc(slices.Clone(c.world.Groups), func(g *sim.Group) bool { return !c.ours(g) || slices.Contains(c.vandalized, g) })
}

func (c *checker) checkLive(asked command.Deploy, release *cutover.Release) {
	groups := c.ourGroups()
	if len(groups) == 0 {
		c.broken(8, "exit 0, and the service has no group")
		return
	}
	live, wasKept := groups[len(groups)-1], c.kept
	if release != nil && c.world.Group(release.Plan.Green) != nil {
		live = c.world.Group(release.Plan.Green)
	}
	if release == nil && c.keeping && len(groups) > 1 {
		c.kept = groups[len(groups)-2] // the release that kept it ended as its process was killed
	}
	if release != nil && release.Plan.Kind != orchestrator.KindRetire && (c.keeping || c.kept == live) {
		c.kept = c.world.Group(release.Plan.Blue)
	}
	c.checkRoutedTo(live)
	if live.Desired > 0 && live.Healthy(live.TargetGroups()) == 0 {
		c.broken(8, "exit 0, and %s has no healthy instance", live.Name)
	}
	image := cmp.Or(asked.AMI, c.world.ImageOfVersion(asked.LaunchTemplate), c.world.LaunchesImage(live))
	if c.world.LaunchesImage(live) != image || slices.ContainsFunc(live.Instances, func(i *sim.Instance) bool { return i.Image != image }) {
		c.broken(8, "exit 0, and %s does not run %s", live.Name, image)
	}
	c.checkNothingBut(live)
	if release == nil || c.recalling || c.ownerActed || c.lostRecord || release.Spec.Capacity != nil || len(release.Spec.TargetGroups)+len(release.Spec.Subnets) > 0 {
		return
	}
	for blue, settings := range c.before {
		if blue.Name != release.Plan.Blue || blue == wasKept { // a kept group's minimum was held
			continue
		}
		if differences := differ(settings, c.world.Settings(live), fellBack(blue) || fellBack(live), len(release.Spec.Shift) > 0); differences != "" {
			c.broken(3, "%s has other settings than %s had:%s", live.Name, blue.Name, differences)
		}
	}
}

func (c *checker) checkRolledBack() {
	if c.before == nil {
		return // another process has just reported the same ending
	}
	var blue *sim.Group
	for _, g := range c.ourGroups() {
		settings, existed := c.before[g]
		if differences := differ(settings, c.world.Settings(g), false, false); existed && g != c.kept && differences != "" {
			c.broken(3, "%s was not put back as it was:%s", g.Name, differences)
		}
		if blue == nil && g != c.kept && (existed || c.ownerActed) {
			blue = g
		}
	}
	if blue != nil && blue.Desired > 0 && blue.Healthy(blue.TargetGroups()) == 0 && !slices.ContainsFunc(blue.Instances, func(i *sim.Instance) bool { return i.Broken }) {
		c.broken(3, "rolled back, and %s does not serve", blue.Name)
	}
	if blue != nil && blue.Tags[handedOverTag].Value != "" && c.kept == nil {
		c.broken(3, "rolled back, and %s is still tagged as handed over", blue.Name)
	}
	if !c.stuck && !c.lostRecord {
		c.checkNothingBut(blue)
		c.checkRulesPutBack()
	}
}

// checkEitherEnding is for a command that does not say which it reached.
func (c *checker) checkEitherEnding() {
	groups := slices.DeleteFunc(c.ourGroups(), func(g *sim.Group) bool { return g == c.kept && !c.recalling })
	if len(groups) > 0 {
		c.checkRoutedTo(groups[len(groups)-1])
	}
	if !c.keeping && len(groups) > 1 {
		c.broken(3, "%d groups are left", len(groups))
	}
}

func (c *checker) checkNothingBut(live *sim.Group) {
	var stay []*sim.Group
	if live != nil {
		stay = append(stay, live)
	}
	// A kept group goes at the end of a good release that keeps none, or else by a sweep.
	if c.kept != nil && live != nil && (c.keeping || live != c.green) {
		stay = append(stay, c.kept)
	}
	for _, g := range c.ourGroups() {
		if _, tagged := g.Tags[serviceTag]; !slices.Contains(stay, g) && (tagged || c.wasTakenOver(g)) {
			if c.keeping && len(g.TargetGroups()) == 0 {
				stay = append(stay, g) // the one that was kept before is on its way out
				continue
			}
			c.broken(3, "group %s was left behind", g.Name)
		}
	}
	c.checkNoTestRule(live == nil)
	if c.keeping {
		return // a sweep deletes what was made for an earlier kept group
	}
	for _, alarm := range c.world.Alarms {
		if strings.HasPrefix(alarm.Name, "cutover/"+c.service+"-v") && !slices.ContainsFunc(stay, func(g *sim.Group) bool { return strings.HasPrefix(alarm.Name, "cutover/"+g.Name+"/") }) {
			c.broken(3, "alarm %s was left behind", alarm.Name)
		}
	}
	for _, template := range c.world.Templates {
		if template.Tags[serviceTag] == c.service && !slices.ContainsFunc(stay, func(g *sim.Group) bool { return g.Template == template }) {
			c.broken(3, "launch template %s was left behind", template.Name)
		}
	}
}

// wasTakenOver tells the group of the latest --from from earlier, mistaken ones.
func (c *checker) wasTakenOver(g *sim.Group) bool {
	named := slices.DeleteFunc(slices.Clone(c.handedOver), func(name string) bool { return name == "" })
	return len(named) > 0 && named[len(named)-1] == g.Name
}

// storyEnded catches what a late write made after its release had ended.
func (c *checker) storyEnded() {
	if groups := c.ourGroups(); c.before == nil && len(groups) > 1 && c.lateWrite && c.kept == nil {
		c.broken(3, "%d groups are left at the end", len(groups))
	}
}
