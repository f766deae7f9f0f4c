package fleet

import (
	"context"

	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// liveRegion is a member that has gone live, as a later region of its service finds it.
type liveRegion struct {
	member Member
	site   *site
}

type liveRegions []liveRegion

// liveBefore returns the regions where the run has released the member's service.
func (r *runner) liveBefore(m *Member) (live liveRegions) {
	if !m.Spread {
		return nil
	}
	for _, other := range r.run.Members {
		if other.Name() == m.Name() && other.State == Live {
			live = append(live, liveRegion{*other, r.sites[other.Place]})
		}
	}
	return live
}

var errWithdrawn = orchestrator.Refuse("not begun: an earlier region has been rolled back or released again since")

// stillServe keeps a version that has been taken back in one region from going on to the next.
func (live liveRegions) stillServe(ctx context.Context) error {
	for _, region := range live {
		switch record, err := region.site.account.Store.Load(ctx, region.member.Name()); {
		case err != nil:
			return retry.Unclassified(err)
		case region.member.superseded(region.member.Green, record):
			return errWithdrawn
		}
	}
	return nil
}
