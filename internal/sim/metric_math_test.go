package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestExpressionsAreEvaluatedOrRefused(t *testing.T) {
	w := New(time.Unix(600, 0), Timing{}, 1)
	tg := w.AddTargetGroup(TargetGroup{Name: "web", Kind: "application"})
	tg.minutes[0] = &minute{requests: 100}
	tg.minutes[60] = &minute{requests: 200, errors: 50}
	tg.minutes[120] = &minute{requests: 300, published: w.now.Add(time.Minute)}
	search := func(terms string) string {
		return "SEARCH('{AWS/ApplicationELB,LoadBalancer,TargetGroup} " + terms + "', 'Sum', 60)"
	}
	requests, errors := search(`MetricName="RequestCount"`), search(`MetricName="HTTPCode_Target_5XX_Count"`)
	none := search(`MetricName="RequestCount" TargetGroup="web"`)
	const (
		insights = `SELECT SUM(RequestCount) FROM SCHEMA("AWS/ApplicationELB", LoadBalancer, TargetGroup)`
		refused  = "refused"
	)
	for expression, want := range map[string]string{
		"SUM(" + errors + ") / SUM(" + requests + ")":                                       "map[0:0 60:0.25]",
		"SUM(" + requests + ") / SUM(" + errors + ")":                                       "map[60:4]",
		"1 + 2 * (" + errors + " - 10)":                                                     "map[60:81]",
		"FILL(" + errors + ", 0)":                                                           "map[0:0 60:50 120:0]",
		"FILL(SUM(" + none + "), 0)":                                                        "",
		"MAX(" + search(`MetricName=("RequestCount" OR "HTTPCode_Target_5XX_Count")`) + ")": "map[0:100 60:200]",
		insights:                                "map[0:100 60:200]",
		insights + " WHERE TargetGroup = 'web'": "",
		insights + " WHERE TargetGroup = web":   refused,
		insights + " WHERE":                     refused,
		requests + " / " + errors:               refused,
		"SUM(" + requests:                       refused,
		search(`MetricName=Request`):            refused,
		search(`(MetricName="RequestCount"`):    refused,
		"1 + 1":                                 refused,
		"m1":                                    refused,
		"":                                      refused,
	} {
		c := calculation{w: w, end: 180}
		var got []string
		for _, series := range c.evaluate(expression) {
			got = append(got, fmt.Sprint(series.points))
		}
		if c.problem != "" {
			got = []string{refused}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %s %s, want %s", expression, got, c.problem, want)
		}
	}
}
