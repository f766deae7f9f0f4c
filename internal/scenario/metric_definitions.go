package scenario

import (
	"slices"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/metric"
)

// defineMetric is an entry under metrics: in the cutover.yaml that every command of the scenario has.
type defineMetric struct {
	Name string `arg:""`
	command.MetricKeys
}

func (v *defineMetric) act(s *stage) error {
	s.metrics = slices.DeleteFunc(slices.Clone(s.metrics), func(d metric.Definition) bool { return d.Name == v.Name })
	s.metrics = append(s.metrics, v.Definition(v.Name))
	return nil
}
