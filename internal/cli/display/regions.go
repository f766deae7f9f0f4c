package display

import (
	"errors"
	"fmt"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// NowRuns is one line on what serves in one of a service's regions.
func NowRuns(s fleet.Standing, history []*orchestrator.Release) string {
	switch {
	case errors.Is(s.Err, orchestrator.ErrNoRelease):
		return s.Label() + " has had no release, and is as it was."
	case s.Err != nil:
		return fmt.Sprintf("%s could not be read: %s", s.Label(), gist(s.Err.Error()))
	}
	g, release := mainGroup(s.Status.Groups), s.Status.Release
	if g.Name == "" {
		return s.Label() + " has no group."
	}
	version := byName(g.Version, history)
	line := fmt.Sprintf(
		"%s now runs %s in %s, with %d of %d healthy.",
		s.Label(),
		version,
		g.Name,
		g.Healthy,
		g.Desired,
	)
	if release.Unfinished() {
		line += fmt.Sprintf(
			" Release %d, %s: %s.",
			release.Number,
			subject(release, shortVersion(release)),
			Outcome(release),
		)
	}
	return line
}

// byName adds the AMI's name where a release has recorded it, since its ID differs from region to region.
func byName(version string, history []*orchestrator.Release) string {
	for _, r := range history {
		if r.Runs != nil && r.Runs.AMIName != "" && r.Plan.Version == version {
			return r.Runs.AMIName + ", " + version + ","
		}
	}
	return version
}

// InRegion says which region a message is about, if there are several.
func InRegion(region, message string) string {
	if region == "" || message == "" {
		return message
	}
	return region + ": " + message
}

// ServicesIn counts a run's services, and its releases if some service has one in each of several regions.
func ServicesIn(run *fleet.Run) string {
	names := map[string]bool{}
	for _, m := range run.Members {
		names[m.Name()] = true
	}
	switch service := run.OnlyService(); {
	case service != "":
		return service + " in " + Count(len(run.Members), "region")
	case len(names) < len(run.Members):
		return fmt.Sprintf("%s with %d regional releases", Count(len(names), "service"), len(run.Members))
	default:
		return Count(len(names), "service")
	}
}

// regionPlans has the whole plan of each region, since one service's are few enough to read.
func regionPlans(run *fleet.Run) (plans []string) {
	for _, m := range run.Members {
		if m.Plan != nil && m.State == fleet.Waiting {
			plans = append(plans, PlanText(InRegion(m.Region(), m.Title), m.Plan)+"\n")
		}
	}
	return plans
}
