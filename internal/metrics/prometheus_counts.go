package metrics

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/cutover/cutover/metric"
)

// longestGap lets one scrape fail at Prometheus's default of a minute. What a counter
// gained over a longer time says too little about when it happened.
const longestGap = 150 * time.Second

const counterAdvice = `requests and errors each take a bare counter, such as http_requests_total{group="{{group}}"}`

// Counts reads the raw samples. increase() would extrapolate and miss a counter's first events,
// and a range query would repeat a sample for 5 minutes as if nothing had happened.
func (p prometheus) Counts(ctx context.Context, query metric.Query, span metric.Span) ([]metric.Series, error) {
	counters, err := p.samples(ctx, query, span)
	if err != nil {
		return nil, err
	}
	scrapes, err := p.scrapesOfNew(ctx, query, span, counters)
	if err != nil {
		return nil, err
	}
	var all []metric.Series
	for _, counter := range counters {
		points := increases(counter.Points, scrapes[targetOf(counter)], span)
		all = append(all, metric.Series{Labels: counter.Labels, Points: points})
	}
	return withPoints(all), nil
}

func (p prometheus) samples(ctx context.Context, query metric.Query, span metric.Span) ([]metric.Series, error) {
	query.Text += fmt.Sprintf("[%ds]", int((span.End.Sub(span.Start) + longestGap).Seconds()))
	all, isRange, err := p.instant(ctx, query, span.End)
	if refused, is := errors.AsType[*metric.Error](err); is && errors.Is(err, metric.ErrMalformed) {
		return nil, malformed("%s (%s)", refused.Reason, counterAdvice)
	}
	if err == nil && !isRange {
		return nil, malformed("the query gives no samples: %s", counterAdvice)
	}
	for i := range all {
		all[i].Points = slices.DeleteFunc(all[i].Points, func(p metric.Point) bool { return !isCount(p.Value) })
	}
	return all, err
}

type target struct{ job, instance string }

func targetOf(s metric.Series) target { return target{s.Labels["job"], s.Labels["instance"]} }

// scrapesOfNew reads `up` for the targets of the counters that appear during the span.
func (p prometheus) scrapesOfNew(
	ctx context.Context,
	query metric.Query,
	span metric.Span,
	counters []metric.Series,
) (map[target][]metric.Point, error) {
	var instances values
	for _, counter := range counters {
		if instance := targetOf(counter).instance; instance != "" && appears(counter.Points, span) {
			instances.all = append(instances.all, instance)
		}
	}
	if len(instances.all) == 0 {
		return nil, nil
	}
	instances.all = slices.Compact(slices.Sorted(slices.Values(instances.all)))
	query.Text = fmt.Sprintf("up{instance=~%q}", instances.join("|", regexp.QuoteMeta))
	all, err := p.samples(ctx, query, span)
	scrapes := map[target][]metric.Point{}
	for _, up := range all {
		scrapes[targetOf(up)] = up.Points
	}
	return scrapes, err
}

func appears(samples []metric.Point, span metric.Span) bool {
	for i, s := range samples {
		if s.At.After(span.Start) && !followsClosely(samples, i) {
			return true
		}
	}
	return false
}

func followsClosely(samples []metric.Point, i int) bool {
	return i > 0 && samples[i].At.Sub(samples[i-1].At) <= longestGap
}

// increases counts each event once, in the window of the scrape that first saw it.
// So a window without a scrape has no point, and nothing is spread over it.
func increases(samples, scrapes []metric.Point, span metric.Span) []metric.Point {
	sums := windows{span: span}
	var nextDue time.Time
	for i, s := range samples {
		var earlier metric.Point
		if i > 0 {
			earlier = samples[i-1]
		}
		if !followsClosely(samples, i) {
			// The counter is new only if the scrape before did without it. Otherwise the target
			// is, and its counts are of unknown age. Pushed metrics have no scrapes to go by.
			earlier.At = lastGoodScrape(scrapes, s.At)
			if isPushed := len(scrapes) == 0; isPushed && i == 0 {
				earlier.At = s.At
			}
		}
		gap := s.At.Sub(earlier.At)
		if gap > longestGap {
			continue
		}
		if wasReset := s.Value < earlier.Value; wasReset {
			earlier.Value = 0
		}
		sums.add(s.At, s.Value-earlier.Value)
		if nextDue = s.At.Add(gap); gap == 0 {
			nextDue = s.At.Add(span.Window)
		}
	}
	return sums.endingBefore(nextDue)
}

func lastGoodScrape(scrapes []metric.Point, before time.Time) (at time.Time) {
	for _, up := range scrapes {
		if up.Value == 1 && up.At.Before(before) {
			at = up.At
		}
	}
	return at
}
