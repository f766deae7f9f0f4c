package story

import (
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/command"
	"github.com/cutover/cutover/internal/sim"
)

// checker holds a run to the promises. It judges by what happens in the
// simulated account; of the product's records it reads only the lease, and the release's id and state.
type checker struct {
	// retired says, by name, whether a group was tagged so when it was last written to.
	retired map[string]bool
	world   *sim.World
	report  func(format string, args ...any)

	// service is the latest command's, and handedOver what --from has named.
	service    string
	handedOver []string
	destroying bool
	// planned is the flags of the latest plan.
	planned command.Deploy
	// kept is the group that --keep-old has kept. keeping and recalling describe the latest command.
	kept               *sim.Group
	keeping, recalling bool
	// rulesBefore holds each rule as it was before the present release.
	rulesBefore map[*sim.Rule]string
	// stuck is set while a person is needed.
	stuck bool

	// green is the group that cutover made last.
	green *sim.Group
	// needed is the highest desired capacity so far, with the time of each
	// rise; proven is the most of green that has been healthy at once.
	needed   []rise
	proven   int
	lastRead time.Time
	// greenMayHaveServed says why green may not skip its drain, if it may not.
	greenMayHaveServed string
	detachedFrom       map[*sim.Group][]*sim.TargetGroup

	lease       lease
	leaseOwners map[string]string
	releaseID   string
	wentLive    bool

	// before holds each group's settings from before the present release.
	before map[*sim.Group]map[string]string
	// These are the story's own doing, and excuse what follows from them.
	vandalized                                       []*sim.Group
	instancesDied, ownerActed, lateWrite, lostRecord bool
	// misrouted holds from a rule that sends requests nowhere, set between releases, to the next green.
	misrouted bool

	requests sim.Requests
}

