//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cutover/cutover/internal/sim/promql"
)

// oddLives is ten minutes of scrapes, with all that can happen to a counter.
func oddLives(start time.Time) (all []*promql.Series) {
	random := rand.New(rand.NewPCG(1, 2))
	for n, life := range []struct {
		group, code string
		// These count scrapes. After the last, the series is marked stale if it ends.
		first, last, resetAt, failsAt int
		ends                          bool
		most                          int
	}{
		{group: "blue", code: "200", last: 40, most: 300},
		{group: "blue", code: "200", last: 40, resetAt: 20, most: 300},
		{group: "blue", code: "500", first: 9, last: 40, most: 3},
		{group: "blue", code: "200", last: 12, most: 300},
		{group: "green", code: "200", first: 15, last: 30, ends: true, most: 100},
		{group: "green", code: "500", first: 17, last: 40, failsAt: 25, most: 40},
		{group: "idle", code: "200", last: 40},
		{group: "a.b\"c\\d'é", code: "200", last: 40, most: 5},
	} {
		series := &promql.Series{Labels: promql.Labels{
			promql.Name: "requests", "group": life.group, "code": life.code,
			"instance": fmt.Sprintf("10.0.0.%d:9100", n),
		}}
		value, at := 9.0, time.Time{}
		for scrape := life.first; scrape <= life.last; scrape++ {
			// No query's range begins at a sample, where versions 2 and 3 differ.
			at = start.Add(time.Duration(scrape)*15*time.Second + time.Duration(n*1700+13)*time.Millisecond)
			if scrape == life.resetAt && scrape > 0 {
				value = 0
			}
			value += float64(random.IntN(life.most + 1))
			failed := scrape == life.failsAt && scrape > 0
			series.Samples = append(series.Samples, promql.Sample{At: at, Value: value, Stale: failed})
		}
		if life.ends {
			series.End(at.Add(15 * time.Second))
		}
		all = append(all, series)
	}
	twin := &promql.Series{Samples: all[0].Samples, Labels: promql.Labels{
		promql.Name: "twin", "group": "blue", "code": "200", "instance": "10.0.0.0:9100",
	}}
	return append(all, twin)
}

var (
	wellFormed = []string{
		`requests`, `typo`, `requests[1m]`, `(requests[1m30s])`, `{__name__="twin"}`, `requests{}`,
		`requests{code="500",}`, `requests{code!="500"}`, `requests{code=~"5.."}`, `requests{code=~"5"}`,
		`requests{group!~"blue|green"}`, `requests{missing=""}`, `requests{missing!=""}`, `requests{group=~""}`,
		`requests{group="a.b\"c\\d'é"}`, `requests{group='a.b"c\\d\'\u00e9'}`, "requests{group=~`a\\.b.*`}",
		`requests{group=~"a\\.b\"c\\\\d'\xc3\xa9"}`, `requests{instance=~"(10\\.0\\.0\\.1|10\\.0\\.0\\.2):.*"}`,
		`rate(requests[1m])`, `rate(requests[15s])`, `rate(requests[20s])`, `increase(requests[5m])`,
		`timestamp(requests)`, `timestamp((requests))`, `timestamp(sum(requests))`, `timestamp(rate(requests[1m]))`,
		`sum(requests)`, `SUM BY (group) (requests)`, `avg(requests) by (group, code)`, `count by () (requests)`,
		`min(requests)`, `max by (missing) (requests)`, `sum(typo)`, `sum by (__name__) ({code="200"})`,
		`max(rate(requests[1m]) / rate(requests[1m]))`, `sum(rate(requests[1m]) / rate(requests[1m]))`,
		`1 + 2 * 3 - 4 / 8 - 1`, `-requests * -2`, `1e3 / requests`, `.5`, `vector(1) / 0`, `0 / 0`, `-Inf`, `NaN`,
		`requests / twin`, `requests / sum(requests)`, `sum(twin) / on () sum(requests)`,
		`twin - on (instance) requests`, `twin or requests`, `typo or vector(0)`, `requests or on () vector(0)`,
		`sum(typo) or vector(0) / sum(requests)`, "sum( # of all\n requests\n)",
		`(sum(rate(requests{group="green",code=~"5.."}[1m])) or vector(0)) / sum(rate(requests{group="green"}[1m]))`,
	}
	cannotRun = []string{`rate({code="200"}[1m])`, `{code="200"} * 2`, `twin / on (group) requests`}
	malformed = []string{
		``,
		`sum(`,
		`sum(requests))`,
		`requests{`,
		`requests{code}`,
		`requests{code=500}`,
		`requests{code="5`,
		`requests{code=="500"}`,
		`requests{a="b" c="d"}`,
		`requests{group=~"a\.b"}`,
		`requests{group=~"("}`,
		`requests{group="\'"}`,
		`{}`,
		`{code=~".*"}`,
		`requests[0s]`,
		`requests[1.5m]`,
		`requests[1m`,
		`requests[30s1m]`,
		`requests[]`,
		`requests{__name__="requests"}`,
		`rate(requests)`,
		`sum(requests[1m])`,
		`sum(1)`,
		`rate(sum(requests)[1m])`,
		`rat(requests[1m])`,
		`Rate(requests[1m])`,
		`vector(requests)`,
		`requests or 0`,
		`requests[1m] / 2`,
		`requests requests`,
		`requests /`,
		`web-5xx{`,
		`requests{group={{group}}}`,
		`sum by (a) (requests) by (b)`,
	}
)

