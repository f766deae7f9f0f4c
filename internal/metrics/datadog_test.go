package metrics

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/metric"
)

// datadogServer keeps to Datadog's API reference, and evaluates no query. Its one host
// has 10 events in every 20 seconds up to now, and the newest 40 seconds are missing or partial.
type datadogServer struct {
	now time.Time
	// leastInterval widens a narrower one.
	leastInterval time.Duration
}

func (d datadogServer) points(from, to time.Time, interval time.Duration) (times []int64, values []*float64) {
	for at := from.Truncate(interval); !at.After(to); at = at.Add(interval) {
		var value *float64
		if known := min(d.now.Add(-30*time.Second).Sub(at), interval); known > 0 {
			value = new(known.Seconds() / 2)
		}
		times, values = append(times, at.UnixMilli()), append(values, value)
	}
	return times, values
}

func (d datadogServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("DD-API-KEY") != "the-api-key" || r.Header.Get("DD-APPLICATION-KEY") != "the-app-key":
		answering(403, `{"errors":["Forbidden"]}`)(w, r)
	case route == "GET /api/v1/query":
		d.serveVersion1(w, r)
	case route == "POST /api/v2/query/timeseries" && r.Header.Get("Content-Type") == "application/json":
		d.serveVersion2(w, r)
	default:
		answering(404, `{"errors":["Not found"]}`)(w, r)
	}
}

func (d datadogServer) serveVersion1(w http.ResponseWriter, r *http.Request) {
	from, _ := strconv.ParseInt(r.FormValue("from"), 10, 64)
	to, _ := strconv.ParseInt(r.FormValue("to"), 10, 64)
	if from <= 0 || to <= from || to > d.now.Unix() || r.FormValue("query") == "" {
		answering(400, `{"errors":["from and to are in seconds"]}`)(w, r)
		return
	}
	times, values := d.points(time.Unix(from, 0), time.Unix(to, 0), 20*time.Second)
	var pairs [][2]*float64
	for i := range times {
		pairs = append(pairs, [2]*float64{new(float64(times[i])), values[i]})
	}
	_, _ = fmt.Fprintf(w, `{"status":"ok","series":[{"tag_set":["host:i-0a"],"pointlist":%s}]}`, asJSON(pairs))
}

func (d datadogServer) serveVersion2(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Data struct {
			Type       string
			Attributes struct {
				From, To, Interval int64
				Queries            []map[string]string
			}
		}
	}
	err := json.NewDecoder(r.Body).Decode(&in)
	asked := in.Data.Attributes
	if err != nil || in.Data.Type != "timeseries_request" || asked.From < 1e12 || asked.Interval < 1000 ||
		len(asked.Queries) != 1 || asked.Queries[0]["data_source"] != "metrics" || asked.Queries[0]["query"] == "" {
		answering(400, `{"errors":["Invalid request"]}`)(w, r)
		return
	}
	interval := max(time.Duration(asked.Interval)*time.Millisecond, d.leastInterval)
	times, values := d.points(time.UnixMilli(asked.From), time.UnixMilli(asked.To), interval)
	_, _ = fmt.Fprintf(w, `{"data":{"attributes":{"series":[{"group_tags":["host:i-0a"]}],"times":%s,"values":[%s]}}}`,
		asJSON(times), asJSON(values))
}

func asJSON[T any](value T) []byte {
	data, _ := json.Marshal(value)
	return data
}

func datadogQuery(t *testing.T, url string) metric.Query {
	t.Setenv("DD_API_KEY", "the-api-key")
	t.Setenv("DD_APP_KEY", "the-app-key\r\n")
	return metric.Query{
		Source: metric.Source{Provider: metric.Datadog, URL: url},
		Text:   "sum:x{*}.as_count()",
		Given:  true,
	}
}

func TestDatadogGivesOnlyWholePoints(t *testing.T) {
	now := noon.Add(5 * time.Minute)
	for leastInterval, want := range map[time.Duration]string{
		0:               "i-0a 0=30 60=30 120=30 180=30",
		2 * time.Minute: "i-0a 60=60 180=60",
	} {
		server := httptest.NewServer(datadogServer{now, leastInterval})
		defer server.Close()
		reader, query := New(aws.Config{}, func() time.Time { return now }), datadogQuery(t, server.URL)
		all, err := reader.Counts(t.Context(), query, spanOf(5*time.Minute, time.Minute))
		if got := shown(all, "host"); got != want || err != nil {
			t.Errorf("counts: got %q, %v, want %q", got, err, want)
		}
		all, err = reader.Latest(t.Context(), query, now)
		if got := shown(all, "host"); got != "i-0a 220=10" || err != nil {
			t.Errorf("latest: got %q, %v", got, err)
		}
	}
}

func TestALateDatadogPointKeepsItsTime(t *testing.T) {
	b := newBench(
		answering(200, `{"status":"ok","series":[{"pointlist":[[1767268080000.0,3],[1767268140000.0,null]]}]}`),
	)
	all, err := b.Latest(t.Context(), datadogQuery(t, ""), noon)
	if got := shown(all, ""); got != "-720=3" || err != nil || b.sent[0].URL.Host != "api.datadoghq.com" {
		t.Errorf("got %q, %v from %s", got, err, b.sent[0].URL)
	}
}

func TestDatadogErrorsAreClassed(t *testing.T) {
	query, span := datadogQuery(t, ""), spanOf(time.Minute, time.Minute)
	latest := func(serve http.HandlerFunc) error {
		_, err := newBench(serve).Latest(t.Context(), query, noon)
		return err
	}
	counts := func(serve http.HandlerFunc) error {
		_, err := newBench(serve).Counts(t.Context(), query, span)
		return err
	}
	wantError(
		t,
		latest(answering(200, `{"status":"error","error":"Error parsing query"}`)),
		metric.ErrMalformed,
		"parsing",
	)
	wantError(
		t,
		counts(answering(200, `{"errors":"timed out","data":{"attributes":{}}}`)),
		metric.ErrUnavailable,
		"timed out",
	)
	for _, read := range []func(http.HandlerFunc) error{latest, counts} {
		wantError(t, read(answering(400, `{"errors":["a","b"]}`)), metric.ErrMalformed, "a; b")
		wantError(t, read(answering(403, "")), metric.ErrDenied, "timeseries_query")
		wantError(t, read(answering(200, "{}")), metric.ErrUnavailable, "something other than")
		for status, want := range map[int]time.Duration{429: 42 * time.Second, 500: 0} {
			err := read(answering(status, "<html>", "X-RateLimit-Reset", "42"))
			if got := wantError(t, err, metric.ErrUnavailable, "").RetryAfter; got != want {
				t.Errorf("after %d it waits %s", status, got)
			}
		}
	}
	query.Text = "sum:x{*}"
	wantError(t, counts(nil), metric.ErrMalformed, ".as_count()")
}
