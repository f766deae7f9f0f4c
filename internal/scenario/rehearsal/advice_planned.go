package rehearsal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/deploy/judge"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the advice on a release of a good image.

func (s setup) onPlanned(run Run) []finding {
	switch {
	case run.failedIn("wait-health"):
		return s.onNeverHealthy(run)
	case run.failedIn("bake") && run.found.Comparison.Finding == judge.TooLittle && run.found.FailedGate:
		s.spec.NoEvidence = orchestrator.NoEvidenceProceeds
		return s.withRemedy(
			"--no-evidence proceed",
			"At a rate of %s a second, --compare has too little to go by, and so rolls a good AMI back. Start with a higher traffic weight, give a longer --bake, or add --no-evidence proceed.",
			number(s.rate()),
		)
	case run.Exit != command.Done:
		return found("Fix this before the release: %s.", run.headline())
	}
	var findings []finding
	if took := run.lasted("wait-health"); took > s.spec.HealthTimeout*4/5 {
		findings = found(
			"Green takes %s to be healthy, and --health-timeout is %s, so a slightly slower boot is rolled back. Give --health-timeout %s.",
			short(took),
			short(s.spec.HealthTimeout),
			short(roomFor(s.healthyWithin())),
		)
	}
	if run.RequestsLost > 0 && s.inPlace && s.spec.SurgeOrDefault().N == 0 {
		findings = append(findings, found(
			"With --surge 0 an old instance ends before its replacement starts, which costs %s. If two can run at once, give --surge 1.",
			display.Count(run.RequestsLost, "request"),
		)...)
	} else if run.RequestsLost > 0 {
		findings = append(findings, s.onLosses("Even a good release", run)...)
	}
	if tg, drain := s.longest(timeToDrain); s.hasBlue() && s.spec.KeepOld == 0 && drain > time.Minute &&
		drain > run.Took/2 {
		findings = append(
			findings,
			found(
				"%s of the release's %s is the deregistration delay of %s. If no request lasts that long, lower it; blue can come back for as long as it lasts.",
				short(drain),
				short(run.Took),
				tg.Name,
			)...)
	}
	return findings
}

// onNeverHealthy names every limit that is too short, since each hides the next.
func (s setup) onNeverHealthy(run Run) []finding {
	enough, needs := roomFor(s.healthyWithin()), s.healthyWithin()
	var timeout, grace, hook string
	var remedies []string
	if s.spec.HealthTimeout < needs {
		timeout = fmt.Sprintf("--health-timeout %s cannot be met: give --health-timeout %s.",
			short(s.spec.HealthTimeout), short(enough))
		s.spec.HealthTimeout, remedies = enough, append(remedies, "--health-timeout "+short(enough))
	}
	if len(run.found.Replaced) > 0 {
		grace = fmt.Sprintf(
			"Auto Scaling replaces it first, after the grace period of %s: set the health check grace period of %s to %.0f seconds.",
			short(s.grace),
			s.blue.Name,
			enough.Seconds(),
		)
		s.grace, remedies = enough, append(remedies, "a grace period of "+short(enough))
	}
	if s.launchHook > 0 && !s.hooksContinue && s.launchHook <= s.boot-s.launch {
		hook = fmt.Sprintf(
			"The launch hook gives it up after %s, unless it sends heartbeats: set the hook's timeout to %.0f seconds.",
			short(s.launchHook), enough.Seconds())
		s.launchHook, remedies = enough, append(remedies, "a hook timeout of "+short(enough))
	}
	if len(remedies) == 0 {
		return found("Green does not become healthy, though it has the time: %s.",
			strings.Join(strings.Fields(run.Cause), " "))
	}
	return s.withRemedy(strings.Join(remedies, " and "), "An instance takes %s. %s", s.describeStart(),
		sentences(timeout, grace, hook))
}

// onLosses is for requests that were lost though blue was there to answer them.
func (s setup) onLosses(subject string, run Run) []finding {
	loses := fmt.Sprintf("%s loses %s", subject, display.Count(run.RequestsLost, "request"))
	for _, tg := range s.served() {
		switch {
		case s.failsOpenBelow(tg) > max(s.instances(s.blue.Desired), 1):
			s.targetGroups = slices.Clone(s.targetGroups)
			s.targetGroup(tg.ARN).MinHealthy, s.targetGroup(tg.ARN).MinHealthyPercent = 1, 0
			return s.withRemedy(
				"a minimum of 1 healthy target",
				"%s: while green is not healthy, %s is under its minimum of healthy targets, and sends requests to all. Lower that minimum, or use --shift.",
				loses,
				tg.Name,
			)
		case tg.Zonal:
			s.targetGroups = slices.Clone(s.targetGroups)
			s.targetGroup(tg.ARN).Zonal = false
			return s.withRemedy(
				"cross-zone load balancing on",
				"%s: cross-zone load balancing is off for %s, and clients stay with a zone that has lost its targets. Turn it on.",
				loses,
				tg.Name,
			)
		}
	}
	return found("%s. A report (--report FILE) shows which instances were unhealthy when.", loses)
}

func (s setup) onFullZone(run Run) []finding {
	zones := s.greensZones()
	switch {
	case run.Exit == command.Done && run.RequestsLost > 0:
		return s.onLosses("With "+zones[0]+" full, a release", run)
	case run.Exit == command.Done:
		return nil
	case s.blue.BalancedOnly:
		s.blue.BalancedOnly = false
		return s.withRemedy(
			"balanced-best-effort",
			"With %s full, no release can go out: %s is balanced-only, so Auto Scaling tries no other zone. Make it balanced-best-effort.",
			zones[0],
			s.blue.Name,
		)
	case len(zones) == 1:
		return found(
			"With %s full, no release can go out, since green has no other zone. Give --fallback-subnets in another zone that the load balancer is in.",
			zones[0],
		)
	}
	return found(
		"With %s full, the release ends %s: %s. A longer --health-timeout or --fallback-subnets gives Auto Scaling room to go elsewhere.",
		zones[0],
		run.Ending(),
		run.headline(),
	)
}

// onSetback is for trouble that a good release ought to outlast.
func (s setup) onSetback(run Run) []finding {
	switch {
	case run.failedIn("wait-health"):
		s.spec.HealthTimeout = roomFor(s.spec.HealthTimeout + s.spec.Lease)
		return s.withRemedy("--health-timeout "+short(s.spec.HealthTimeout),
			"With %s, a good AMI runs out of time. Give --health-timeout %s.", run.Title,
			short(s.spec.HealthTimeout))
	case run.Exit != command.Done:
		return found("With %s, a good AMI ends %s: %s.", run.Title, run.Ending(), run.headline())
	}
	return nil
}
