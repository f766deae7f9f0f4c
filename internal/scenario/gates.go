package scenario

import (
	"slices"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file has promise 9. A bake is taken to begin as early as it can: when green first has a healthy
// instance, or gets a share. It is over when green gets more, or blue gives something up.

const (
	// longestUnwatched is the longest gap between two readings that counts as watched.
	longestUnwatched = 30 * time.Second
	// bakeSlack is for the time that calls take.
	bakeSlack = time.Second
	// earliestPass is for --pass-early, which needs four minutes, of which the first may have begun before the bake.
	earliestPass = 3 * time.Minute

	checkRun    = "a run of a check"
	metricsRead = "GetMetricData"
)

type gateWatch struct {
	// present is nil outside a bake.
	present *bake
	past    []*bake
	// share is green's highest in any rule.
	share float64
	// begun says that green, at its present stage of growth, has had a bake begin.
	begun, canaryPassed bool
}

type bake struct {
	began, ended time.Time
	// comparable says that green has traffic in a target group of its own.
	comparable bool
	// alarms goes by name, and calls by action.
	alarms, calls map[string]*coverage
	// answers has the times of the queries that were answered, by action.
	answers map[string][]time.Time
}

type coverage struct {
	watched time.Duration
	last    time.Time
	// doubted is the time since a check became unsure, which is not yet in watched.
	doubted time.Duration
	unsure  bool
	// firing is the latest reading, and seenFiringBy the latest process to have had such a one.
	firing       bool
	seenFiringBy string
}

func (b *bake) read(readings map[string]*coverage, name string, now time.Time) *coverage {
	if readings[name] == nil {
		readings[name] = &coverage{last: b.began}
	}
	gate := readings[name]
	if gap := now.Sub(gate.last); gap <= longestUnwatched {
		gate.watched += gap
	}
	gate.last = now
	return gate
}

func (c *checker) beginBake() {
	c.gates.begun = true
	c.gates.present = &bake{began: c.world.Now(), alarms: map[string]*coverage{}, calls: map[string]*coverage{}}
	c.gates.present.answers = map[string][]time.Time{}
}

func (c *checker) noteReading(h sim.Happening) {
	switch b := c.gates.present; {
	case b == nil:
	case h.Kind == sim.AlarmRead:
		gate := b.read(b.alarms, h.Alarm.Name, c.world.Now())
		if gate.firing = h.Alarm.State == "ALARM"; gate.firing {
			gate.seenFiringBy = h.Caller
		}
	case h.Call == metricsRead, h.Call == sim.QueryMetrics:
		b.answers[h.Call] = append(b.answers[h.Call], c.world.Now())
		b.read(b.calls, h.Call, c.world.Now())
	}
}

// checkBegan counts a run of a check only if it is given an instance to ask.
// Those that are unsure count if a pass follows within a minute, or --no-evidence says to proceed.
func (c *checker) checkBegan(caller string, subject orchestrator.Subject, unsure bool) {
	c.inEachService(c.follow)
	s := c.commands[caller]
	if s == nil || s.gates.present == nil || len(subject.Instances) == 0 {
		return
	}
	b, before := s.gates.present, time.Duration(0)
	if earlier := b.calls[checkRun]; earlier != nil {
		before = earlier.watched
	}
	runs := b.read(b.calls, checkRun, c.world.Now())
	if s.flags.NoEvidence == string(orchestrator.NoEvidenceProceeds) || !unsure && !runs.unsure {
		return
	}
	runs.doubted, runs.watched, runs.unsure = runs.doubted+runs.watched-before, before, unsure
	if !unsure {
		if runs.doubted < time.Minute {
			runs.watched += runs.doubted
		}
		runs.doubted = 0
	}
}

// shareRose ends the bake of the last share, and begins the next. The rules of one share change one by one.
func (c *checker) shareRose(h sim.Happening) {
	share := c.greenShare(h.After)
	if share <= c.gates.share+0.005 {
		return
	}
	if c.gates.share > 0 {
		c.endBake(h.Caller)
	}
	c.gates.share = share
	c.beginBake()
	c.gates.present.comparable = true
}

func (c *checker) endBake(caller string) {
	b := c.gates.present
	if b == nil {
		return
	}
	c.gates.present, c.gates.canaryPassed = nil, true
	// With blue dead, green is all that there is, whatever the gates say.
	if c.recalling || c.stuck || c.lostRecord || c.blue != nil && c.doubt.turnedBack || c.roll != nil && c.roll.back {
		return
	}
	b.ended, c.gates.past = c.world.Now(), append(c.gates.past, b)
	c.checkBake(b, c.flags, caller)
}

// leastCompared is the shortest that a bake may be. Every gate but the comparison is still held to all of --bake.
func leastCompared(asked command.Deploy) time.Duration {
	if asked.PassEarly {
		return min(asked.Bake, earliestPass)
	}
	return asked.Bake
}

func (c *checker) checkBake(b *bake, asked command.Deploy, caller string) {
	green := c.greenGroup().Name
	compared := leastCompared(asked)
	if lasted := b.ended.Sub(b.began); lasted+bakeSlack < compared && caller != "" {
		c.broken(9, "%s was baked for %s of %s", green, lasted, asked.Bake)
	}
	for _, name := range asked.Alarm {
		switch gate := b.alarms[name]; {
		case gate == nil:
			c.broken(9, "%s passed a bake in which the alarm %s was never read", green, name)
		case gate.firing || gate.seenFiringBy == caller && caller != "":
			c.broken(9, "%s passed a bake in which the alarm %s was firing", green, name)
		case gate.watched+bakeSlack < asked.Bake:
			c.broken(9, "the alarm %s was watched for %s of a bake of %s", name, gate.watched, asked.Bake)
		}
	}
	c.checkMetrics(b, asked)
	switch runs := b.calls[checkRun]; {
	case len(asked.Check) == 0:
	case runs == nil:
		c.broken(9, "%s passed a bake in which no check was run", green)
	case runs.unsure:
		c.broken(9, "%s passed a bake at whose end a check had no evidence", green)
	case runs.watched+min(b.ended.Sub(runs.last), longestUnwatched)+bakeSlack < asked.Bake:
		c.broken(9, "the checks were run for %s of a bake of %s", runs.watched, asked.Bake)
	}
	// Metrics are kept, so one late read covers all that came before.
	if reads := b.calls[metricsRead]; asked.Compare && b.comparable &&
		(reads == nil || reads.last.Sub(b.began)+longestUnwatched+bakeSlack < compared) {
		c.broken(9, "%s passed --compare with no read of the metrics at the end of its bake", green)
	}
}

// checkGatesOf holds a deploy that found its release under way to the gates that it named itself.
func (c *checker) checkGatesOf(asked command.Deploy) {
	for _, b := range c.gates.past {
		more := asked
		more.Alarm = slices.DeleteFunc(slices.Clone(asked.Alarm), func(name string) bool {
			return slices.Contains(c.flags.Alarm, name)
		})
		more.Metric = slices.DeleteFunc(slices.Clone(asked.Metric), func(name string) bool {
			return slices.Contains(c.flags.Metric, name)
		})
		if more.Compare = asked.Compare && !c.flags.Compare; len(c.flags.Check) > 0 {
			more.Check = nil
		}
		c.checkBake(b, more, "")
	}
}
