package scenario

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file follows a release in place, whose blue and green are two sets of instances in the owner's group.

// inPlaceMemory is what a service keeps from one release in place to the next.
type inPlaceMemory struct {
	// inPlace ends only when a release that handsOver the group, by --in-place=false, goes live.
	inPlace, handsOver bool
	// roll is the latest release, if that was in place.
	roll *roll
	// formerImage and formerSurge are those that a rollback must use. The image is empty if it is not known.
	formerImage, formerSurge string
}

// roll is one release in place, from the moment that its record is first stored.
type roll struct {
	group *sim.Group
	kind  orchestrator.Kind
	flags command.Deploy
	began time.Time
	// back is set while it is being undone.
	back, over bool

	// greenImage is empty until a rollback shows it, and blueImages holds all that blue runs.
	greenImage string
	blueImages map[string]bool
	// found holds the instances that it began with.
	found map[*sim.Instance]foundInstance
	// green holds those that have entered the group with the new version.
	green map[*sim.Instance]bool
	// givenUp holds those that a call or a scale-in has taken out of service.
	givenUp map[*sim.Instance]bool

	ownersGroup
	demand
	batch
}

type foundInstance struct{ protected, parked, outdated bool }

// ownersGroup is the group as its owner wants it, apart from its instances.
type ownersGroup struct {
	settings map[string]string
	source   source
	// madeByCutover says that it has cutover's tags by right.
	madeByCutover bool
	// repointed says that the owner has changed what it launches during the release.
	repointed bool
	// changedAt has the owner's changes of settings, and overwritten those that cutover cannot have seen in time.
	changedAt   map[string]time.Time
	overwritten map[string]bool
}

// source is what a group launches.
type source struct {
	template *sim.Template
	// version is as the group names it, and number what that resolves to.
	version string
	number  int
	image   string
}

func (c *checker) sourceOf(g *sim.Group) source {
	template, number := g.Launches()
	return source{template, g.Version, number, c.world.LaunchesImage(g)}
}

// rolling is the unfinished release in place of a group, or nil.
func (s *serviceState) rolling(g *sim.Group) *roll {
	if r := s.roll; r != nil && !r.over && r.group == g {
		return r
	}
	return nil
}

// beginRoll is called for every new release, and decides from the command lines whether it is in place.
func (c *checker) beginRoll(kind orchestrator.Kind, backTo int) {
	c.handsOver = false
	if asked := c.asked.InPlace; kind == orchestrator.KindDeploy && asked != nil {
		c.inPlace, c.handsOver = c.inPlace || *asked, !*asked
	}
	earlier, g := c.roll, c.groupToRoll()
	if c.roll = nil; !c.inPlace || c.handsOver || g == nil {
		return
	}
	r := &roll{
		group: g, kind: kind, began: c.world.Now(),
		blueImages: map[string]bool{}, found: map[*sim.Instance]foundInstance{},
		green: map[*sim.Instance]bool{}, givenUp: map[*sim.Instance]bool{},
		ownersGroup: ownersGroup{
			settings: c.describe(g), source: c.sourceOf(g), madeByCutover: g.Tags[serviceTag].Value != "",
			changedAt: map[string]time.Time{}, overwritten: map[string]bool{},
		},
		demand: demand{least: []rise{{c.world.Now(), g.Desired}}, most: g.Desired, desired: g.Desired},
	}
	switch kind {
	case orchestrator.KindDeploy:
		r.flags = c.asked
		r.greenImage = cmp.Or(r.flags.AMI, c.world.ImageOfVersion(r.flags.LaunchTemplate), r.source.image)
	case orchestrator.KindRollback:
		r.flags.Surge, r.greenImage = c.formerSurge, c.formerImage
		if backTo != 0 {
			r.greenImage = c.ran[backTo]
		}
	default:
	}
	r.sortInstances()
	r.surplus = max(unitsOf(g, counts)-g.Desired, 0)
	r.lacked = max(g.Desired-g.Healthy(g.TargetGroups()), 0)
	if earlier != nil && !earlier.over && earlier.group == g && !c.lostRecord {
		r.ownersGroup, r.demand, r.repointed = earlier.ownersGroup, earlier.demand, true
		r.inherited = max(g.Desired-r.most, 0)
	}
	c.roll, c.recall = r, nil
	c.attempt = attempt{flags: r.flags, greenRelease: c.releaseID, desired: map[*sim.Group]int{}}
}

