package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file has promise 5 for the verdict "bad": a green with nothing wrong is not rolled back for what
// nobody saw, or what was not its doing. The verdicts "healthy", "drained" and "passed" show as other promises.

var judgingReads = []string{
	"DescribeTargetHealth", "DescribeInstanceHealth", "DescribeAlarms", metricsRead, sim.QueryMetrics,
}

type doubt struct {
	// unread holds the reads whose latest try failed in a way that passes.
	unread []string
	// refused says that AWS has turned a call down for good, which is a reason to turn back.
	refused bool
	// broken says that the scenario has broken an instance of green.
	broken     bool
	pausedAt   time.Time
	turnedBack bool
	// unfounded is what the release turned back on, if that says nothing against green.
	unfounded string
}

func passes(code string) bool {
	return slices.ContainsFunc(
		[]string{"Throttl", "Rate", "RequestLimit", "Internal", "Unavailable", "Contention"},
		func(part string) bool {
			return strings.Contains(code, part)
		},
	)
}

func (c *checker) noteAnswer(h sim.Happening) {
	d := &c.doubt
	d.unread = slices.DeleteFunc(d.unread, func(action string) bool { return action == h.Call })
	switch {
	case h.Code == "":
		c.noteReading(h)
	case !passes(h.Code):
		d.refused = true
	case slices.Contains(judgingReads, h.Call):
		d.unread = append(d.unread, h.Call)
	}
}

// hear takes from cutover's events only when it paused and when it turned back.
func (c *checker) hear(event cutover.Event) {
	if event.Type != orchestrator.EventPaused && event.Type != orchestrator.EventRollingBack {
		return
	}
	c.inEachService(func() {
		switch d := &c.doubt; {
		case c.service != event.Service || c.greenGroup() == nil:
		case event.Type == orchestrator.EventPaused:
			d.pausedAt = event.Time
		case !d.turnedBack:
			d.turnedBack, d.unfounded = true, c.unfoundedReason()
		}
	})
}

func (c *checker) unfoundedReason() string {
	now := c.world.Now()
	pauseRanOut := !c.doubt.pausedAt.IsZero() && now.Sub(c.doubt.pausedAt)+readToWrite >= c.flags.PauseTimeout
	green, wasWhole := c.greenOnTrial()
	if green == nil || c.ownerActed || c.doubt.refused || pauseRanOut || c.evidenceRanOut() ||
		c.somethingIsWrong(green) {
		return ""
	}
	whole := green.Healthy(green.TargetGroups()) >= green.Desired
	replacementHasTime := now.Sub(c.lost[c.greenGroup()])+readToWrite < c.flags.HealthTimeout.Limit
	switch {
	case len(c.doubt.unread) > 0 && (whole || now.Sub(green.Created) < c.flags.HealthTimeout.Limit):
		return "a failed " + c.doubt.unread[0]
	case !whole && wasWhole && replacementHasTime && !c.flags.Compare:
		return "the end of a healthy instance, whose replacement still had time"
	}
	return ""
}

// greenOnTrial is green's instances as a group, or nil if no verdict on them is due.
func (c *checker) greenOnTrial() (green *sim.Group, wasWhole bool) {
	if c.greenExists() && !c.over {
		return c.green, c.proven >= c.known(c.needed)
	}
	r := c.roll
	if r == nil || r.over {
		return nil, false
	}
	green = part(r.group, r.isGreen)
	green.Desired, green.Created = unitsOf(green, counts), r.began
	return green, slices.ContainsFunc(green.Instances, func(i *sim.Instance) bool { return i.WasHealthy })
}

func (c *checker) somethingIsWrong(green *sim.Group) bool {
	image := c.world.Images[c.world.LaunchesImage(green)]
	if image == nil || image.Broken || image.FailsIn != "" || image.Errors+image.Resets > 0 ||
		image.ApplicationCheck == "fails" || len(green.FailedLaunches()) > 0 {
		return true
	}
	if c.flags.Compare && !slices.Contains(c.doubt.unread, metricsRead) {
		return true // only the statistics can tell
	}
	return c.doubt.broken || anyHookFails(c.flags.Hook) ||
		slices.ContainsFunc(c.flags.Check, func(check string) bool { return strings.HasPrefix(check, "hangs") }) ||
		slices.ContainsFunc(c.flags.Alarm, func(name string) bool {
			return !slices.ContainsFunc(c.world.Alarms, func(a *sim.Alarm) bool {
				return a.Name == name && a.State != "ALARM"
			})
		})
}

func (c *checker) checkVerdict(release *cutover.Release) {
	if release != nil && release.ID == c.greenRelease && !release.Aborted && !release.Inconclusive &&
		c.doubt.unfounded != "" {
		c.broken(5, "%s was rolled back on %s", c.greenGroup().Name, c.doubt.unfounded)
	}
}

func (c *checker) greenBroken(g *sim.Group) {
	for _, s := range c.services {
		s.doubt.broken = s.doubt.broken || s.greenGroup() == g
	}
}
