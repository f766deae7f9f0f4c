package promql

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"
)

// kind is an expression's type, by the name that a reply has for it.
type kind string

const (
	scalar kind = "scalar"
	vector kind = "vector"
	matrix kind = "matrix"
)

// element is a member of a vector. A scalar is one element without labels.
type element struct {
	labels Labels
	value  float64
}

type expression interface {
	kind() kind
	at(time.Time) ([]element, error)
}

// distinct refuses elements that only the name they have lost told apart.
func distinct(elements []element) ([]element, error) {
	seen := map[string]bool{}
	for _, e := range elements {
		key := e.labels.String()
		if seen[key] {
			return nil, errors.New("vector cannot contain metrics with the same labelset")
		}
		seen[key] = true
	}
	return elements, nil
}

type number float64

func (number) kind() kind { return scalar }

func (n number) at(time.Time) ([]element, error) { return []element{{Labels{}, float64(n)}}, nil }

type toVector struct{ expression }

func (*toVector) kind() kind { return vector }

// selector is a range selector if it has a length.
type selector struct {
	series []*Series
	length time.Duration
}

func (s *selector) kind() kind {
	if s.length > 0 {
		return matrix
	}
	return vector
}

func (s *selector) at(t time.Time) (found []element, _ error) {
	for _, series := range s.series {
		if sample, present := series.latest(t); present {
			found = append(found, element{series.Labels, sample.Value})
		}
	}
	return found, nil
}

// timestamp gives the time of a scrape only for a bare selector. For anything else it gives the query's own time.
type timestamp struct{ expression }

func (f *timestamp) at(t time.Time) (times []element, _ error) {
	if s, bare := f.expression.(*selector); bare {
		for _, series := range s.series {
			if sample, present := series.latest(t); present {
				times = append(times, element{series.Labels.unnamed(), seconds(sample.At)})
			}
		}
		return distinct(times)
	}
	elements, err := f.expression.at(t)
	if err != nil {
		return nil, err
	}
	for _, e := range elements {
		times = append(times, element{e.labels.unnamed(), seconds(t)})
	}
	return distinct(times)
}

func seconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

// growth is increase, or rate.
type growth struct {
	of        *selector
	perSecond bool
}

func (*growth) kind() kind { return vector }

func (g *growth) at(t time.Time) (grown []element, _ error) {
	length := g.of.length
	for _, series := range g.of.series {
		samples := series.values(length, t)
		if len(samples) < 2 {
			continue
		}
		value := extrapolated(samples, t.Add(-length), t)
		if g.perSecond {
			value /= length.Seconds()
		}
		grown = append(grown, element{series.Labels.unnamed(), value})
	}
	return distinct(grown)
}

// extrapolated stretches a counter's growth to each end of the range that its samples come near,
// and otherwise by half a scrape, but never back to before the counter was zero.
func extrapolated(samples []Sample, start, end time.Time) float64 {
	first, last := samples[0], samples[len(samples)-1]
	grown := last.Value - first.Value
	for i, sample := range samples[1:] {
		if before := samples[i].Value; sample.Value < before {
			grown += before // a reset
		}
	}
	covered := last.At.Sub(first.At).Seconds()
	spacing := covered / float64(len(samples)-1)
	stretch := func(gap float64) float64 {
		if gap < 1.1*spacing {
			return gap
		}
		return spacing / 2
	}
	lead := first.At.Sub(start).Seconds()
	if grown > 0 {
		lead = min(lead, covered*first.Value/grown)
	}
	return grown * (stretch(lead) + covered + stretch(end.Sub(last.At).Seconds())) / covered
}

var aggregators = map[string]func([]float64) float64{
	"sum":   sum,
	"avg":   func(values []float64) float64 { return sum(values) / float64(len(values)) },
	"count": func(values []float64) float64 { return float64(len(values)) },
	"max":   overNumbers(slices.Max),
	"min":   overNumbers(slices.Min),
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

// overNumbers gives NaN only if all the values are.
func overNumbers(pick func([]float64) float64) func([]float64) float64 {
	return func(values []float64) float64 {
		if values = slices.DeleteFunc(values, math.IsNaN); len(values) == 0 {
			return math.NaN()
		}
		return pick(values)
	}
}

type aggregation struct {
	of      expression
	by      []string
	combine func([]float64) float64
}

func (*aggregation) kind() kind { return vector }

func (a *aggregation) at(t time.Time) (groups []element, _ error) {
	elements, err := a.of.at(t)
	values := map[string][]float64{}
	for _, e := range elements {
		labels := e.labels.only(a.by)
		key := labels.String()
		if values[key] == nil {
			groups = append(groups, element{labels: labels})
		}
		values[key] = append(values[key], e.value)
	}
	for i, group := range groups {
		groups[i].value = a.combine(values[group.labels.String()])
	}
	return groups, err
}

type binary struct {
	operator    string
	left, right expression
	// on, unless nil, has the labels by which the sides are matched.
	on []string
}

func (b *binary) kind() kind {
	if b.left.kind() == scalar && b.right.kind() == scalar {
		return scalar
	}
	return vector
}

func (b *binary) at(t time.Time) (results []element, _ error) {
	left, leftErr := b.left.at(t)
	right, rightErr := b.right.at(t)
	switch err := errors.Join(leftErr, rightErr); {
	case err != nil:
		return nil, err
	case b.operator == "or":
		return b.union(left, right), nil
	case b.left.kind() == scalar:
		for _, e := range right {
			results = append(results, element{e.labels.unnamed(), b.apply(left[0].value, e.value)})
		}
	case b.right.kind() == scalar:
		for _, e := range left {
			results = append(results, element{e.labels.unnamed(), b.apply(e.value, right[0].value)})
		}
	default:
		return b.pairs(left, right)
	}
	return distinct(results)
}

func (b *binary) matchedBy(e element) Labels {
	if b.on != nil {
		return e.labels.only(b.on)
	}
	return e.labels.unnamed()
}

func (b *binary) union(left, right []element) []element {
	taken := map[string]bool{}
	for _, e := range left {
		taken[b.matchedBy(e).String()] = true
	}
	return append(left, slices.DeleteFunc(right, func(e element) bool { return taken[b.matchedBy(e).String()] })...)
}

// pairs leaves out whatever has no partner.
func (b *binary) pairs(left, right []element) (results []element, _ error) {
	if len(left) == 0 {
		return nil, nil
	}
	partners := map[string]float64{}
	for _, e := range right {
		key := b.matchedBy(e).String()
		if _, twice := partners[key]; twice {
			return nil, fmt.Errorf("found duplicate series for the match group %s on the right hand-side", key)
		}
		partners[key] = e.value
	}
	for _, e := range left {
		labels := b.matchedBy(e)
		if partner, has := partners[labels.String()]; has {
			results = append(results, element{labels.unnamed(), b.apply(e.value, partner)})
		}
	}
	return distinct(results)
}

func (b *binary) apply(left, right float64) float64 {
	switch b.operator {
	case "+":
		return left + right
	case "-":
		return left - right
	case "*":
		return left * right
	default:
		return left / right
	}
}
