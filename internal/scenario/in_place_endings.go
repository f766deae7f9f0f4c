package scenario

import (
	"cmp"
	"maps"
	"slices"

	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file checks the account at the moment that a release in place is recorded as over, whoever ends it.

// followRecord takes in the state of the release that was just stored.
func (c *checker) followRecord(state orchestrator.State, undoing bool) {
	if c.handsOver && state == orchestrator.StateSucceeded {
		c.inPlace = false
	}
	r := c.roll
	if r == nil || r.over {
		return
	}
	c.followRoll()
	if r.back = undoing; state != orchestrator.StateSucceeded && state != orchestrator.StateRolledBack {
		return
	}
	if slices.Contains(c.world.Groups, r.group) && !c.lostRecord && !c.writeMayBeLate() {
		c.checkRollEnded(state == orchestrator.StateSucceeded)
	}
	r.over = true
	switch {
	case state == orchestrator.StateRolledBack, r.kind == orchestrator.KindRetire:
	case r.kind == orchestrator.KindDestroy:
		c.inPlace, c.handedOver = false, nil
	default:
		c.live, c.earlier, c.formerImage, c.formerSurge = r.group, nil, "", r.flags.Surge
		if images := slices.Collect(maps.Keys(r.blueImages)); len(images) == 1 && r.kind == orchestrator.KindDeploy {
			c.formerImage = images[0]
		}
	}
}

func (c *checker) checkRollEnded(succeeded bool) {
	r := c.roll
	releases := r.kind == orchestrator.KindDeploy || r.kind == orchestrator.KindRollback
	switch {
	case !succeeded:
		c.checkAllBlue()
	case releases:
		c.endBatch("")
		c.checkAllGreen()
	}
	c.checkParkedAreKept(succeeded)
	c.checkAsOwnerLeftIt()
	c.checkProtection()
	c.checkNothingBeside(succeeded)
}

// stays leaves out an instance that is parked or shut down, or that someone other than cutover is ending.
func (r *roll) stays(instance *sim.Instance) bool {
	return counts(instance) || r.givenUp[instance] && !instance.Ended && !instance.Parked()
}

func (c *checker) checkAllGreen() {
	r, g := c.roll, c.roll.group
	if r.greenImage == "" {
		r.greenImage = c.world.LaunchesImage(g)
		r.sortInstances()
	}
	for _, instance := range g.Instances {
		found, wasThere := r.found[instance]
		isBlue := found.outdated && !r.green[instance] || instance.Image != r.greenImage && (wasThere || !r.repointed)
		// With --keep-old, the command returns once the traffic has moved.
		if isBlue && r.stays(instance) && (counts(instance) || r.flags.KeepOld == 0) {
			c.broken(8, "%s is called live, and its %s still runs the old version", g.Name, instance.ID)
			break
		}
	}
	switch now := c.sourceOf(g); {
	case r.repointed:
	case now.image != r.greenImage:
		c.broken(8, "%s is called live, and launches %s, not %s", g.Name, now.image, r.greenImage)
	case r.keepsSource() && !r.flags.CopyTemplate && now != r.source:
		c.broken(3, "%s launches %s, and its owner had set %s", g.Name, now, r.source)
	case slices.ContainsFunc(g.Pool, func(i *sim.Instance) bool { return i.Image != r.greenImage && !i.Ended }):
		c.broken(8, "%s is called live, and its warm pool holds the old version", g.Name)
	}
	healthy, want := g.Healthy(g.TargetGroups()), min(r.least[0].capacity, c.needInPlace())
	if healthy*10 < want*9 && !c.hurtUnseen(g) && !c.lostLately(g) {
		c.broken(8, "%s is called live with %d healthy of %d", g.Name, healthy, want)
	}
}

func (s source) String() string { return s.template.Name + ":" + s.version }

func (c *checker) checkAllBlue() {
	r, g := c.roll, c.roll.group
	sameImage := r.blueImages[r.greenImage]
	for _, instance := range g.Instances {
		if r.green[instance] && r.stays(instance) && !sameImage {
			c.broken(3, "rolled back, and %s of %s still runs the new version", instance.ID, g.Name)
			break
		}
	}
	now := c.sourceOf(g)
	launchedBlue := r.blueImages[r.source.image] && !sameImage
	switch {
	case r.repointed, len(r.blueImages) == 0, !c.blueCanLaunch():
	case launchedBlue && now != r.source:
		c.broken(3, "rolled back, and %s launches %s where its owner had set %s", g.Name, now, r.source)
	case !r.blueImages[now.image] && (now != r.source || now.image == r.greenImage):
		c.broken(3, "rolled back, and %s launches %s", g.Name, now.image)
	case !sameImage && slices.ContainsFunc(g.Pool, func(i *sim.Instance) bool { return i.Image == r.greenImage }):
		c.broken(3, "rolled back, and the warm pool of %s holds the new version", g.Name)
	}
	ill := slices.ContainsFunc(g.Instances, func(i *sim.Instance) bool { return r.isBlue(i) && i.Broken })
	healthy, want := g.Healthy(g.TargetGroups()), min(r.least[0].capacity-r.lacked, c.needInPlace())
	if healthy*10 < want*9 && !ill && !c.hurtUnseen(g) && !c.lostLately(g) {
		c.broken(3, "rolled back, and %s has %d healthy of %d", g.Name, healthy, want)
	}
}

// blueCanLaunch is false if someone has deleted a template or an image that blue runs.
func (c *checker) blueCanLaunch() bool {
	for instance, found := range c.roll.found {
		template, _ := instance.Source()
		deleted := !slices.Contains(c.world.Templates, template) && template.Tags[serviceTag] == ""
		if found.outdated && (deleted || c.world.Images[instance.Image].Deleted) {
			return false
		}
	}
	return true
}

func (c *checker) checkParkedAreKept(succeeded bool) {
	r := c.roll
	for _, instance := range r.group.Instances {
		kept := succeeded && r.flags.KeepOld > 0 || !succeeded && r.found[instance].parked
		if instance.Parked() && c.parked[instance] && !kept {
			c.broken(3, "%s of %s was left in standby", instance.ID, r.group.Name)
			return
		}
	}
}

func (c *checker) checkAsOwnerLeftIt() {
	r, g := c.roll, c.roll.group
	want, got := maps.Clone(r.settings), c.describe(g)
	for name := range r.overwritten {
		delete(want, name)
		delete(got, name)
	}
	if differences := differ(want, got, false, false); differences != "" {
		c.broken(3, "%s is not as its owner left it:%s", g.Name, differences)
	}
	switch need := min(c.needInPlace(), g.Max); {
	case g.Desired < need:
		c.broken(1, "%s ends at a capacity of %d, and %d had been asked of it", g.Name, g.Desired, need)
	case g.Desired > max(r.most, g.Min):
		c.broken(3, "%s ends at a capacity of %d, and only %d had been asked of it", g.Name, g.Desired, r.most)
	}
}

func (c *checker) checkProtection() {
	r, g := c.roll, c.roll.group
	for _, instance := range g.Instances {
		want := g.ProtectsNewInstances()
		if found, wasThere := r.found[instance]; wasThere && !found.parked {
			want = found.protected
		}
		if counts(instance) && instance.Protected != want && !c.protectedByOwner[instance] {
			c.broken(3, "the protection of %s from scale-in ends as %t", instance.ID, instance.Protected)
			return
		}
	}
}

// checkNothingBeside looks for what a release in place may have made beside the group.
func (c *checker) checkNothingBeside(succeeded bool) {
	g := c.roll.group
	if slices.Contains(c.world.Groups, c.green) {
		c.broken(3, "group %s was left behind", c.green.Name)
	}
	weights := c.ruleWeights()
	for rule, had := range c.rulesBefore {
		if !slices.Equal(weights[rule], had) {
			c.broken(3, "a rule has%s, and had%s, or other weights", c.describeShares(weights[rule]),
				c.describeShares(had))
		}
	}
	c.checkNoTargetGroupLeft()
	c.checkNoTestRule(false)
	// One copy may stay for a rollback.
	spare := succeeded && c.roll.kind != orchestrator.KindDestroy
	for _, template := range c.world.Templates {
		runsIt := func(i *sim.Instance) bool {
			source, _ := i.Source()
			return source == template && !i.Ended
		}
		launchesIt := func(other *sim.Group) bool { return other.Template == template }
		switch {
		case template.Tags[serviceTag] != c.service, slices.ContainsFunc(c.world.Groups, launchesIt):
		case slices.ContainsFunc(g.Instances, runsIt), !succeeded && slices.Contains(c.templatesBefore, template):
		case spare:
			spare = false
		default:
			c.broken(3, "launch template %s was left behind", template.Name)
		}
	}
}

// checkLiveInPlace judges a command's exit 0, which may come long after the release ended, or with none.
func (c *checker) checkLiveInPlace(ami, launchTemplate string) {
	g := c.roll.group
	c.checkServes(g)
	image := cmp.Or(ami, c.world.ImageOfVersion(launchTemplate))
	runsOther := func(i *sim.Instance) bool { return counts(i) && i.Image != image }
	if image != "" && !c.roll.repointed && slices.ContainsFunc(g.Instances, runsOther) {
		c.broken(8, "exit 0, and %s does not run %s", g.Name, image)
	}
}
