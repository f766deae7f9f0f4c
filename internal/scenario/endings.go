package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file checks that what a command says of its ending is true of the account.

func (v onService) serviceName() string { return v.Service }

// serviceOf is empty for a command that names none.
func (c *checker) serviceOf(line commandLine) string {
	switch v := line.(type) {
	case *runDeploy:
		return v.Service
	case *runApply:
		return c.planned.Service
	case interface{ serviceName() string }:
		return v.serviceName()
	}
	return ""
}

func (c *checker) commandBegan(line commandLine) {
	c.commandBeganAt = c.world.Now()
	if service := c.serviceOf(line); service != "" {
		c.turnTo(service)
		c.commands[c.lastProcess()] = c.serviceState
		c.answers[c.lastProcess()] = releaseAnswered(line)
	}
	c.noteGoingLive()
	switch v := line.(type) {
	case *runDeploy:
		c.asked, c.recall = c.resolved(v.Deploy), nil
		c.noteRetagged(v.Deploy)
		c.handOver(v.From)
	case *runApply:
		c.asked, c.recall = c.planned, nil
		c.handOver(c.planned.From)
	case *runRollback:
		if c.asked = (command.Deploy{}); !c.recalling || c.over || c.before == nil {
			c.recall, c.recallAfter = c.keptByLatest(), c.releaseID
		}
		if v.To != 0 && c.recall != nil && c.world.LaunchesImage(c.recall) != c.ran[v.To] {
			c.recall = nil
		}
	case *runPlan:
		c.planned = c.resolved(v.Deploy)
		c.noteRetagged(v.Deploy)
		c.planned.AMI = cmp.Or(c.planned.AMI, c.world.ImageOfVersion(v.LaunchTemplate)) // a plan fixes the version
		return
	case *runSweep, *runPromote, *runFollow:
		return
	case *runDestroy:
		c.destroying, c.recall = true, nil
	}
	c.wasBetween, c.releaseBefore = c.before == nil, c.releaseID
	c.rememberSettings()
}

// keptByLatest is the group that a rollback would go back to, or nil.
func (c *checker) keptByLatest() *sim.Group {
	if c.greenExists() && !c.over && c.keeping() {
		return c.blue // if its release turns out to be past the point of no return
	}
	if last := len(c.kept) - 1; last >= 0 && c.kept[last].Max > 0 && slices.Contains(c.world.Groups, c.kept[last]) {
		return c.kept[last]
	}
	return nil
}

func (c *checker) commandEnded(line commandLine, release *cutover.Release, exit int) {
	if _, isSweep := line.(*runSweep); isSweep {
		c.inEachService(func() { c.judgeEnding(line, release, exit) })
		return
	}
	if service := c.serviceOf(line); service != "" {
		c.turnTo(service)
	}
	c.judgeEnding(line, release, exit)
	if rollback, is := line.(*runRollback); is && exit == command.Done {
		c.checkWentBackTo(rollback.To)
	}
}

func (c *checker) judgeEnding(line commandLine, release *cutover.Release, exit int) {
	c.noteGoingLive()
	_, isDeploy := line.(*runDeploy)
	_, isDestroy := line.(*runDestroy)
	_, isAbort := line.(*runAbort)
	if isDestroy && (exit == command.Busy || exit == command.Refused) {
		c.destroying = false
	}
	_, isPlan := line.(*runPlan)
	_, isSweep := line.(*runSweep)
	_, isRollback := line.(*runRollback)
	if exit == command.Done && (isSweep || isDestroy) && !c.world.Now().Before(c.lease.Expires) {
		c.checkNoneKeptPast(c.commandBeganAt, isDestroy)
	}
	isAbort = isAbort || isRollback && release != nil && release.State == orchestrator.StateRolledBack
	switch {
	case isPlan, exit == command.Done && release.Unfinished():
		return
	case c.reportsOnlyThePast(line, release):
		return
	case isSweep, isRollback && release == nil:
		if c.before != nil && exit == command.Done && !c.stuck && !c.lostRecord {
			c.checkEitherEnding()
			c.before = nil
		}
		if exit == command.Refused && c.foundNothingToDo() {
			c.before = nil
		}
		if isRollback && exit == command.Done && c.live != nil {
			c.checkServes(c.live)
		}
		return
	case exit == command.Refused && (c.foundNothingToDo() || release == nil && c.greenGroup() == nil):
		c.before = nil // the scenario may change the group before its next command
		if deploy, named := line.(*runDeploy); named && len(c.handedOver) > 0 &&
			c.handedOver[len(c.handedOver)-1] == deploy.From {
			c.handedOver = c.handedOver[:len(c.handedOver)-1]
		}
		return
	case exit == command.NeedsPerson:
		c.stuck = true
		if release != nil && release.State == orchestrator.StateNeedsPerson &&
			(release.Trouble == "" || len(release.Advice) == 0) {
			c.broken(3, "a person is needed, and is not told why and what to do")
		}
		return
	case exit == command.RolledBack, exit == command.Done && isAbort:
		c.checkVerdict(release)
		c.checkRolledBack()
	case exit != command.Done:
		return
	case isDestroy || release != nil && release.Plan.Kind == orchestrator.KindDestroy:
		if c.roll == nil {
			c.checkNothingBut(nil)
		}
		c.live, c.earlier, c.kept = nil, nil, nil
	case isDeploy:
		c.checkLive(c.resolved(line.(*runDeploy).Deploy), release)
		if release != nil && release.ID == c.greenRelease {
			c.checkGatesOf(line.(*runDeploy).Deploy)
		}
	case release == nil:
		c.checkLive(c.planned, nil)
	default:
		spec := release.Spec
		c.checkLive(command.Deploy{Settings: command.Settings{AMI: spec.AMI, LaunchTemplate: spec.LaunchTemplate}},
			release)
	}
	c.before, c.stuck, c.lostRecord = nil, false, false
	c.destroying = c.destroying && !isDeploy
}

