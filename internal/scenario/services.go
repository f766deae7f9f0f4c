package scenario

import (
	"slices"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
)

// This file has what the checker knows of each service, and of its latest release.

type serviceState struct {
	service string
	// handedOver is what --from has named.
	handedOver []string
	destroying bool
	// asked is the flags of the latest command, if that was a deploy.
	asked command.Deploy
	// kept holds the groups that --keep-old has kept, oldest first.
	kept []*sim.Group
	// detached holds the instances that cutover has taken out of their groups, for --keep-failed.
	detached     []*sim.Instance
	failedRecord failedRecord
	// live is the group that the latest release left serving, and earlier what a rollback must restore.
	live    *sim.Group
	earlier *replaced
	// recall is the kept group that a rollback may go back to, once a release other than recallAfter has begun.
	recall      *sim.Group
	recallAfter string
	// ran has the image of each release that has gone live, by its number.
	ran map[int]string
	// stuck is set while a person is needed.
	stuck bool

	// These say how the stored release stands.
	releaseID            string
	wentLive, rolledBack bool

	// wasBetween and releaseBefore say how the latest command found the service.
	wasBetween    bool
	releaseBefore string
	// These hold the account as it was before the present release. Between releases, before is nil.
	before          map[*sim.Group]map[string]string
	rulesBefore     map[*sim.Rule][]sim.Weight
	templatesBefore []*sim.Template
	// rollingBack is set while a rollback command's release is unfinished, and followsRollback once another
	// has taken its place. If that fails, it must leave the groups as it found them, and no better.
	rollingBack, followsRollback bool
	// emptyBefore holds the groups that their owner had scaled to zero by then.
	emptyBefore []*sim.Group
	// These are the scenario's doing during the present release, and excuse what follows from them.
	ownerActed, lostRecord bool
	resized                []*sim.Group

	inPlaceMemory
	attempt
}

// attempt begins when cutover makes a green, or goes back to a kept group.
type attempt struct {
	green, blue *sim.Group
	flags       command.Deploy
	// greenRelease is the id of the release that it belongs to.
	greenRelease string
	// undoes is what the release that a rollback takes back had replaced.
	undoes *replaced
	// over is set once green has gone live.
	recalling, over, scheduleRan bool
	// needed is the highest desired capacity so far, with the time of each change.
	needed []rise
	// desired is each side's at the last look.
	desired map[*sim.Group]int
	// byLoad leaves out of needed what green was asked for while no request could reach it.
	byLoad []rise
	// proven is the most of green that has been healthy at once, and warm the most that was out of slow start.
	proven, warm int
	// lastRead is of green's health, and greenWritten when cutover last changed its group.
	lastRead, greenWritten time.Time
	// greenMayHaveServed says why green may not skip its drain, if it may not.
	greenMayHaveServed string
	// gave is the group that last lost traffic, at gaveAt, and is missed until answerableUntil.
	gave                    *sim.Group
	gaveAt, answerableUntil time.Time
	gates                   gateWatch
	doubt                   doubt
}

func (a *attempt) keeping() bool { return a.flags.KeepOld > 0 }

// turnTo makes a service the one that is judged.
func (c *checker) turnTo(service string) {
	i := slices.IndexFunc(c.services, func(s *serviceState) bool { return s.service == service })
	if i < 0 {
		i, c.services = len(c.services), append(c.services, &serviceState{service: service})
	}
	c.serviceState = c.services[i]
}

// inEachService leaves the same service in turn as it found.
func (c *checker) inEachService(judge func()) {
	present := c.serviceState
	for _, c.serviceState = range c.services {
		judge()
	}
	c.serviceState = present
}

// concerned is the service whose resource a Happening is about, or else the one in turn.
func (c *checker) concerned(h sim.Happening) *serviceState {
	for _, s := range c.services {
		switch {
		case h.Group != nil && s.owns(h.Group),
			h.Template != nil && h.Template.Tags[serviceTag] == s.service,
			h.Kind == sim.TargetGroupDeleting && h.TargetGroup.Tags[serviceTag] == s.service,
			h.Kind == sim.AlarmDeleting && s.ownsAlarm(h.Alarm):
			return s
		}
	}
	return c.serviceState
}

func (s *serviceState) owns(g *sim.Group) bool {
	if tag, tagged := g.Tags[serviceTag]; tagged {
		return tag.Value == s.service
	}
	return slices.Contains(s.handedOver, g.Name)
}

func (s *serviceState) isKept(g *sim.Group) bool { return slices.Contains(s.kept, g) }

// handOver passes a group on to the service in turn, unless another still depends on it.
func (c *checker) handOver(name string) {
	g := c.world.Group(name)
	for _, other := range c.services {
		if other == c.serviceState || g == nil || !other.owns(g) {
			continue
		}
		if other.before != nil || other.isKept(g) || other.live == g && other.earlier != nil {
			return
		}
		other.handedOver = slices.DeleteFunc(other.handedOver, func(named string) bool { return named == name })
	}
	if name != "" {
		c.handedOver = append(c.handedOver, name)
	}
}

func (c *checker) beginAttempt(green *sim.Group, recalling bool) {
	c.attempt = attempt{
		green:     green,
		undoes:    c.earlier,
		flags:     c.asked,
		recalling: recalling,
		lastRead:  c.world.Now(),
		desired:   map[*sim.Group]int{},
	}
	c.greenRelease, c.destroying = c.releaseID, false
	for _, g := range c.ourGroups() {
		if g != green && g.Max > 0 && !c.isKept(g) && (c.blue == nil || c.hasTraffic(g) || !c.hasTraffic(c.blue)) {
			c.blue = g
		}
	}
}

// noteGoingLive does not wait for a command to say so, since none may be there.
func (c *checker) noteGoingLive() {
	if c.recall != nil && c.releaseID != c.recallAfter {
		c.beginAttempt(c.recall, true)
		c.recall = nil
	}
	if !c.wentLive || c.over || c.roll != nil || !c.greenExists() || c.greenRelease != c.releaseID {
		return
	}
	c.over, c.live, c.earlier = true, c.green, nil
	c.kept = slices.DeleteFunc(c.kept, func(g *sim.Group) bool { return g == c.green })
	if c.blue == nil {
		return
	}
	if c.keeping() {
		c.kept = append(c.kept, c.blue)
	}
	c.earlier = &replaced{
		was:        c.before[c.blue],
		became:     c.settings(c.green),
		comparable: !c.ownerActed && !c.scheduleRan && !fellBack(c.green),
	}
}

// hasTraffic holds for workers too, and for a group whose target groups no rule has weighed against another.
func (c *checker) hasTraffic(g *sim.Group) bool {
	targetGroups := g.TargetGroups()
	if len(targetGroups) == 0 {
		return len(c.detachedFrom[g]) == 0
	}
	return !slices.ContainsFunc(targetGroups, func(tg *sim.TargetGroup) bool {
		return c.world.Weighted(tg) && !c.world.Routed(tg)
	})
}
