package steps

import (
	"context"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// checkGates is no optional check: a gate that cannot be read cannot be passed.
func (p *planner) checkGates(ctx context.Context) error {
	if p.keeps() && len(p.work.Blue.TargetGroups) == 0 {
		p.refuse("--keep-old would leave %s working on the old version, since no load balancer keeps work from it: leave the flag out", p.blue.Name)
	}
	if len(p.spec.Alarms) == 0 {
		return nil
	}
	states, err := p.cloud.Monitor.AlarmStates(ctx, p.spec.Alarms)
	if err != nil {
		return err
	}
	for _, name := range p.spec.Alarms {
		switch state, exists := states[name]; {
		case !exists:
			limited, cancel := p.clock.WithTimeout(ctx, checkWithin)
			known, _ := p.cloud.Alarms.Prefixed(limited, string([]rune(name)[:1])) // only for a hint
			cancel()
			p.refuse("--alarm names the alarm %s, which does not exist in this account and region.%s", name, didYouMean(name, known))
		case state.Firing:
			p.warn("the alarm %s is already firing, and the release is rolled back if it still is when the bake starts: %s", name, clip(state.Reason, 200))
		case state.NoData:
			p.warn("the alarm %s has INSUFFICIENT_DATA, which passes", name)
		}
	}
	return nil
}

func (p *planner) trafficChecks() []check {
	s := p.work.Shift
	if s == nil || !p.spec.Compare {
		return nil
	}
	const minutes = 10
	return []check{{"whether there is traffic enough for --compare", func(ctx context.Context) error {
		traffic, err := p.cloud.Monitor.Traffic(ctx, s.Balancer, []string{s.Blue}, p.now.Add(-minutes*time.Minute), p.now)
		if refused(err) {
			return orchestrator.Refuse("--compare needs the balancer's metrics, and cutover %w", err)
		}
		if blue := traffic[s.Blue]; err == nil {
			p.facts.perMinute = new(int(total(blue).requests) / max(len(blue), 1))
		}
		return err
	}}}
}

func (p *planner) judgeTraffic() {
	if p.facts.perMinute == nil {
		return
	}
	if expected := *p.facts.perMinute * p.spec.Shift[0] / 100 * int(p.spec.Bake.Minutes()); expected < leastRequests {
		p.warn("at today's traffic green would get about %d requests in its first bake, and --compare needs %d: give a larger share or a longer --bake", expected, leastRequests)
	}
}
