package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
)

// This file has the advice on releases of bad images.

func (s setup) onBroken(run Run) []finding {
	switch enough := roomFor(s.healthyWithin()); {
	case run.Missed:
		return found(
			"An AMI that never starts its application goes live, since nothing asks the application. Give --check, or a launch hook that the application completes.",
		)
	case run.RequestsLost > 0 && s.hasBlue() && s.spec.SurgeOrDefault().N > 0:
		return s.onLosses("A broken AMI", run)
	case !s.bootAssumed && run.lasted("wait-health") > 2*enough:
		was := s.spec.HealthTimeout
		s.spec.HealthTimeout = enough
		return s.withRemedy(
			"--health-timeout "+short(enough),
			"A broken AMI is given %s, where a good one needs %s at most. With --health-timeout %s you would know sooner.",
			short(was),
			short(s.healthyWithin()),
			short(enough),
		)
	}
	return nil
}

func (s setup) onLateDeath(run Run) []finding {
	tg, noticing := s.longest(timeToFail)
	notices := fmt.Sprintf("%s takes up to %s to notice a dead instance (%s, %s apart)", tg.Name, short(noticing),
		display.Count(tg.Failures, "check"), short(tg.Interval))
	quicker := s
	quicker.targetGroups = slices.Clone(s.targetGroups)
	for i := range quicker.targetGroups {
		tg := &quicker.targetGroups[i]
		tg.Interval, tg.Failures = min(tg.Interval, briskChecks), min(tg.Failures, 2)
	}
	switch {
	case !s.hasBlue() || len(s.served()) == 0:
		return nil
	case run.Exit != command.RolledBack && s.spec.KeepOld > 0:
		return found(
			"An AMI that dies at the last moment goes live: %s. `cutover rollback %s` is then the way back, for %s.",
			notices, s.spec.Service, short(s.spec.KeepOld))
	case run.Exit != command.RolledBack && s.inPlace:
		return found(
			"If the new instances die as the last old ones leave, the release is over before anyone knows: %s, and drains for only %s. Raise its deregistration delay to %.0f seconds.",
			notices,
			short(tg.Drain),
			roomFor(noticing).Seconds(),
		)
	case run.Exit != command.RolledBack:
		return found(
			"If green dies as blue is detached, blue is gone before anyone knows: %s, and drains for only %s. Raise its deregistration delay to %.0f seconds, or give --keep-old 10m.",
			notices,
			short(tg.Drain),
			roomFor(noticing).Seconds(),
		)
	case noticing > 3*briskChecks && run.RequestsLost > 0:
		return quicker.withRemedy(
			"a health check every "+short(briskChecks),
			"An AMI that dies late costs %s before blue is back: %s. Set the health check interval to %s, and the unhealthy threshold to 2.",
			display.Count(run.RequestsLost, "request"),
			notices,
			short(briskChecks),
		)
	}
	return nil
}

const briskChecks = 10 * time.Second

// comparing is the least bake that --compare takes.
const comparing = 5 * time.Minute

func (s setup) onFailedRequests(run Run) []finding {
	canShift := s.canShift()
	watching := slices.DeleteFunc(slices.Clone(s.alarms), func(a alarm) bool { return a.blind != "" })
	missed := fmt.Sprintf(
		"No gate would catch an AMI that passes its health checks and fails %.0f%% of requests: it goes live.",
		100*buggyFails)
	for _, a := range s.alarms {
		if a.blind != "" {
			missed += fmt.Sprintf(" The alarm %s does not count: %s.", a.name, a.blind)
		}
	}
	switch noticing := slices.IndexFunc(s.spec.Metrics, s.noticesErrors); {
	case !run.Missed && !s.weighted() && s.canary == 0 && canShift && run.RequestsLost > 0 && run.lasted("bake") > time.Minute:
		s.spec.Shift = []int{10, 100}
		return s.withRemedy(
			"--shift 10,100",
			"Green has half of the traffic until a gate catches it, which costs %s. With --shift 10,100 it has a tenth.",
			display.Count(run.RequestsLost, "request"),
		)
	case !run.Missed:
		return nil
	case noticing >= 0:
		return s.onMissedByMetric(s.spec.Metrics[noticing], missed)
	case len(watching) > 0:
		quickest := slices.MinFunc(watching, func(a, b alarm) int { return cmp.Compare(a.takes, b.takes) })
		was := s.spec.Bake
		s.spec.Bake = quickest.takes + time.Minute
		tried := s.withRemedy("--bake "+short(s.spec.Bake),
			"%s The alarm %s needs %s to fire, and the bake is over after %s. Give --bake %s.", missed,
			quickest.name, short(quickest.takes), short(was), short(s.spec.Bake))
		if s.spec.Bake > longestWait {
			tried[0].remedied = nil
		}
		return tried
	case s.spec.Compare:
		return found(
			"%s At a rate of %s a second, --compare has too little to go by, and --no-evidence lets it pass. Start with a higher traffic weight, or give a longer --bake.",
			missed,
			number(s.rate()),
		)
	case canShift:
		flags := "--compare"
		if s.spec.Compare = true; s.spec.Bake < comparing {
			flags, s.spec.Bake = "--bake "+short(comparing)+" "+flags, comparing
		}
		if !s.weighted() {
			flags, s.spec.Shift = "--shift 10,100 "+flags, []int{10, 100}
		}
		return s.withRemedy(flags, "%s Give an --alarm on 5xx answers or a --check, or else add %s.", missed, flags)
	}
	return found("%s Add an --alarm on its errors, with a --bake that lets it fire, or a --check.", missed)
}
