package orchestrator

import (
	"slices"

	"github.com/cutover/cutover/metric"
)

// Given reports whether this process was given the source, and did not just find it in the record.
func (r *Run) Given(source metric.Source) bool {
	return slices.ContainsFunc(r.holder.Metrics, func(d metric.Definition) bool { return d.Source == source })
}
