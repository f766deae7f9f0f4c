package judge

import (
	"math"
	"time"

	"github.com/cutover/cutover/metric"
)

// Counts is one side's requests and errors in each window of a span.
type Counts struct {
	// Known says which windows had a count of requests, if only of none.
	Known []bool
	All   []Count
	// Instances has the same windows for each instance that the answer tells apart.
	Instances [][]Count
}

// NewCounts joins the answers to a definition's two queries. Absent errors are zero only beside
// present requests: a window with no count of requests is not known, whatever its errors.
func NewCounts(span metric.Span, requests, errors []metric.Series, instanceLabel string) Counts {
	windows := int(span.End.Sub(span.Start) / span.Window)
	c := Counts{Known: make([]bool, windows), All: make([]Count, windows)}
	each := func(series metric.Series, visit func(window int, value float64)) {
		for _, p := range series.Points {
			inSpan := !p.At.Before(span.Start) && p.At.Before(span.End)
			if isCount := p.Value >= 0 && p.Value < math.MaxInt64; inSpan && isCount {
				visit(int(p.At.Sub(span.Start)/span.Window), p.Value)
			}
		}
	}
	instances := map[string][]Count{}
	for _, series := range requests {
		name := series.Labels[instanceLabel]
		each(series, func(window int, value float64) {
			if name != "" && instances[name] == nil {
				instances[name] = make([]Count, windows)
				c.Instances = append(c.Instances, instances[name])
			}
			c.Known[window] = true
			if c.All[window].Requests += value; name != "" {
				instances[name][window].Requests += value
			}
		})
	}
	for _, series := range errors {
		instance := instances[series.Labels[instanceLabel]]
		each(series, func(window int, value float64) {
			if c.Known[window] {
				c.All[window].Errors += value
			}
			if instance != nil && instance[window].Requests > 0 {
				instance[window].Errors += value
			}
		})
	}
	return c
}

// reach is the number of windows up to the newest known one.
func (c Counts) reach() int {
	n := len(c.Known)
	for n > 0 && !c.Known[n-1] {
		n--
	}
	return n
}

// WindowFor is the length of the windows for a metric that is read at that interval. It divides a minute.
func WindowFor(interval time.Duration) time.Duration {
	for _, window := range []time.Duration{15 * time.Second, 30 * time.Second} {
		if interval <= window {
			return window
		}
	}
	return time.Minute
}