func (c *checker) groupToRoll() *sim.Group {
	candidates := []*sim.Group{c.live, c.world.Group(c.asked.From)}
	if c.roll != nil {
		candidates = append(candidates, c.roll.group)
	}
	for _, g := range append(candidates, c.ourGroups()...) {
		if slices.Contains(c.world.Groups, g) && !c.isKept(g) {
			return g
		}
	}
	return nil
}

// keepsSource reports whether green is what the group itself launches.
func (r *roll) keepsSource() bool {
	asksForOther := r.flags.AMI+r.flags.LaunchTemplate+r.flags.InstanceType != "" || len(r.flags.Tag) > 0
	return r.kind == orchestrator.KindDeploy && !asksForOther
}

func (r *roll) sortInstances() {
	for _, instance := range r.group.Instances {
		template, number := instance.Source()
		otherVersion := r.keepsSource() && (template != r.source.template || number != r.source.number)
		outdated := r.flags.Force || instance.Image != r.greenImage || otherVersion || !isAsAsked(instance, r.flags)
		r.found[instance] = foundInstance{instance.Protected, instance.Parked(), outdated}
		if outdated && counts(instance) {
			r.blueImages[instance.Image] = true
		}
	}
}

// counts reports whether an instance is part of its group's capacity.
func counts(instance *sim.Instance) bool {
	return instance.Lifecycle == "InService" || isLaunching(instance)
}

func isLaunching(instance *sim.Instance) bool {
	return strings.HasPrefix(instance.Lifecycle, "Pending")
}

// part is a group with only some of its instances, to be read and never changed.
func part(g *sim.Group, has func(*sim.Instance) bool) *sim.Group {
	some := *g
	some.Instances = slices.DeleteFunc(slices.Clone(g.Instances), func(i *sim.Instance) bool { return !has(i) })
	return &some
}

func unitsOf(g *sim.Group, has func(*sim.Instance) bool) (units int) {
	for _, instance := range g.Instances {
		if has(instance) {
			units += instance.Units()
		}
	}
	return units
}

func (r *roll) isGreen(instance *sim.Instance) bool { return r.green[instance] && counts(instance) }
func (r *roll) isBlue(instance *sim.Instance) bool  { return !r.green[instance] && counts(instance) }

// judgeInPlace reports whether it has dealt with something that happened to the owner's group.
func (c *checker) judgeInPlace(h sim.Happening) bool {
	r := c.roll
	if r == nil || h.Group != r.group {
		return false
	}
	switch h.Kind {
	case sim.GroupWritten:
		c.checkNotBound(h.Group)
		c.noteWrite()
		return false
	case sim.GroupDetaching, sim.GroupEmptying, sim.GroupDeleting:
		if h.Caller == "" {
			return false
		}
		c.broken(4, "%s, which is released in place, was detached, emptied or deleted", h.Group.Name)
	case sim.InstanceParking:
		c.checkParking(h)
		c.checkLeaving(h)
	case sim.InstanceTerminating:
		c.checkParkedIsOurs(h)
		c.checkLeaving(h)
	case sim.ScalingIn:
		c.checkLeaving(h)
	case sim.InstanceReturning:
		c.checkParkedIsOurs(h)
		c.noteArrival(h)
	case sim.InstanceLaunched:
		c.noteArrival(h)
		c.checkLaunchInPlace(h)
	case sim.InstanceRetiring:
		r.lower(c.world.Now(), c.needInPlace()-h.Instance.Units())
		return false
	case sim.ScheduleDue:
		c.expectScheduledInPlace(h.Action)
	default:
		return false
	}
	return true
}

func (c *checker) checkParking(h sim.Happening) {
	if c.parked[h.Instance] = true; len(h.Group.TargetGroups()) == 0 {
		c.broken(3, "the worker %s was parked, where it goes on working", h.Instance.ID)
	}
}

func (c *checker) checkParkedIsOurs(h sim.Happening) {
	if h.Instance.Parked() && !c.parked[h.Instance] {
		c.broken(4, "cutover moved or ended %s, which someone else had put in standby", h.Instance.ID)
	}
}

