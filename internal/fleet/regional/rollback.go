package regional

import (
	"fmt"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// SparedByRollback returns the regions in which a rollback with no number would take back
// something other than the service's latest deploy.
//
// That deploy got as far as the region where a deploy began last. An earlier region was part
// of it if it has had a deploy since the last good one there, perhaps in an earlier attempt.
func SparedByRollback(regions []Region) Left {
	last := newest(regions, isDeploy)
	if last < 0 {
		return nil // each region says for itself that there is nothing to go back from
	}
	since, left := regions[last].lastGoodBefore(regions[last].latest(isDeploy)), Left{}
	for i, region := range regions {
		switch deploy := region.latest(isDeploy); {
		case deploy == nil, i > last:
			left[region.Name] = "the latest deploy did not reach it"
		case i < last && !deploy.Started.After(since):
			left[region.Name] = "the latest deploy did not change it"
		case region.latest(hasOwnNumber).Plan.Kind == orchestrator.KindDestroy:
			left[region.Name] = "the service has been destroyed there"
		case deploy.State == orchestrator.StateRolledBack:
			left[region.Name] = fmt.Sprintf("release %d has already been rolled back", deploy.Number)
		}
	}
	return left
}

// lastGoodBefore is when the last deploy that succeeded before this one began, or zero.
func (r Region) lastGoodBefore(deploy *orchestrator.Release) time.Time {
	good := r.latest(func(other *orchestrator.Release) bool {
		return isDeploy(other) && other.State == orchestrator.StateSucceeded && other.Number < deploy.Number
	})
	if good == nil {
		return time.Time{}
	}
	return good.Started
}