// verdict is a reply without what may differ: an error's words, and the order of the series.
type verdict struct {
	Status                int
	ErrorType, ResultType string
	// Points has each series' times and values in turn.
	Points map[string][]float64
}

func verdictOf(t *testing.T, status int, body string) verdict {
	t.Helper()
	reply := decode[struct {
		ErrorType string
		Data      struct {
			ResultType string
			Result     json.RawMessage
		}
	}](t, body)
	v := verdict{status, reply.ErrorType, reply.Data.ResultType, map[string][]float64{}}
	type pair []any
	add := func(labels promql.Labels, pairs ...pair) {
		for _, p := range pairs {
			for _, number := range p {
				key := labels.String()
				v.Points[key] = append(v.Points[key], must(strconv.ParseFloat(fmt.Sprint(number), 64))(t))
			}
		}
	}
	switch result := string(reply.Data.Result); v.ResultType {
	case "scalar":
		add(nil, decode[pair](t, result))
	case "vector", "matrix":
		for _, line := range decode[[]struct {
			Metric promql.Labels
			Value  pair
			Values []pair
		}](t, result) {
			add(line.Metric, append(line.Values, line.Value)...)
		}
	}
	return v
}

func TestTheSimulatorsPromQLAgreesWithPrometheus(t *testing.T) {
	t.Parallel()
	start := time.Now().Add(-20 * time.Minute).Truncate(time.Second)
	server, series := startPrometheus(t, ""), oddLives(start)
	server.store(t, series)
	after := func(seconds int64) string { return fmt.Sprint(start.Unix() + seconds) }

	points := 0
	agreed := func(form url.Values) (status int) {
		t.Helper()
		path := "/api/v1/query"
		status, simulated := promql.Query(series, form, time.Now())
		if form.Has("start") {
			path = "/api/v1/query_range"
			status, simulated = promql.QueryRange(series, form)
		}
		realStatus, reply := server.ask(t, path, form)
		want, got := verdictOf(t, realStatus, reply), verdictOf(t, status, string(simulated))
		if diff := cmp.Diff(want, got, cmpopts.EquateNaNs(), cmpopts.EquateApprox(1e-12, 0)); diff != "" {
			t.Errorf("%v (-Prometheus +simulator):\n%s", form, diff)
		}
		for _, line := range want.Points {
			points += len(line) / 2
		}
		return realStatus
	}

	for status, queries := range map[int][]string{
		http.StatusOK: wellFormed, http.StatusUnprocessableEntity: cannotRun, http.StatusBadRequest: malformed,
	} {
		for _, query := range queries {
			if got := agreed(url.Values{"query": {query}, "time": {after(400)}}); got != status {
				t.Errorf("%s got %d, want %d", query, got, status)
			}
			agreed(url.Values{"query": {query}, "start": {after(-30)}, "end": {after(960)}, "step": {"11"}})
		}
	}
	for _, span := range [][3]string{
		{after(0), after(60), "15s"}, {after(0), after(0), "1m"}, {after(60), after(0), "15"},
		{after(0), after(11_000), "1"}, {after(0), after(11_001), "1"}, {after(0), after(3), "0.5"},
		{after(0), after(60), "0"}, {after(0), after(60), ""}, {after(0), after(60), "1.5s"}, {after(0), "", "15"},
		{start.Format(time.RFC3339), after(60) + ".5", "15"}, {"yesterday", after(60), "15"},
	} {
		agreed(url.Values{"query": {"twin"}, "start": {span[0]}, "end": {span[1]}, "step": {span[2]}})
	}
	if t.Logf("compared %d points", points); points == 0 {
		t.Error("Prometheus had no samples")
	}
}
