package preflight

import (
	"context"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/gate"
	"github.com/cutover/cutover/internal/deploy/judge"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// CheckGates is no optional check: a gate that cannot be read cannot be passed.
func (c *Candidate) CheckGates(ctx context.Context) error {
	if c.Keeps() && len(c.State.Blue.TargetGroups) == 0 {
		c.Refuse(
			"--keep-old would leave %s working on the old version, since no load balancer keeps work from it: leave the flag out",
			c.Blue.Name,
		)
	}
	if len(c.Spec.Alarms) == 0 {
		return nil
	}
	states, err := c.Cloud.Monitor.AlarmStates(ctx, c.Spec.Alarms)
	if err != nil {
		return err
	}
	for _, name := range c.Spec.Alarms {
		switch found, exists := states[name]; {
		case !exists:
			limited, cancel := c.Clock.WithTimeout(ctx, observe.CheckWithin)
			known, _ := c.Cloud.Alarms.Prefixed(limited, string([]rune(name)[:1])) // only for a hint
			cancel()
			c.Refuse("--alarm names the alarm %s, which does not exist in this account and region.%s", name,
				observe.DidYouMean(name, known))
		case found.Firing:
			c.Warn(
				"the alarm %s is already firing, and the release is rolled back if it still is when the bake starts: %s",
				name,
				describe.Clip(found.Reason, 200),
			)
		case found.NoData:
			c.Warn("the alarm %s has INSUFFICIENT_DATA, which passes", name)
		}
	}
	return nil
}

func (c *Candidate) trafficChecks() []check {
	s := c.State.AnyShift()
	if s == nil || !c.Spec.Compare {
		return nil
	}
	const minutes = 10
	return []check{{"whether there is traffic enough for --compare", func(ctx context.Context) error {
		since, busiest := c.Now.Add(-minutes*time.Minute), 0
		for _, pair := range s.Pairs() {
			traffic, err := c.Cloud.Monitor.Traffic(ctx, pair.Balancer, []string{pair.Blue}, since, c.Now)
			if observe.IsRefusal(err) {
				return orchestrator.Refuse("--compare needs the load balancer's metrics, and cutover %w", err)
			}
			if err != nil {
				return err
			}
			blue := traffic[pair.Blue]
			busiest = max(busiest, int(judge.Total(blue).Requests)/max(len(blue), 1))
		}
		c.Facts.perMinute = &busiest
		return nil
	}}}
}

func (c *Candidate) judgeTraffic() {
	if c.Facts.perMinute == nil {
		return
	}
	expected := *c.Facts.perMinute * c.Spec.Shift[0] / 100 * int(c.Spec.Bake.Minutes())
	if expected < judge.LeastRequests {
		c.Warn(
			"at today's traffic green would get about %d requests in its first bake, and --compare needs %d: give a higher traffic weight or a longer --bake",
			expected,
			judge.LeastRequests,
		)
	}
}

// warnOfFewCounts goes by blue's requests in a minute. A bake stays open for some minutes more to get enough.
func (c *Candidate) warnOfFewCounts(d metric.Definition, perMinute float64) {
	share, advice := 0.5, "a longer --bake"
	if c.State.AnyShift() != nil {
		share, advice = float64(c.Spec.Shift[0])/100, "a higher traffic weight or a longer --bake"
	} else if c.Spec.Canary != nil {
		canary := float64(c.Spec.Canary.Of(c.State.RequiredCapacity))
		share, advice = canary/(canary+float64(c.State.BlueHealthy)), "a larger --canary or a longer --bake"
	}
	expected := perMinute * share * (c.Spec.Bake + gate.EvidenceWait).Minutes()
	if expected < judge.LeastRequests && !d.ReportOnly {
		c.Warn("by the metric %s, green would get about %.0f requests before its first verdict is due, "+
			"and the comparison needs %d: give %s", d.Name, expected, judge.LeastRequests, advice)
	}
}
