package metrics

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/metric"
)

func result(kind, value string) string {
	return `{"status":"success","data":{"resultType":"` + kind + `","result":` + value + `}}`
}

func TestPrometheusGivesEachSeriesNewestPoint(t *testing.T) {
	for body, want := range map[string]string{
		oneSample:              "0=1",
		result("vector", `[]`): "",
		result("vector", `[{"metric":{"i":"a"},"value":[1767268800.5,"NaN"]},{"metric":{"i":"b"},`+
			`"value":[1767268800,"+Inf"]}]`): "a 0.5=NaN; b 0=+Inf",
		result("matrix", `[{"metric":{"i":"a"},"values":[[1767268200,"1"],[1767268500,"2e-3"]]}]`): "a -300=0.002",
		result("vector", `[{"metric":{"i":"a"},"histogram":[1767268800,{"count":"1"}]}]`):          "",
		`{"warnings":["PromQL info: metric might not be a counter"],` + oneSample[1:]:              "0=1",
	} {
		b := newBench(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/api/v1/query" || r.PostFormValue("query") != "a + b" ||
				r.PostFormValue("time") != "1767268800" {
				t.Errorf("it asked %s for %v", r.URL, r.PostForm)
			}
			answering(200, body)(w, r)
		})
		all, err := b.Latest(t.Context(), promQuery("a + b"), noon)
		if got := shown(all, "i"); got != want || err != nil || len(b.sent) != 1 {
			t.Errorf("%s: got %q, %v in %d queries, want %q", body, got, err, len(b.sent), want)
		}
	}
}

func TestPrometheusErrorsAreClassed(t *testing.T) {
	refusal := func(kind, text string) string {
		return `{"status":"error","errorType":"` + kind + `","error":"` + text + `"}`
	}
	const page = "<html>\x1b[31m<h1>nginx</h1>"
	for _, c := range []struct {
		status     int
		body, want string
		kind       error
	}{
		{400, refusal("bad_data", `1:3: parse\n\u001b[2Jerror\u202e`), "400 Bad Request: 1:3: parse [2Jerror", metric.ErrMalformed},
		{400, refusal("bad_data", strings.Repeat("x", 9000)), "xxx", metric.ErrMalformed},
		{422, refusal("execution", "too many samples"), "too many samples", metric.ErrUnavailable},
		{503, refusal("timeout", "upstream: <html>busy"), "503 Service Unavailable: upstream:", metric.ErrUnavailable},
		{429, refusal("bad_data", "slow down"), "429", metric.ErrUnavailable},
		{200, refusal("bad_data", "odd"), "odd", metric.ErrMalformed},
		{502, page, "502 Bad Gateway", metric.ErrUnavailable},
		{404, page, "check that the url", metric.ErrMalformed},
		{401, page, "give the metric a token_env", metric.ErrDenied},
		{200, page, "something other than", metric.ErrUnavailable},
		{204, "", "something other than", metric.ErrUnavailable},
		{200, result("vector", `[{"value":[1,"many"]}]`), "something other than", metric.ErrUnavailable},
		{200, result("scalar", `[]`), "something other than", metric.ErrUnavailable},
		{200, result("string", `[1,"1"]`), "gives a string", metric.ErrMalformed},
		{200, `{"warnings":["store 2 is down"],` + oneSample[1:], "only a part", metric.ErrUnavailable},
		{200, oneSample + strings.Repeat(" ", largestAnswer), "more than 16 MiB", metric.ErrUnavailable},
	} {
		_, err := newBench(answering(c.status, c.body)).Latest(t.Context(), promQuery("x"), noon)
		wantError(t, err, c.kind, c.want)
	}
}

func TestAThrottledQuerySaysHowLongToWait(t *testing.T) {
	for asked, want := range map[string]time.Duration{
		"30": 30 * time.Second, noon.Add(time.Minute).Format(http.TimeFormat): time.Minute,
		"4000000000": time.Hour, "-5": 0, "soon": 0,
	} {
		_, err := newBench(answering(429, "", "Retry-After", asked)).Latest(t.Context(), promQuery("x"), noon)
		if got := wantError(t, err, metric.ErrUnavailable, "429").RetryAfter; got != want {
			t.Errorf("%s: got %s, want %s", asked, got, want)
		}
	}
}

