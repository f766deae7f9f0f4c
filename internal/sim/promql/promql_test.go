package promql

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

// The integration tests compare many more queries with a real server's answers.

// counters has one that grows by 1 a second, and one that is born at 9 and ends.
func counters() []*Series {
	steady := &Series{Labels: Labels{Name: "steady"}}
	for second := int64(0); second <= 120; second += 15 {
		steady.Samples = append(steady.Samples, Sample{At: time.Unix(second, 0), Value: float64(100 + second)})
	}
	late := &Series{
		Labels:  Labels{Name: "late"},
		Samples: []Sample{{At: time.Unix(60, 0), Value: 9}, {At: time.Unix(75, 0), Value: 9}},
	}
	late.End(time.Unix(90, 0))
	return []*Series{steady, late}
}

func TestQuery(t *testing.T) {
	const nothing = `"result":[]`
	for _, c := range []struct{ query, at, want string }{
		{`increase(steady[1m])`, "125", `[125,"60"]`},
		{`rate(steady[15s])`, "120", nothing}, // the range is open at its start
		{`sum(steady)`, "419", `[419,"220"]`},
		{`sum(steady)`, "420", nothing},
		{`timestamp(steady)`, "125", `[125,"120"]`},
		{`increase(late[1m])`, "70", nothing},
		{`increase(late[1m])`, "95", `[95,"0"]`},
		{`late`, "95", nothing},
		{`late or vector(0)`, "95", `[95,"0"]`},
		{`rate(late[1m]) / rate(late[1m])`, "80", `[80,"NaN"]`},
		{`steady offset 1m`, "120", `"bad_data"`},
		{`steady > 1`, "120", `"bad_data"`},
		{`irate(steady[1m])`, "120", `"bad_data"`},
		{strings.Repeat("(", 5000), "120", "nested too deeply"},
	} {
		_, body := Query(counters(), url.Values{"query": {c.query}, "time": {c.at}}, time.Time{})
		if !strings.Contains(string(body), c.want) {
			t.Errorf("%.40s at %s: got %s, want %s", c.query, c.at, body, c.want)
		}
	}
}

func TestAQueryWithAPieceCutOutIsAnsweredOrRefused(t *testing.T) {
	const query = `(sum by (a) (rate(steady{a!~"\\d"}[1m])) or on () vector(-1)) / timestamp(late)`
	for from := range query {
		for _, to := range []int{from + 1, min(from+6, len(query)), len(query)} {
			cut := query[:from] + query[to:]
			status, body := Query(counters(), url.Values{"query": {cut}}, time.Unix(80, 0))
			if status != http.StatusOK && status != http.StatusBadRequest {
				t.Errorf("%s: %d %s", cut, status, body)
			}
		}
	}
}
