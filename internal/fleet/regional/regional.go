// Package regional decides which of a service's regions a command concerns. It goes by their
// histories alone, so the answer is the same whichever command made the releases, and on any machine.
//
// Of this module it imports only orchestrator.
package regional

import (
	"slices"

	"github.com/cutover/cutover/orchestrator"
)

// Region is one of a service's regions. A list of them is in the order in which they are released.
type Region struct {
	Name string
	// Releases are newest first.
	Releases []*orchestrator.Release
}

// Left maps each region that a command leaves as it is to the reason.
type Left map[string]string

// latest returns nil if no release matches.
func (r Region) latest(matches func(*orchestrator.Release) bool) *orchestrator.Release {
	if i := slices.IndexFunc(r.Releases, matches); i >= 0 {
		return r.Releases[i]
	}
	return nil
}

func isDeploy(r *orchestrator.Release) bool { return r.Plan.Kind == orchestrator.KindDeploy }

// hasOwnNumber leaves out a clean-up, which shares the number of the release before it.
func hasOwnNumber(r *orchestrator.Release) bool { return r.Plan.Kind != orchestrator.KindRetire }

// newest is the index of the region where a matching release began last, or -1.
func newest(regions []Region, matches func(*orchestrator.Release) bool) int {
	found := -1
	for i, region := range regions {
		release := region.latest(matches)
		if release != nil && (found < 0 || !release.Started.Before(regions[found].latest(matches).Started)) {
			found = i
		}
	}
	return found
}

// WithoutUnfinished leaves the regions that have no release under way. If none has, it keeps
// the one that had the latest, so that the command answers as it does for an ended release.
func WithoutUnfinished(regions []Region) Left {
	return without(regions, (*orchestrator.Release).Unfinished, "it has no unfinished release")
}

// WithoutPause is WithoutUnfinished for paused releases.
func WithoutPause(regions []Region) Left {
	isPaused := func(r *orchestrator.Release) bool { return r.Unfinished() && r.Pause != nil }
	return without(regions, isPaused, "it has no paused release")
}

func without(regions []Region, concerns func(*orchestrator.Release) bool, reason string) Left {
	left := Left{}
	for _, region := range regions {
		if len(region.Releases) == 0 || !concerns(region.Releases[0]) {
			left[region.Name] = reason
		}
	}
	if len(left) == len(regions) {
		delete(left, regions[max(newest(regions, hasOwnNumber), 0)].Name)
	}
	return left
}
