package metrics

import (
	"math"
	"slices"
	"time"

	"github.com/cutover/cutover/metric"
)

// newest keeps each series' last point.
func newest(all []metric.Series) []metric.Series {
	all = withPoints(all)
	for i, series := range all {
		all[i].Points = series.Points[len(series.Points)-1:]
	}
	return all
}

func withPoints(all []metric.Series) []metric.Series {
	return slices.DeleteFunc(all, func(s metric.Series) bool { return len(s.Points) == 0 })
}

func isCount(value float64) bool { return value >= 0 && !math.IsInf(value, 0) }

// windows sums counts, which must come oldest first, by the windows of a span.
type windows struct {
	span metric.Span
	sums []metric.Point
}

// add takes the count of a time that ended at end.
func (w *windows) add(end time.Time, count float64) {
	if !end.After(w.span.Start) || end.After(w.span.End) || !isCount(count) {
		return
	}
	start := w.span.Start.Add((end.Sub(w.span.Start) - 1).Truncate(w.span.Window))
	if len(w.sums) == 0 || !w.sums[len(w.sums)-1].At.Equal(start) {
		w.sums = append(w.sums, metric.Point{At: start})
	}
	w.sums[len(w.sums)-1].Value += count
}

// endingBefore leaves out the windows to which a count that is due at that time would still belong.
func (w *windows) endingBefore(due time.Time) []metric.Point {
	return slices.DeleteFunc(w.sums, func(p metric.Point) bool { return !p.At.Add(w.span.Window).Before(due) })
}

// byWindow sums points of that width, each at its start, by the windows that had ended at whole.
// One that is wider than a window counts once, in the window where it ends.
func byWindow(all []metric.Series, width time.Duration, span metric.Span, whole time.Time) []metric.Series {
	for i, series := range all {
		sums := windows{span: span}
		for _, p := range series.Points {
			sums.add(p.At.Add(width), p.Value)
		}
		all[i].Points = sums.endingBefore(whole.Add(time.Nanosecond))
	}
	return withPoints(all)
}