// foundNothingToDo reports whether the latest command neither began a release nor took one over.
func (c *checker) foundNothingToDo() bool { return c.wasBetween && c.releaseID == c.releaseBefore }

func (c *checker) ourGroups() []*sim.Group {
	return slices.DeleteFunc(slices.Clone(c.world.Groups), func(g *sim.Group) bool {
		return !c.owns(g) || slices.Contains(c.vandalized, g)
	})
}

func (c *checker) checkLive(asked command.Deploy, release *cutover.Release) {
	if c.roll != nil {
		c.checkLiveInPlace(asked.AMI, asked.LaunchTemplate)
		c.checkAsAsked(c.roll.group, asked)
		return
	}
	groups := c.ourGroups()
	if len(groups) == 0 {
		c.broken(8, "exit 0, and the service has no group")
		return
	}
	live := groups[len(groups)-1]
	if release != nil && c.world.Group(release.Plan.Green) != nil {
		live = c.world.Group(release.Plan.Green)
	} else if slices.Contains(groups, c.live) && !c.lostRecord {
		live = c.live
	}
	if c.live = live; live == c.green {
		c.endBake("")
	}
	c.checkRoutedTo(live)
	c.checkServes(live)
	image := cmp.Or(asked.AMI, c.world.ImageOfVersion(asked.LaunchTemplate), c.world.LaunchesImage(live))
	if c.world.LaunchesImage(live) != image ||
		slices.ContainsFunc(live.Instances, func(i *sim.Instance) bool { return i.Image != image }) {
		c.broken(8, "exit 0, and %s does not run %s", live.Name, image)
	}
	c.checkAsAsked(live, asked)
	c.checkNothingBut(live)
	if release == nil || c.ownerActed || c.lostRecord || c.foundNothingToDo() {
		return
	}
	for blue, settings := range c.before {
		if blue.Name == release.Plan.Blue && (blue == c.blue || !c.isKept(blue)) {
			c.checkLikeBlue(live, blue, maps.Clone(settings), release)
		}
	}
}

func (c *checker) checkLikeBlue(live, blue *sim.Group, want map[string]string, release *cutover.Release) {
	got := c.settings(live)
	if c.followsRollback { // that had blue's minimum raised, and its instances protected
		want["min"] = got["min"]
		delete(want, "protected instances")
	}
	if release.Plan.Kind == orchestrator.KindRollback && release.Plan.BackTo == 0 {
		for _, name := range c.undoes.restore(want) {
			// A maximum does not go back below what the load has asked for since.
			outgrown := name == "max" && live.Max == capacityAt(c.needed, c.world.Now())
			if value, sure := want[name]; sure && got[name] != value && !outgrown && !c.scheduleRan && !fellBack(live) {
				c.broken(3, "after the rollback, %s has the %s %q, where the earlier version had %q", live.Name,
					name, got[name], value)
			}
			delete(want, name)
			delete(got, name)
		}
	}
	if c.recalling || release.Spec.Capacity != nil || len(release.Spec.TargetGroups)+len(release.Spec.Subnets) > 0 {
		return
	}
	for _, name := range c.retagged {
		if c.mayRetag(name) {
			delete(want, name)
			delete(got, name)
		}
	}
	if differences := differ(want, got, fellBack(blue) || fellBack(live),
		len(release.Spec.Shift) > 0); differences != "" {
		c.broken(3, "%s has other settings than %s had:%s", live.Name, blue.Name, differences)
	}
}

