package gate

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/metric"
)

// This file holds the values of an answer to a metric's limits. It is pure.

// oldestPoint leaves room for CloudWatch, whose minutes come some minutes late.
const oldestPoint = 7 * time.Minute

// The ways in which an answer is no evidence.
var (
	errEmpty = errors.New("the query matches nothing")
	errNaN   = errors.New("the query gives NaN, as a ratio does without requests")
	errStale = fmt.Errorf("the newest data is over %.0f minutes old", oldestPoint.Minutes())
	errEarly = errors.New("the newest data is from before the bake")
	errStuck = errors.New("no new data has come since an earlier reading")
)

// Value is the newest point of one series.
type Value struct {
	metric.Point
	Labels map[string]string
}

// Values returns the series of an answer that are evidence, or else says why none is.
func Values(answer []metric.Series, since, now time.Time) ([]Value, error) {
	var values []Value
	why := errEmpty
	for _, series := range answer {
		if len(series.Points) == 0 {
			continue
		}
		switch newest := series.Points[len(series.Points)-1]; {
		case math.IsNaN(newest.Value):
			why = errNaN
		case now.Sub(newest.At) > oldestPoint:
			why = errStale
		case newest.At.Before(since.Truncate(time.Second)): // a point has the time of its start
			why = errEarly
		default:
			values = append(values, Value{newest, series.Labels})
		}
	}
	if len(values) == 0 {
		return nil, why
	}
	return values, nil
}

// newestOf needs at least one value.
func newestOf(values []Value) time.Time {
	return slices.MaxFunc(values, func(a, b Value) int { return a.At.Compare(b.At) }).At
}

// Baseline returns those of blue's values that a ratio can be taken to.
func Baseline(blue []Value) []Value {
	return slices.DeleteFunc(slices.Clone(blue), func(v Value) bool { return v.Value < 0 || math.IsInf(v.Value, 0) })
}

// Highest needs at least one value.
func Highest(values []Value) Value {
	highest := values[0]
	for _, v := range values {
		if v.Value > highest.Value {
			highest = v
		}
	}
	return highest
}

// Finding is one value, held to a metric's limits.
type Finding struct {
	metric.Point
	Labels map[string]string
	// Blue is nil if it is not known. Ceiling is the lower of max and max_ratio times Blue, or nil.
	Blue, Ceiling *float64
	// Breach names the limit that the value breaks, if it does.
	Breach string
	// amongSeveral says that the answer had other series too.
	amongSeveral bool
}

// Hold returns the worst of the values: one that breaks a limit, or else the nearest to doing so.
// Without a blue, max_ratio is left out.
func Hold(d metric.Definition, values, blue []Value) Finding {
	var worst Finding
	for i, v := range values {
		found := holdOne(d, v, counterpart(v, blue))
		sameVerdict := (found.Breach == "") == (worst.Breach == "")
		if i == 0 || sameVerdict && found.room(d) < worst.room(d) || !sameVerdict && found.Breach != "" {
			worst = found
		}
	}
	worst.amongSeveral = len(values) > 1
	return worst
}

// counterpart is blue's series with the same labels, as for one path, or else blue's highest.
func counterpart(v Value, blue []Value) *float64 {
	if len(blue) == 0 {
		return nil
	}
	if i := slices.IndexFunc(blue, func(b Value) bool { return maps.Equal(b.Labels, v.Labels) }); i >= 0 {
		return &blue[i].Value
	}
	return new(Highest(blue).Value)
}

func holdOne(d metric.Definition, v Value, blue *float64) Finding {
	found := Finding{Point: v.Point, Labels: v.Labels, Blue: blue, Ceiling: d.Max}
	ceiling := "its max of"
	if d.MaxRatio != nil && blue != nil {
		if allowed := *d.MaxRatio * *blue; d.Max == nil || allowed < *d.Max {
			found.Ceiling, ceiling = &allowed, "its max_ratio of "+exactly(*d.MaxRatio)+", which allows"
		}
	}
	switch {
	case found.Ceiling != nil && v.Value > *found.Ceiling:
		found.Breach = "above " + ceiling + " " + apart(*found.Ceiling, v.Value)
	case d.Min != nil && v.Value < *d.Min:
		found.Breach = "below its min of " + exactly(*d.Min)
	}
	return found
}

// room is how far the value is from its nearest limit. With no limit, the highest value has the least.
func (f Finding) room(d metric.Definition) float64 {
	switch value := f.Value; {
	case d.Min == nil && f.Ceiling == nil:
		return -value
	case d.Min == nil:
		return *f.Ceiling - value
	case f.Ceiling == nil:
		return value - *d.Min
	default:
		return min(*f.Ceiling-value, value-*d.Min)
	}
}

// Words gives the value, with its series and the limit that it breaks.
func (f Finding) Words(d metric.Definition) string {
	words := Number(f.Value)
	for _, limit := range []*float64{f.Ceiling, d.Min} {
		if limit != nil && *limit != f.Value && Number(*limit) == words {
			words = exactly(f.Value)
		}
	}
	if f.amongSeveral && len(f.Labels) > 0 {
		words += " for " + seriesName(f.Labels)
	}
	if f.Breach != "" {
		words += ", " + f.Breach
	}
	return words
}

func seriesName(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		quoted := strconv.Quote(name + "=" + labels[name]) // a server's text must stay text
		pairs = append(pairs, quoted[1:len(quoted)-1])
	}
	const longest = 120
	return "{" + describe.Clip(strings.Join(pairs, ", "), longest) + "}"
}

// Number is a value for people, with four digits or all of its whole ones.
func Number(value float64) string {
	if size := math.Abs(value); size >= 1000 && size < 1e15 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 4, 64)
}

// apart is Number, unless that would make a limit look the same as the value that breaks it.
func apart(limit, value float64) string {
	if Number(limit) == Number(value) {
		return exactly(limit)
	}
	return Number(limit)
}

func exactly(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