func TestAnAnswerThatNeverEndsIsGivenUp(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	defer server.Close()
	reader, query := New(aws.Config{}, time.Now), promQuery("x")
	reader.timeLimit, query.URL = 20*time.Millisecond, server.URL
	_, err := reader.Latest(t.Context(), query, noon)
	wantError(t, err, metric.ErrUnavailable, "did not answer in time")
}

// rawSamples takes what shown gives.
func rawSamples(points string) string {
	if points == "" {
		return result("matrix", "[]")
	}
	var pairs []string
	for point := range strings.FieldsSeq(points) {
		at, value, _ := strings.Cut(point, "=")
		seconds, _ := strconv.Atoi(at)
		pairs = append(pairs, fmt.Sprintf(`[%d,"%s"]`, noon.Unix()+int64(seconds), value))
	}
	return result(
		"matrix",
		`[{"metric":{"job":"web","instance":"10.0.0.1:9100"},"values":[`+strings.Join(pairs, ",")+`]}]`,
	)
}

func TestPrometheusCountsEachEventOnce(t *testing.T) {
	for name, c := range map[string]struct{ samples, up, want string }{
		"steady":                    {samples: "-10=100 5=110 20=110 35=125", want: "0=10 15=0 30=15"},
		"scrapes on the boundaries": {samples: "0=1 15=3 30=6", want: "0=2 15=3"},
		"a reset":                   {samples: "-10=100 5=4 20=9", want: "0=4 15=5"},
		"a failed scrape":           {samples: "-10=100 5=110 35=130", want: "0=10 30=20"},
		"slow scrapes":              {samples: "-50=0 10=60 70=150", want: "0=60 60=90"},
		"a window not yet whole":    {samples: "-4=0 1=1 6=2 11=3 16=4 21=5", want: "0=3"},
		"NaN":                       {samples: "-10=1 5=NaN 20=4", want: "15=3"},
		"a first event":             {samples: "20=9 35=10", up: "5=1 20=1 35=1", want: "15=9 30=1"},
		"a target just found":       {samples: "20=90000 35=90007", up: "5=0 20=1 35=1", want: "30=7"},
		"pushed":                    {samples: "20=9", want: "15=9"},
		"a long outage":             {samples: "5=10 200=900 215=903", up: "-10=1 5=1 185=0 200=1", want: "0=10 210=3"},
		"born again":                {samples: "-10=50 200=2", up: "185=1 200=1", want: "195=2"},
		"a series that has ended":   {samples: "-25=1 -10=2", want: ""},
	} {
		b := newBench(func(w http.ResponseWriter, r *http.Request) {
			switch query := r.PostFormValue("query"); query {
			case "x[390s]":
				answering(200, rawSamples(c.samples))(w, r)
			case `up{instance=~"10\\.0\\.0\\.1:9100"}[390s]`:
				answering(200, rawSamples(c.up))(w, r)
			default:
				t.Errorf("%s: it asked %s", name, query)
			}
		})
		all, err := b.Counts(t.Context(), promQuery("x\n"), spanOf(4*time.Minute, 15*time.Second))
		if got := shown(all, ""); got != c.want || err != nil {
			t.Errorf("%s: got %q, %v, want %q", name, got, err, c.want)
		}
		if name == "steady" && len(b.sent) != 1 {
			t.Errorf("it took %d queries", len(b.sent))
		}
	}
}

func TestPrometheusCountsOnlyABareCounter(t *testing.T) {
	for _, serve := range []http.HandlerFunc{
		answering(400, `{"status":"error","errorType":"bad_data","error":"ranges only allowed for vector selectors"}`),
		answering(200, result("vector", "[]")),
	} {
		_, err := newBench(serve).Counts(t.Context(), promQuery("sum(x)"), spanOf(time.Minute, time.Minute))
		wantError(t, err, metric.ErrMalformed, "bare counter")
	}
}
