package metrics

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	awscredentials "github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/metric"
)

var (
	noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	keys = awscredentials.NewStaticCredentialsProvider("AKIDEXAMPLE", "dummy", "the-session-token")
)

const oneSample = `{"status":"success","data":{"resultType":"scalar","result":[1767268800,"1"]}}`

// bench is a Reader whose every request, to whatever host, is answered in this process.
type bench struct {
	*Reader
	now time.Time
	// sent has the requests, but for those to a secret store, which world answers.
	sent        []*http.Request
	world       *sim.World
	secretReads []*http.Request
}

func newBench(serve http.HandlerFunc) *bench {
	b := &bench{now: noon, world: sim.New(noon, sim.Timing{}, 1)}
	client := sim.Client(func(r *http.Request) (*http.Response, error) {
		if r.Header.Get("X-Amz-Target") != "" {
			b.secretReads = append(b.secretReads, r)
			return b.world.Answer(r)
		}
		b.sent = append(b.sent, r)
		recorder := httptest.NewRecorder()
		serve(recorder, r)
		return recorder.Result(), nil
	})
	b.Reader = New(
		aws.Config{Region: sim.Region, Credentials: keys, HTTPClient: client},
		func() time.Time { return b.now },
	)
	return b
}

func answering(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func promQuery(text string) metric.Query {
	return metric.Query{
		Source: metric.Source{Provider: metric.Prometheus, URL: "https://prom.test"},
		Text:   text,
		Given:  true,
	}
}

// wantError also holds every error to the form that a terminal and a record need.
func wantError(t *testing.T, err, kind error, text string) metric.Error {
	t.Helper()
	got, is := errors.AsType[*metric.Error](err)
	if !is || !errors.Is(err, kind) || !strings.Contains(got.Reason, text) {
		t.Fatalf("got %#v, want the kind %q with %q", err, kind, text)
	}
	if strings.ContainsFunc(got.Reason, func(r rune) bool { return !unicode.IsPrint(r) }) ||
		strings.Contains(got.Reason, "<html") || len(got.Reason) > 600 {
		t.Errorf("it is not one short line of text: %q", got.Reason)
	}
	return *got
}

// shown gives each point as seconds after noon=value.
func shown(all []metric.Series, label string) string {
	var lines []string
	for _, series := range all {
		line := series.Labels[label]
		for _, p := range series.Points {
			line += fmt.Sprintf(" %g=%g", p.At.Sub(noon).Seconds(), p.Value)
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "; ")
}

func spanOf(length, window time.Duration) metric.Span {
	return metric.Span{Start: noon, End: noon.Add(length), Window: window}
}