func (c *checker) noteArrival(h sim.Happening) {
	r, instance := c.roll, h.Instance
	delete(r.givenUp, instance)
	if r.over {
		return
	}
	if r.greenImage == "" && h.Caller != "" && !r.back {
		r.greenImage = instance.Image
	}
	// Under --force both sides have one image, and only the direction tells them apart.
	returnsAsBlue := r.back && (h.Kind == sim.InstanceReturning || r.blueImages[instance.Image])
	if instance.Image != r.greenImage || returnsAsBlue {
		return
	}
	r.green[instance] = true
	if r.ordered = r.ordered || h.Caller != ""; r.ordered {
		r.unbaked = append(r.unbaked, instance)
	}
}

// checkCall judges the calls that are wrong whatever the state of the account.
func (c *checker) checkCall(action string, body []byte) {
	if action != "TerminateInstanceInAutoScalingGroup" {
		return
	}
	if form, _ := url.ParseQuery(string(body)); form.Get("ShouldDecrementDesiredCapacity") != "false" {
		c.broken(6, "%s was terminated with a decrement, which counts again if the call is repeated",
			form.Get("InstanceId"))
	}
}

// describe is all of a group but its instances, its desired capacity and what it launches.
func (c *checker) describe(g *sim.Group) map[string]string {
	settings := c.world.Settings(g)
	delete(settings, "protected instances")
	for key, tag := range g.Tags {
		settings["tag "+key] = cmp.Or(settings["tag "+key], tag.Value)
	}
	for _, hook := range g.Hooks {
		settings["hook "+hook.Name] = cmp.Or(settings["hook "+hook.Name], hook.Timeout.String())
	}
	return settings
}

// followRoll keeps the figures of a release in place up to date.
func (c *checker) followRoll() {
	r := c.roll
	if r == nil || r.over {
		return
	}
	c.followDemand()
	c.followBatch()
	if r.madeByCutover || c.inDeed {
		return
	}
	for key := range r.group.Tags {
		if _, known := r.settings["tag "+key]; !known && !r.overwritten["tag "+key] {
			r.overwritten["tag "+key] = true
			c.broken(4, "%s, which is released in place, was given the tag %s", r.group.Name, key)
		}
	}
}

// asDeed runs a line of the scenario, and takes whatever it changes in a rolled group for the owner's wish.
func (c *checker) asDeed(deed func() error) error {
	var afterwards []func()
	c.inEachService(func() {
		s, r := c.serviceState, c.roll
		if r == nil || r.over {
			return
		}
		c.followDemand()
		settings, source, protected := c.describe(r.group), c.sourceOf(r.group), protectedIn(r.group)
		afterwards = append(afterwards, func() {
			defer func(present *serviceState) { c.serviceState = present }(c.serviceState)
			c.serviceState = s
			r.adopt(settings, c.describe(r.group), c.world.Now())
			r.repointed = r.repointed || source != c.sourceOf(r.group)
			for instance := range protectedIn(r.group) {
				c.protectedByOwner[instance] = c.protectedByOwner[instance] || !protected[instance]
			}
			c.followDemand()
		})
	})
	c.inDeed = true
	err := deed()
	for _, takeIn := range afterwards {
		takeIn()
	}
	c.inDeed, c.resizing = false, nil
	return err
}

func protectedIn(g *sim.Group) map[*sim.Instance]bool {
	protected := map[*sim.Instance]bool{}
	for _, instance := range g.Instances {
		if instance.Protected {
			protected[instance] = true
		}
	}
	return protected
}

func (o *ownersGroup) adopt(before, after map[string]string, now time.Time) {
	all := maps.Clone(before)
	maps.Copy(all, after)
	for name := range all {
		was, had := before[name]
		switch value, has := after[name]; {
		case has == had && value == was:
			continue
		case has:
			o.settings[name] = value
		default:
			delete(o.settings, name)
		}
		o.changedAt[name] = now
	}
}

func (o *ownersGroup) size(name string) int {
	size, _ := strconv.Atoi(o.settings[name]) // the simulator wrote it
	return size
}

// noteWrite excuses the loss of sizes that the owner had set too lately to be read.
func (c *checker) noteWrite() {
	r := c.roll
	r.written = true
	r.launchingAtWrite = part(r.group, isLaunching).Instances
	for _, name := range []string{"min", "max"} {
		if c.world.Now().Sub(r.changedAt[name]) <= c.unseen()+readToWrite {
			r.overwritten[name] = true
		}
	}
}