func (c *checker) checkRolledBack() {
	if c.before == nil || c.roll != nil {
		return // it was judged when another process reported it, or when it was stored
	}
	var blue *sim.Group
	for _, g := range c.ourGroups() {
		settings, existed := c.before[g]
		now := c.settings(g)
		if c.lostRecord || c.followsRollback {
			now["min"] = settings["min"] // only the record knew what it was before it was held
		}
		if c.followsRollback {
			delete(settings, "protected instances") // the rollback may have set that
		}
		if differences := differ(settings, now, false, false); existed && !c.isKept(g) && differences != "" {
			c.broken(3, "%s was not put back as it was:%s", g.Name, differences)
		}
		if blue == nil && !c.isKept(g) && (existed || c.ownerActed) {
			blue = g
		}
	}
	if blue != nil && c.shown[blue] > 0 && blue.Healthy(blue.TargetGroups()) == 0 &&
		!slices.ContainsFunc(blue.Instances, func(i *sim.Instance) bool { return i.Broken }) {
		c.broken(3, "rolled back, and %s does not serve", blue.Name)
	}
	if blue != nil && blue.Tags[handedOverTag].Value != "" && c.earlier == nil {
		c.broken(3, "rolled back, and %s is still tagged as handed over", blue.Name)
	}
	if c.followsRollback && c.greenExists() {
		c.broken(3, "group %s was left behind", c.green.Name)
	}
	if !c.stuck && !c.lostRecord && !c.followsRollback {
		c.checkNothingBut(blue)
		c.checkRulesPutBack()
	}
}

// checkEitherEnding is for a command that does not say which it reached.
func (c *checker) checkEitherEnding() {
	groups := slices.DeleteFunc(c.ourGroups(), func(g *sim.Group) bool { return c.isKept(g) })
	if len(groups) > 0 {
		c.checkRoutedTo(groups[len(groups)-1])
	}
	if len(groups) > 1 {
		c.broken(3, "%d groups are left", len(groups))
	}
}

func (c *checker) checkNothingBut(live *sim.Group) {
	var stay []*sim.Group
	if live != nil {
		stay = append(stay, live)
	}
	// A kept group goes at the end of a good release that keeps none, or else by a sweep.
	keeping := c.over && c.keeping() && live != nil
	if live != nil && (keeping || live != c.green || c.recalling) {
		stay = append(
			stay,
			slices.DeleteFunc(slices.Clone(c.kept), func(g *sim.Group) bool {
				return !slices.Contains(c.world.Groups, g)
			})...)
	}
	for _, g := range c.ourGroups() {
		if _, tagged := g.Tags[serviceTag]; !slices.Contains(stay, g) && (tagged || c.wasTakenOver(g)) {
			if keeping && len(g.TargetGroups()) == 0 {
				stay = append(stay, g) // the one that was kept before is on its way out
				continue
			}
			c.broken(3, "group %s was left behind", g.Name)
		}
	}
	c.checkNoTestRule(live == nil)
	if keeping {
		return // a sweep deletes what was made for an earlier kept group
	}
	for _, alarm := range c.world.Alarms {
		if c.ownsAlarm(alarm) &&
			!slices.ContainsFunc(stay, func(g *sim.Group) bool {
				return strings.HasPrefix(alarm.Name, "cutover/"+g.Name+"/")
			}) {
			c.broken(3, "alarm %s was left behind", alarm.Name)
		}
	}
	// A good release may keep one copy of what the version before it ran, for a rollback.
	spare := live != nil && c.earlier != nil
	for _, template := range c.world.Templates {
		switch {
		case template.Tags[serviceTag] != c.service,
			slices.ContainsFunc(stay, func(g *sim.Group) bool { return g.Template == template }),
			slices.ContainsFunc(c.world.Groups, func(g *sim.Group) bool { return g.Template == template && !c.owns(g) }):
		case spare && (live == c.green || slices.Contains(c.templatesBefore, template)):
			spare = false
		default:
			c.broken(3, "launch template %s was left behind", template.Name)
		}
	}
}

// wasTakenOver tells the group of the latest --from from earlier, mistaken ones.
func (c *checker) wasTakenOver(g *sim.Group) bool {
	named := slices.DeleteFunc(slices.Clone(c.handedOver), func(name string) bool { return name == "" })
	return len(named) > 0 && named[len(named)-1] == g.Name
}

// scenarioEnded catches what a late write made after its release had ended.
func (c *checker) scenarioEnded() {
	if groups := c.ourGroups(); c.before == nil && len(groups) > 1 && !c.lateUntil.IsZero() && len(c.kept) == 0 {
		c.broken(3, "%d groups are left at the end", len(groups))
	}
}
