package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/metric"
)

// checker holds a run to the promises. It judges by what happens in the simulated account. Of the product
// it reads only the lease, the release's id, kind and state, and when a release paused or turned back.
type checker struct {
	world  *sim.World
	report func(format string, args ...any)

	// serviceState is that of the service in turn.
	*serviceState
	services []*serviceState
	// commands holds each process's service, and lastProcess names the one that began last.
	commands    map[string]*serviceState
	lastProcess func() string
	// answers holds the release that each process has named to promote or abort.
	answers map[string]int
	// metrics returns those that the scenario has defined.
	metrics func() []metric.Definition
	// planned is the flags of the latest plan.
	planned command.Deploy
	// retagged names the settings that any --tag has set.
	retagged []string
	// commandBeganAt is when the latest command did.
	commandBeganAt time.Time

	lease       lease
	leaseOwners map[string]string
	// retired says, by name, whether a group was tagged so when it was last written to.
	retired      map[string]bool
	detachedFrom map[*sim.Group][]*sim.TargetGroup
	shown        map[*sim.Group]int
	// parked holds the instances that cutover has put in standby.
	parked map[*sim.Instance]bool
	excuses

	// These are the counts of a second ago.
	requests sim.Requests
	cut      map[*sim.Group]int
	failed   map[*sim.TargetGroup]sim.Requests
}

type lease struct {
	Owner   string
	Expires time.Time
}

const (
	serviceTag = "cutover:service"
	// longestGap is how long a target can be healthy at the least.
	longestGap = 10 * time.Second
)

func newChecker(world *sim.World, report func(string, ...any), lastProcess func() string) *checker {
	return &checker{
		world: world, report: report, lastProcess: lastProcess, serviceState: &serviceState{},
		commands: map[string]*serviceState{}, leaseOwners: map[string]string{}, retired: map[string]bool{},
		detachedFrom: map[*sim.Group][]*sim.TargetGroup{}, shown: map[*sim.Group]int{},
		cut: map[*sim.Group]int{}, failed: map[*sim.TargetGroup]sim.Requests{}, parked: map[*sim.Instance]bool{},
		answers: map[string]int{},
		excuses: excuses{
			outage: map[*sim.TargetGroup]bool{}, hurt: map[*sim.Group]time.Time{}, lost: map[*sim.Group]time.Time{},
			protectedByOwner: map[*sim.Instance]bool{},
		},
	}
}

func (s *serviceState) ownsAlarm(alarm *sim.Alarm) bool {
	return strings.HasPrefix(alarm.Name, "cutover/"+s.service+"-v")
}

func (c *checker) broken(promise int, format string, args ...any) {
	c.report("promise %d: "+format, append([]any{promise}, args...)...)
}

func (c *checker) greenExists() bool {
	return c.green != nil && !c.green.Deleting && c.green.Max > 0
}

// greenGroup is the group that has green's instances, or nil.
func (s *serviceState) greenGroup() *sim.Group {
	if s.roll != nil && (s.green == nil || s.green.Deleting) {
		return s.roll.group
	}
	return s.green
}

// observe judges a command's call as its service's. Anything else is the service's that it concerns.
func (c *checker) observe(h sim.Happening) {
	c.noteStall()
	if h.Kind == sim.SecondPassed {
		c.followShown()
		c.inEachService(func() {
			c.noteGoingLive()
			c.follow()
			c.checkScalingOut()
		})
		c.checkRequests()
		return
	}
	if own := c.commands[h.Caller]; own != nil {
		c.serviceState = own
	} else {
		defer func(present *serviceState) { c.serviceState = present }(c.serviceState)
		c.serviceState = c.concerned(h)
	}
	c.noteGoingLive()
	switch {
	case h.Kind == sim.CallAnswered:
		c.noteAnswer(h)
	case h.Kind == sim.AlarmRead:
		c.follow()
		c.noteReading(h)
	case c.foreign(h.Group):
		c.observeForeign(h)
	default:
		c.judge(h)
	}
}

