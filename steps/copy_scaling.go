package steps

import (
	"context"

	"github.com/cutover/cutover/cloud"
)

// copyScaling gives green blue's policies and their alarms while it boots, so
// that it can scale out from its first request. They go with the group, but
// for the alarms, which removeGreen deletes.
func (r *release) copyScaling(ctx context.Context) (progress, error) {
	if _, err := r.followGreen(ctx); err != nil {
		return again, err
	}
	fittings, err := r.readModel(ctx, whileBooting, cloud.Policies)
	if err != nil {
		return again, err
	}
	finished, err := r.copyFittings(ctx, fittings)
	return progress{Done: finished}, err
}
