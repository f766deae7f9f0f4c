package scenario

import (
	"github.com/cutover/cutover"
	"github.com/cutover/cutover/orchestrator"
)

// This file holds a promote or an abort to the release that it names.

// releaseAnswered is the --release of a promote or an abort, or else 0.
func releaseAnswered(line commandLine) int {
	switch v := line.(type) {
	case *runPromote:
		return int(v.Release)
	case *runAbort:
		return int(v.Release)
	default:
		return 0
	}
}

// checkStoresOnlyItsRelease catches any act on another release, since each begins with a save of its record.
func (c *checker) checkStoresOnlyItsRelease(caller string, stored int) {
	if named := c.answers[caller]; named != 0 && named != stored {
		c.report("a command for release %d stored the record of release %d", named, stored)
	}
}

// reportsOnlyThePast reports whether a command has named a release that was rolled back before the latest began.
// The account then shows the later release, whose own ending is still to be judged.
func (c *checker) reportsOnlyThePast(line commandLine, release *cutover.Release) bool {
	named := releaseAnswered(line)
	isNamed := named != 0 && release != nil && release.Number == named
	return isNamed && release.State == orchestrator.StateRolledBack && release.ID != c.releaseID
}