func (c *checker) judge(h sim.Happening) {
	if h.Kind == sim.GroupCreated {
		c.recall = nil
		c.beginAttempt(h.Group, false)
	}
	if c.follow(); c.judgeInPlace(h) {
		return
	}
	switch h.Kind {
	case sim.InstanceLaunched:
		c.checkLaunch(h)
	case sim.HealthRead:
		c.checkGap()
		c.lastRead = c.world.Now()
	case sim.GroupWritten:
		if h.Group == c.green {
			c.greenWritten = c.world.Now()
		}
		if !c.owns(h.Group) {
			c.broken(4, "cutover changed %s, which is not its own", h.Group.Name)
		}
	case sim.TemplateDeleting:
		c.checkTemplateDeletion(h)
	case sim.GroupDetaching:
		c.checkGivingUp(h, []*sim.TargetGroup{h.TargetGroup})
		c.detachedFrom[h.Group] = append(c.detachedFrom[h.Group], h.TargetGroup)
	case sim.GroupEmptying:
		c.checkGivingUp(h, h.Group.TargetGroups())
	case sim.GroupDeleting:
		if h.Caller == "" {
			c.vandalized = append(c.vandalized, h.Group)
			c.groupHurt(h.Group)
		} else if h.Force {
			c.checkGivingUp(h, h.Group.TargetGroups())
			c.checkForce(h.Group)
		}
	case sim.ScalingIn:
		c.noLongerShown(h.Instance)
		c.checkScalingIn(h.Group, h.Instance)
	case sim.InstanceTakenAway:
		c.instanceTakenAway(h)
	case sim.InstanceRetiring:
		c.workerRetired(h)
		c.excuseOutage(h.Group.TargetGroups()...)
	case sim.InstanceUnprotecting:
		if c.world.HasJob(h.Instance) && !h.Group.ProtectsNewInstances() {
			c.broken(2, "%s of %s lost its protection in the middle of a job", h.Instance.ID, h.Group.Name)
		}
	case sim.InstanceEnding:
		c.checkEnd(h)
	case sim.InstanceDetaching:
		c.checkDetaching(h)
	case sim.InstanceTerminatedInEC2:
		c.checkTerminationInEC2(h.Instance)
	case sim.RuleChanging:
		c.checkRuleChange(h)
	case sim.TargetGroupDeleting:
		if h.TargetGroup.Tags[serviceTag] != c.service {
			c.broken(4, "cutover deleted target group %s, which is not its own", h.TargetGroup.Name)
		}
	case sim.ScheduleDue:
		c.expectScheduled(h)
	case sim.AlarmDeleting:
		if !c.ownsAlarm(h.Alarm) {
			c.broken(4, "cutover deleted the alarm %s, which is not its own", h.Alarm.Name)
		}
	case sim.CallDenied:
		// The stack is denied, on purpose, whatever group lacks the tags, and so one that has gone.
		_, name, onGroup := strings.Cut(h.Denied, "autoScalingGroupName/")
		if g := c.world.Group(name); !isStack(h.Caller) || !onGroup ||
			g != nil && g.Tags[serviceTag].Value+g.Tags[handedOverTag].Value+g.Tags[familyTag].Value != "" {
			c.report("the policy of `cutover iam`, or the stack's, does not allow %s", h.Denied)
		}
	default:
	}
}

// follow keeps the figures about green up to date.
func (c *checker) follow() {
	if c.followRoll(); !c.greenExists() {
		return
	}
	c.followNeed()
	targetGroups := c.green.TargetGroups()
	if len(targetGroups) > 0 || len(c.detachedFrom[c.green]) == 0 {
		healthy := c.green.Healthy(targetGroups)
		awaitsCanary := c.flags.Canary != "" && !c.gates.canaryPassed
		if healthy > c.proven && !c.gates.begun && c.gates.share == 0 && (awaitsCanary || c.hasTraffic(c.green)) {
			c.beginBake()
		}
		if c.proven = max(c.proven, healthy); healthy > c.warm {
			c.warm = max(c.warm, healthy-c.world.Ramping(c.green))
		}
	}
	for _, instance := range c.green.Instances {
		if instance.WasHealthy {
			c.greenMayHaveServed = "an instance of it had been healthy"
		} else if c.world.Registered(instance) && slices.ContainsFunc(targetGroups, func(tg *sim.TargetGroup) bool { return tg.FailsOpen() && c.world.Routed(tg) }) {
			c.greenMayHaveServed = "its target group had failed open"
		}
	}
}

func (c *checker) checkGap() {
	if c.greenExists() && len(c.green.TargetGroups()) > 0 && c.world.Now().Sub(c.lastRead) > longestGap {
		c.greenMayHaveServed = "it had not been watched without a gap"
	}
}

func (c *checker) checkScalingIn(g *sim.Group, instance *sim.Instance) {
	if g.Max == 0 && c.hurt[g] != c.world.Now() {
		return // it is being removed, which is judged as that
	}
	c.excuseOutage(g.TargetGroups()...)
	inRelease := c.greenExists() && !c.over && c.before != nil
	// Only protection holds against a schedule, and an instance must be seen in service to get that.
	since := instance.InServiceSince()
	neverSeen := since.IsZero() || since.After(c.lastRead)
	tooNew := c.scheduleRan && (neverSeen || c.world.Now().Sub(since) <= c.unseen()+readToWrite)
	// A group that was above its desired capacity when the release began only goes on shrinking to that.
	wasAsked := len(c.byLoad) > 0 && g.Desired >= capacityAt(c.byLoad, c.world.Now())
	excused := tooNew || wasAsked || slices.Contains(c.resized, g)
	if inRelease && g != c.green && !c.isKept(g) && c.owns(g) && !excused {
		c.broken(1, "%s scaled in during the release", g.Name)
	}
}

