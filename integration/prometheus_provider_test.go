//go:build integration

package integration

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/cutover/cutover/internal/metrics"
	"github.com/cutover/cutover/internal/sim/promql"
	"github.com/cutover/cutover/metric"
)

func (p prometheus) query(text string, about metric.Subject) metric.Query {
	return metric.Query{Source: metric.Source{Provider: metric.Prometheus, URL: string(p)}, Text: text, Subject: about}
}

func metricsReader() metric.Reader {
	return metrics.New(aws.Config{HTTPClient: &http.Client{}}, time.Now)
}

func TestPlaceholdersMatchOnlyTheirOwnSeriesInPrometheus(t *testing.T) {
	t.Parallel()
	// Each of these would match another, or end its string, if it were not escaped.
	groups := []string{
		"web", "web.v1", "webxv1", "web|api", "api", "web.*", "web (blue) [1]+?", `web"} or up{a="`, `web\`, `web\d`,
		"web's", "wéb 蓝", "$1 {{group}} #", "web\tv1",
	}
	addresses := []string{"10.0.1.1", "10.0.1.11", "110.0.1.1", "10.0.101", "10.0.1.2"}
	now := time.Now()
	var all []*promql.Series
	for label, values := range map[string][]string{"group": groups, "address": addresses} {
		for _, value := range values {
			all = append(all, &promql.Series{
				Labels:  promql.Labels{promql.Name: "up", label: value, "instance": value + ":9100"},
				Samples: []promql.Sample{{At: now.Add(-time.Second), Value: 1}},
			})
		}
	}
	server := startPrometheus(t, "")
	server.store(t, all)

	finds := func(text string, about metric.Subject, label string, want ...string) {
		t.Helper()
		answer, err := metricsReader().Latest(t.Context(), server.query(text, about), now)
		var got []string
		for _, series := range answer {
			got = append(got, series.Labels[label])
		}
		if slices.Sort(got); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s found %q, want %q: %v", text, got, want, err)
		}
	}
	for _, quote := range []string{`"`, `'`, "`"} {
		for _, group := range groups {
			for _, operator := range []string{"=", "=~"} {
				text := "up{group" + operator + quote + "{{group}}" + quote + "}"
				finds(text, metric.Subject{Group: group}, "group", group)
			}
		}
		two := []string{"10.0.1.1", "10.0.1.2"}
		finds("up{instance=~"+quote+"{{addresses}}:9100"+quote+"}", metric.Subject{Addresses: two}, "address", two...)
	}
}

func TestCountsFromPrometheusHaveEachEventOnce(t *testing.T) {
	t.Parallel()
	const window, absent = 15 * time.Second, -1
	start := time.Now().Add(-10 * time.Minute).Truncate(window)
	// The first scrape is before the span, and each of the others is in one of its windows.
	scraped := func(name, instance string, values ...float64) *promql.Series {
		series := &promql.Series{Labels: promql.Labels{promql.Name: name, "job": "web", "instance": instance}}
		for n, value := range values {
			if at := start.Add(time.Duration(n-1)*window + 4*time.Second); value == absent {
				series.End(at)
			} else {
				series.Samples = append(series.Samples, promql.Sample{At: at, Value: value})
			}
		}
		return series
	}
	server := startPrometheus(t, "")
	server.store(t, []*promql.Series{
		scraped("errors", "steady", 100, 101, 103, 103, 110),
		scraped("errors", "restarted", 100, 105, 2, 3, 3),
		scraped("errors", "first error", absent, absent, 9, 9, 10),
		scraped("up", "first error", 1, 1, 1, 1, 1),
		scraped("errors", "found late", absent, absent, 500, 501, 503),
		scraped("up", "found late", absent, absent, 1, 1, 1),
		scraped("errors", "failed scrape", 10, 11, absent, 15, 16),
		scraped("up", "failed scrape", 1, 1, 0, 1, 1),
	})
	span := metric.Span{Start: start, End: start.Add(4 * window), Window: window}
	answer := must(metricsReader().Counts(t.Context(), server.query("errors", metric.Subject{}), span))(t)
	got := map[string]string{}
	for _, series := range answer {
		for _, point := range series.Points {
			got[series.Labels["instance"]] += fmt.Sprintf("%d:%v ", point.At.Sub(start)/window, point.Value)
		}
	}
	want := map[string]string{
		"steady":        "0:1 1:2 2:0 3:7 ",
		"restarted":     "0:5 1:2 2:1 3:0 ",
		"first error":   "1:9 2:0 3:1 ",
		"found late":    "2:1 3:2 ",
		"failed scrape": "0:1 2:4 3:1 ",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("by window (-want +got):\n%s", diff)
	}
	for _, text := range []string{"sum(errors)", "rate(errors[1m])", "errors{"} {
		_, err := metricsReader().Counts(t.Context(), server.query(text, metric.Subject{}), span)
		if !errors.Is(err, metric.ErrMalformed) {
			t.Errorf("%s is no bare counter, and got: %v", text, err)
		}
	}
}