type rise struct {
	at       time.Time
	capacity int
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

func newChecker(world *sim.World, report func(string, ...any)) *checker {
	return &checker{retired: map[string]bool{}, world: world, report: report, leaseOwners: map[string]string{}, detachedFrom: map[*sim.Group][]*sim.TargetGroup{}}
}

func (c *checker) broken(promise int, format string, args ...any) {
	c.report("promise %d: "+format, append([]any{promise}, args...)...)
}

func (c *checker) ours(g *sim.Group) bool {
	if tag, tagged := g.Tags[serviceTag]; tagged {
		return tag.Value == c.service
	}
	return slices.Contains(c.handedOver, g.Name)
}

func (c *checker) greenExists() bool {
	return c.green != nil && !c.green.Deleting && c.green.Max > 0
}

func (c *checker) observe(h sim.Happening) {
	if c.foreign(h.Group) {
		c.observeForeign(h)
		return
	}
	byCutover := h.Caller != ""
	if h.Kind == sim.GroupCreated {
		c.green, c.needed, c.proven, c.lastRead, c.greenMayHaveServed = h.Group, nil, 0, c.world.Now(), ""
		c.misrouted = false
	}
	c.follow()
	switch h.Kind {
	case sim.SecondPassed:
		c.checkRequests()
		c.checkScalingOut()
	case sim.HealthRead:
		c.checkGap()
		c.lastRead = c.world.Now()
	case sim.GroupWritten:
		if !c.ours(h.Group) {
			c.broken(4, "cutover changed %s, which is not its own", h.Group.Name)
		}
	case sim.TemplateDeleting:
		c.checkTemplateDeletion(h)
	case sim.GroupDetaching:
		c.checkGivingUp(h.Group, []*sim.TargetGroup{h.TargetGroup})
		c.detachedFrom[h.Group] = append(c.detachedFrom[h.Group], h.TargetGroup)
	case sim.GroupEmptying:
		c.checkGivingUp(h.Group, h.Group.TargetGroups())
	case sim.GroupDeleting:
		if !byCutover {
			c.vandalized = append(c.vandalized, h.Group)
		} else if h.Force {
			c.checkGivingUp(h.Group, h.Group.TargetGroups())
			c.checkForce(h.Group)
		}
	case sim.ScalingIn:
		if c.greenExists() && h.Group != c.green && h.Group != c.kept && c.ours(h.Group) && h.Group.Max > 0 && !c.ownerActed {
			c.broken(1, "%s scaled in during the release", h.Group.Name)
		}
	case sim.InstanceEnding:
		c.checkEnd(h)
	case sim.RuleChanging:
		c.checkRuleChange(h)
	case sim.TargetGroupDeleting:
		if h.TargetGroup.Tags[serviceTag] != c.service {
			c.broken(4, "cutover deleted target group %s, which is not its own", h.TargetGroup.Name)
		}
	case sim.ScheduleDue:
		c.expectScheduled(h)
	case sim.AlarmDeleting:
		if !strings.HasPrefix(h.Alarm.Name, "cutover/"+c.service+"-v") {
			c.broken(4, "cutover deleted the alarm %s, which is not its own", h.Alarm.Name)
		}
	case sim.CallDenied:
		// The stack is denied, on purpose, whatever group lacks the tags, and so one that has gone.
		_, name, onGroup := strings.Cut(h.Denied, "autoScalingGroupName/")
		if g := c.world.Group(name); !isStack(h.Caller) || !onGroup || g != nil && g.Tags[serviceTag].Value+g.Tags[handedOverTag].Value+g.Tags[familyTag].Value != "" {
			c.report("the policy of `cutover iam`, or the stack's, does not allow %s", h.Denied)
		}
	case sim.GroupCreated, sim.GroupGone, sim.TargetHealthy, sim.ActionBegan, sim.InstanceGone, sim.ExecutionStarted:
	}
}

// follow keeps the figures about green up to date.
func (c *checker) follow() {
	if !c.greenExists() {
		return
	}
	for _, g := range c.world.Groups {
		if c.ours(g) && (g == c.green || g != c.kept && g.Healthy(g.TargetGroups()) > 0) && g.Desired > c.neededAt(c.world.Now()) {
			c.needed = append(c.needed, rise{c.world.Now(), g.Desired})
		}
	}
	targetGroups := c.green.TargetGroups()
	if len(targetGroups) > 0 || len(c.detachedFrom[c.green]) == 0 {
		c.proven = max(c.proven, c.green.Healthy(targetGroups))
	}
	for _, instance := range c.green.Instances {
		if instance.WasHealthy {
			c.greenMayHaveServed = "an instance of it had been healthy"
		} else if c.world.Registered(instance) && slices.ContainsFunc(targetGroups, func(tg *sim.TargetGroup) bool { return tg.FailsOpen() && c.world.Routed(tg) }) {
			c.greenMayHaveServed = "its target group had failed open"
		}
	}
}

func (c *checker) neededAt(t time.Time) int {
	needed := 0
	for i, r := range c.needed {
		if i == 0 || !r.at.After(t) {
			needed = r.capacity
		}
	}
	return needed
}

func (c *checker) checkGap() {
	if c.greenExists() && len(c.green.TargetGroups()) > 0 && c.world.Now().Sub(c.lastRead) > longestGap {
		c.greenMayHaveServed = "it had not been watched without a gap"
	}
}

// checkGivingUp judges a call that takes a group out of target groups or ends it.
func (c *checker) checkGivingUp(g *sim.Group, targetGroups []*sim.TargetGroup) {
	c.checkGap()
	if c.destroying {
		return
	}
	if g == c.kept && g != c.green {
		c.checkNotAlone(g, targetGroups)
		return
	}
	if g != c.green {
		c.checkProven(g.Name + " was given up")
	}
	if g != c.green && c.greenExists() && len(c.detachedFrom[g]) == 0 && g.Max > 0 && !c.recalling {
		c.checkCopied(g)
	}
	c.checkNotAlone(g, targetGroups)
}

func (c *checker) checkProven(what string) {
	// Nobody can act on a rise that reads do not show yet, or that comes
	// while the write is on its way.
	unseen := c.world.Timing.Stale
	if c.lateWrite {
		unseen += time.Minute
	}
	if needed := max(c.neededAt(c.world.Now().Add(-unseen)), 1); c.proven < needed {
		c.broken(1, "%s when green had reached %d healthy of the %d needed", what, c.proven, needed)
	}
}

func (c *checker) checkNotAlone(g *sim.Group, targetGroups []*sim.TargetGroup) {
	for _, tg := range targetGroups {
		healthy := tg.HealthyInstances()
		shared := slices.ContainsFunc(c.world.Groups, func(other *sim.Group) bool {
			return other != g && slices.Contains(append(other.TargetGroups(), c.detachedFrom[other]...), tg) && other.Desired > 0
		})
		alone := !slices.ContainsFunc(c.world.Groups, func(other *sim.Group) bool { return other != g && c.ours(other) })
		if (shared || alone || c.world.Weighted(tg)) && c.world.Routed(tg) && len(healthy) > 0 && !slices.ContainsFunc(healthy, func(i *sim.Instance) bool { return i.Group != g }) {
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
	case h.Force && len(h.Group.TargetGroups())+len(c.detachedFrom[h.Group]) == 0 && !slices.Contains(c.vandalized, h.Group):
		c.broken(2, "the worker %s ended without its termination hook", instance.ID)
	case !instance.Served && !instance.WasHealthy, slices.Contains(c.vandalized, h.Group):
	case c.world.InUse(instance) || c.world.Registered(instance):
		c.broken(2, "%s of %s ended before it had drained", instance.ID, h.Group.Name)
	case h.Force:
		c.broken(2, "%s of %s served, and ended without its termination hook", instance.ID, h.Group.Name)
	}
}

func (c *checker) checkRequests() {
	now, before := c.world.Requests, c.requests
	c.requests = now
	if len(c.vandalized) > 0 {
		return
	}
	if now.Cut > before.Cut {
		c.broken(2, "%d requests were cut", now.Cut-before.Cut)
	}
	if now.Unrouted > before.Unrouted && !c.destroying && !c.instancesDied && !c.misrouted && len(c.world.Groups) > 0 && c.proven > 0 {
		c.broken(2, "%d requests found no target", now.Unrouted-before.Unrouted)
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

func (c *checker) ownerChanged(g *sim.Group) {
	c.ownerActed = true
	delete(c.before, g)
}

func (c *checker) ownerChangedDuringRelease(g *sim.Group) {
	if c.before != nil {
		c.ownerChanged(g)
	}
}

func (c *checker) recordLost() { c.lostRecord = true }