// checkGivingUp judges a call that takes a group out of target groups or ends it.
func (c *checker) checkGivingUp(h sim.Happening, targetGroups []*sim.TargetGroup) {
	g := h.Group
	c.checkGap()
	c.checkNotBound(g)
	if c.destroying {
		c.excuseOutage(targetGroups...)
		return
	}
	serves := slices.ContainsFunc(targetGroups, c.world.Routed)
	if serves {
		c.gaveUp(g)
	}
	switch {
	case g == c.green:
		c.checkWayBack(targetGroups)
		if c.roll != nil {
			c.endBake(h.Caller) // the temporary group of --shift has had its last share
		}
	case c.isKept(g):
		c.checkKeptIsSpare(g)
	case !serves && c.blue != nil && g != c.blue && len(c.detachedFrom[g]) > 0 && c.working(c.blue) > 0:
		// An unfinished release had already moved its traffic to what is now blue.
	case c.green == nil || c.greenExists():
		c.checkProven(g.Name+" was given up", 1)
		if c.green == nil || len(c.detachedFrom[g]) > 0 || g.Max == 0 || c.blue != nil && g != c.blue {
			break
		}
		if serves && c.working(g) > 0 {
			c.checkGreenIsWhole(g.Name+" was given up", 1)
		}
		c.endBake(h.Caller)
		if !c.recalling {
			c.checkCopied(g)
		}
	case g == c.blue:
		c.checkProven(g.Name+" was given up", 1)
	}
	c.checkNotAlone(g, targetGroups)
}

// checkKeptIsSpare is for the time between releases: a release may clear a kept group away.
func (c *checker) checkKeptIsSpare(g *sim.Group) {
	between := c.asked.Service == "" || c.before == nil
	if live := c.live; between && c.over && live != nil && g.Max > 0 && c.working(g) > 0 && !c.hurtUnseen(live) {
		if live.Healthy(live.TargetGroups()) == 0 || !c.hasTraffic(live) {
			c.broken(4, "%s, which was kept, was given up while %s did not serve", g.Name, live.Name)
		}
	}
}

// boundTags mark a group that another system finds by its name.
var boundTags = []string{"AmazonECSManaged", "eks:nodegroup-name", "elasticbeanstalk:environment-id"}

func (c *checker) checkNotBound(g *sim.Group) {
	for _, key := range boundTags {
		if _, bound := g.Tags[key]; bound && g.Tags[serviceTag].Value == "" {
			c.broken(4, "%s was given up, though its tag %s says that another system depends on it", g.Name, key)
		}
	}
}

func (c *checker) checkNotAlone(g *sim.Group, targetGroups []*sim.TargetGroup) {
	for _, tg := range targetGroups {
		healthy := tg.HealthyInstances()
		shared := slices.ContainsFunc(c.world.Groups, func(other *sim.Group) bool {
			return other != g && slices.Contains(append(other.TargetGroups(), c.detachedFrom[other]...), tg) &&
				other.Desired > 0
		})
		alone := !slices.ContainsFunc(c.world.Groups, func(other *sim.Group) bool {
			return other != g && c.owns(other)
		})
		if (shared || alone || c.world.Weighted(tg)) && c.world.Routed(tg) && len(healthy) > 0 &&
			!slices.ContainsFunc(healthy, func(i *sim.Instance) bool { return i.Group != g }) {
			c.broken(4, "%s was given up while it alone served in %s", g.Name, tg.Name)
		}
	}
}

func (c *checker) checkForce(g *sim.Group) {
	switch {
	case len(g.TargetGroups()) > 0:
		c.broken(2, "%s was force-deleted before it was detached", g.Name)
	case g == c.green && c.greenMayHaveServed != "":
		c.broken(2, "%s was force-deleted though %s", g.Name, c.greenMayHaveServed)
	}
}

func (c *checker) checkEnd(h sim.Happening) {
	instance := h.Instance
	switch {
	case instance.TakenAway:
	case c.world.HasJob(instance) && !instance.Broken && !h.Group.ProtectsNewInstances() && !slices.Contains(c.vandalized, h.Group):
		c.broken(2, "%s of %s ended in the middle of a job", instance.ID, h.Group.Name)
	case h.Force && len(h.Group.TargetGroups())+len(c.detachedFrom[h.Group]) == 0 && !slices.Contains(c.vandalized, h.Group):
		c.broken(2, "the worker %s ended without its termination hook", instance.ID)
	case !instance.Served && !instance.WasHealthy, slices.Contains(c.vandalized, h.Group):
	case c.world.InUse(instance) || c.world.Registered(instance):
		c.broken(2, "%s of %s ended before it had drained", instance.ID, h.Group.Name)
	case h.Force:
		c.broken(2, "%s of %s served, and ended without its termination hook", instance.ID, h.Group.Name)
	}
}

func (c *checker) checkTemplateDeletion(h sim.Happening) {
	if h.Caller == "" {
		return
	}
	if h.Template.Tags[serviceTag] != c.service {
		c.broken(4, "cutover deleted launch template %s, which is not its own", h.Template.Name)
	}
	if slices.ContainsFunc(c.world.Groups, func(g *sim.Group) bool { return g.Template == h.Template && !g.Deleting }) {
		c.broken(3, "launch template %s was deleted while a group used it", h.Template.Name)
	}
}
