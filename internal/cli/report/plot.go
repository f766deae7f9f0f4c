package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/orchestrator"
)

// This file draws what the gates measured.

// plot is a row's lines, in a box of 100 by 100 whose top is 0.
type plot struct {
	// Title is for a screen reader, and High and Low label the scale.
	Title, High, Low string
	Lines            []line
	Dots             []dot
}

type line struct{ Class, Path string }

type dot struct {
	X, Y         float64
	Class, Title string
}

// scale places values between low and high.
type scale struct{ low, high float64 }

// scaleOf has room for every number, and for zero.
func scaleOf(points timeline.Points) (s scale) {
	for _, p := range points {
		for _, number := range []*float64{p.Green, p.Blue, p.Min, p.Max} {
			if number != nil {
				s.low, s.high = min(s.low, *number), max(s.high, *number)
			}
		}
	}
	if s.low == s.high {
		s.high = 1
	}
	return s
}

func (s scale) y(value float64) float64 {
	// In halves, since the difference of two large numbers may be infinite.
	part := (value/2 - s.low/2) / max(s.high/2-s.low/2, math.SmallestNonzeroFloat64)
	return math.Round(1e4*(1-part)) / 1e2
}

func readingChart(on axis, r *cutover.Release, course *timeline.Timeline) chart {
	c, drawn := chart{Title: "Readings", axis: on}, map[string]bool{}
	for i, gate := range r.Readings() {
		series := course.Series[i]
		lane := row{Class: "plot", Label: gate.Gate, Aside: display.Tally(gate)}
		lane.Plot, lane.Bars = plotOf(on, series), gapsOf(on, series.Points)
		lane.Plot.Title = fmt.Sprintf("%s. The last: %s", lane.Aside, gate.Reading)
		for _, l := range lane.Plot.Lines {
			drawn[l.Class] = true
		}
		drawn["gap"], drawn["bad"] = drawn["gap"] || len(lane.Bars) > 0, drawn["bad"] || gate.Bad > 0
		c.Rows = append(c.Rows, lane)
	}
	blue, green := display.SideNames(&r.Plan)
	c.Legend = slices.DeleteFunc([]bar{
		{Class: "of-green", Text: green},
		{Class: "of-blue", Text: blue},
		{Class: "limit", Text: "limit"},
		{Class: "bad", Text: "bad reading"},
		{Class: "gap", Text: "no evidence"},
	}, func(key bar) bool { return !drawn[key.Class] })
	return c
}

func plotOf(on axis, series *timeline.Series) *plot {
	s := scaleOf(series.Points)
	p := &plot{
		High: timeline.Number(s.high, timeline.UsualDigits) + series.Unit,
		Low:  timeline.Number(s.low, timeline.UsualDigits) + series.Unit,
	}
	for _, l := range []struct {
		class string
		value func(timeline.Point) *float64
	}{
		{"limit", func(p timeline.Point) *float64 { return p.Min }},
		{"limit", func(p timeline.Point) *float64 { return p.Max }},
		{"of-blue", func(p timeline.Point) *float64 { return p.Blue }},
		{"of-green", func(p timeline.Point) *float64 { return p.Green }},
	} {
		if path := pathOf(on, s, series.Points, l.value); path != "" {
			p.Lines = append(p.Lines, line{l.class, path})
		}
	}
	for _, point := range series.Points {
		if point.Green == nil {
			continue
		}
		reading := orchestrator.Reading{
			Verdict: point.Verdict, Unit: series.Unit,
			Green: point.Green, Blue: point.Blue, Min: point.Min, Max: point.Max,
		}
		d := dot{X: on.percent(point.At), Y: s.y(*point.Green), Class: "of-green"}
		if d.Title = clock(point.At) + ": " + reading.String(); point.Verdict == timeline.Failed {
			d.Class = "bad"
		}
		p.Dots = append(p.Dots, d)
	}
	return p
}

// pathOf breaks the line wherever a value is missing, and between bakes.
func pathOf(on axis, s scale, points timeline.Points, value func(timeline.Point) *float64) string {
	// stub is half the width of a value that stands alone, which would otherwise not be seen.
	const stub = 0.8
	joined := func(i int) bool {
		return i > 0 && i < len(points) && !points[i].Apart && value(points[i-1]) != nil && value(points[i]) != nil
	}
	var path strings.Builder
	for i, p := range points {
		if value(p) == nil {
			continue
		}
		switch x, y := on.percent(p.At), s.y(*value(p)); {
		case joined(i):
			fmt.Fprintf(&path, "L%g %g", x, y)
		case joined(i + 1):
			fmt.Fprintf(&path, "M%g %g", x, y)
		default:
			fmt.Fprintf(&path, "M%.2f %gH%.2f", max(x-stub, 0), y, min(x+stub, 100))
		}
	}
	return path.String()
}

// gapsOf has a bar from each reading without evidence to the next that had some.
func gapsOf(on axis, points timeline.Points) (bars []bar) {
	for i := 0; i < len(points); i++ {
		if points[i].Green != nil {
			continue
		}
		from := points[i].At
		for i+1 < len(points) && points[i].Green == nil && !points[i+1].Apart {
			i++
		}
		gap := on.bar(timeline.Span{From: from, Until: points[i].At}, "gap", "no evidence")
		gap.Text, bars = "", append(bars, gap)
	}
	return bars
}

// measuredBy has a row in the table of the gates for each that measured something.
func measuredBy(r *cutover.Release) (readings []reading) {
	for _, gate := range r.Readings() {
		shown := verdicts[gate.Verdict]
		shown.Gate, shown.Step, shown.When = gate.Gate, gate.Step, clock(secondsFrom(r.Started, gate.Time))
		shown.Text = fmt.Sprintf("%s; %s", gate.Reading, display.Tally(gate))
		readings = append(readings, shown)
	}
	return readings
}
