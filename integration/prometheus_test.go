//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/google/go-cmp/cmp"

	"github.com/cutover/cutover/internal/sim/promql"
)

// watched is a sandbox that a real Prometheus scrapes.
type watched struct {
	account
	prometheus
}

func (a account) get(t *testing.T, path string) string {
	t.Helper()
	status, text, err := fetch(string(a)+path, "", nil)
	if status != http.StatusOK {
		t.Fatalf("%s: %d %s %v", path, status, text, err)
	}
	return text
}

// watch returns once the server can give a rate for each instance.
func watch(t *testing.T, aws account) watched {
	t.Helper()
	w := watched{aws, startPrometheus(t, aws.get(t, "/prometheus.yml"))}
	eventually(t, "Prometheus has scraped every instance twice", func() bool {
		return w.value(t, `count(rate(http_requests_total{code="200"}[1m]))`) == float64(aws.counts(t).Instances)
	})
	return w
}

// value is that of a query without labels, or 0 if it has none.
func (p prometheus) value(t *testing.T, query string) float64 {
	t.Helper()
	status, reply := p.ask(t, "/api/v1/query", url.Values{"query": {query + " or vector(0)"}})
	point := verdictOf(t, status, reply).Points[promql.Labels{}.String()]
	if len(point) != 2 {
		t.Fatalf("%s: %s", query, reply)
	}
	return point[1]
}

var urlKey = regexp.MustCompile(`url: \S+`)

// metricsFile writes a cutover.yaml whose metrics ask the server, and returns the flag that names it.
func (p prometheus) metricsFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cutover.yaml")
	if err := os.WriteFile(path, []byte(urlKey.ReplaceAllString(text, "url: "+string(p))), 0o600); err != nil {
		t.Fatal(err)
	}
	return " --file " + path
}

// example returns the first block of YAML on a page of the docs that has the text.
func example(t *testing.T, page, text string) string {
	t.Helper()
	for _, block := range yamlBlock.FindAllStringSubmatch(read(t, "../docs/"+page), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("docs/%s has no example with %q", page, text)
	return ""
}

// docsMetric gives the flags for the first example of docs/metrics.md.
func (p prometheus) docsMetric(t *testing.T) string {
	t.Helper()
	return p.metricsFile(t, example(t, "metrics.md", "provider: prometheus")) + " --metric errors"
}

// withCanary has a long bake, which a verdict cuts short.
const withCanary = " --canary 1 --bake 5m --settle 3s --yes"

func (a account) hasOnlyBlue(t *testing.T) {
	t.Helper()
	got := a.counts(t)
	if !slices.Equal(got.Groups, []string{"web-v001"}) || got.Instances != 2 || got.Templates != 1 ||
		got.TargetGroups != 1 || got.Errors == 0 || got.Failed != got.Errors {
		t.Errorf("got %+v, want web-v001 as it was, and no failed request but the image's own", got)
	}
}

func TestPrometheusCatchesAFlakyImageAtItsFirstInstance(t *testing.T) {
	w := watch(t, startSandbox(t, "--prometheus"))
	output := w.start(t, "deploy web --ami ami-flaky"+withCanary+w.docsMetric(t)).exits(3)
	says(t, output, "1 of 1 healthy", "Cause: the metric errors is", "above its max")
	w.hasOnlyBlue(t)
	if launched := w.value(t, `count(count_over_time(up{group="web-v002"}[1h]))`); launched != 1 {
		t.Errorf("Prometheus has seen %v instances of the new version, want 1", launched)
	}
}

func TestPrometheusCatchesAFlakyImageInPlace(t *testing.T) {
	w := watch(t, startSandbox(t, "--prometheus", "--owned"))
	before := w.describeOwned(t, oldVersion)
	const deploy = "deploy shop --from shop-asg --in-place --launch-template shop:4"
	flags := w.metricsFile(t, w.get(t, "/metrics.yaml")) + " --metric errors"
	says(t, w.start(t, deploy+withCanary+flags).exits(3), "Cause: the metric errors is", "above its max")
	if diff := cmp.Diff(before, w.describeOwned(t, oldVersion), everyField); diff != "" {
		t.Errorf("the group has changed (-before +after):\n%s", diff)
	}
	if failing := w.value(t, `count(count_over_time(http_requests_total{code="500"}[1h]))`); failing != 1 {
		t.Errorf("%v instances have failed requests, want 1", failing)
	}
}

func TestCountsFromPrometheusShowThatAnImageIsWorseThanBlue(t *testing.T) {
	aws := startSandbox(t, "--prometheus")
	// With three instances or more, the comparison can judge by instance, which is its quick way.
	four := &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: new("web-v001"),
		DesiredCapacity:      new(int32(4)),
	}
	must(autoscaling.NewFromConfig(aws.config()).UpdateAutoScalingGroup(t.Context(), four))(t)
	eventually(t, "blue has grown", func() bool { return aws.counts(t).Instances == 4 })
	w := watch(t, aws)
	flags := w.metricsFile(t, example(t, "compare.md", "requests:")) + " --metric errors"
	output := w.start(t, "deploy web --ami ami-flaky --bake 5m --settle 3s --yes"+flags).exits(3)
	says(t, output, "Cause: by the metric errors, green answered", "and blue 0.00%")
	if got := w.counts(t); !slices.Equal(got.Groups, []string{"web-v001"}) || got.Instances != 4 {
		t.Errorf("got %+v, want web-v001 alone", got)
	}
}

// rationer is a proxy that, once armed, answers 429 for a minute from the next query on.
type rationer struct {
	server http.Handler

	mu                     sync.Mutex
	armed                  bool
	until                  time.Time
	refused, answeredAfter int
}

func (r *rationer) arm() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.armed = true
}

func (r *rationer) refuses() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.armed && r.until.IsZero() {
		r.until = time.Now().Add(time.Minute)
	}
	if time.Now().Before(r.until) {
		r.refused++
		return true
	}
	if r.armed {
		r.answeredAfter++
	}
	return false
}

func (r *rationer) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	if r.refuses() {
		http.Error(out, "too many outstanding requests", http.StatusTooManyRequests)
		return
	}
	r.server.ServeHTTP(out, request)
}

func TestAGoodImageGoesLiveWhilePrometheusAnswers429ForAMinute(t *testing.T) {
	w := watch(t, startSandbox(t, "--prometheus"))
	limit := &rationer{server: httputil.NewSingleHostReverseProxy(must(url.Parse(string(w.prometheus)))(t))}
	proxy := httptest.NewServer(limit)
	defer proxy.Close()
	const deploy = "deploy web --ami ami-good --canary 1 --bake 5s --settle 3s --yes"
	p := w.start(t, deploy+prometheus(proxy.URL).docsMetric(t))
	p.readUntil("created web-v002")
	limit.arm()
	output := p.exits(0)
	says(t, output, "429", "the metric errors is 0")
	w.leaves(t, "web-v002", 2)
	proxy.Close() // after which its counts stand still
	if t.Logf("%d queries were refused", limit.refused); limit.refused < 2 || limit.answeredAfter == 0 {
		t.Errorf("%d queries were answered afterwards: want it to try again, and to wait for an answer",
			limit.answeredAfter)
	}
}

func TestThePlanTriesEachQueryOnPrometheus(t *testing.T) {
	w := watch(t, startSandbox(t, "--prometheus"))
	const file = "metrics:\n  tried:\n    provider: prometheus\n    url: here\n    max: 1000\n    query: '%s'\n"
	for _, test := range []struct {
		query string
		exit  int
		says  string
	}{
		{`count(up{group="{{group}}"}) * 111`, 0, "of blue is now 222."},
		{`count(up{instance_id=~"{{instances}}"}) * 111`, 0, "of blue is now 222."},
		{`count(up{instance=~"{{addresses}}:9100"}) * 111`, 0, "of blue is now 222."},
		{`http_request_total{group="{{group}}"}`, 0, "matches nothing"},
		{`sum(rate(http_requests_total{group="{{group}}"}))`, 2, "expected type range vector"},
	} {
		flags := w.metricsFile(t, fmt.Sprintf(file, test.query)) + " --metric tried"
		output := w.start(t, "plan web --ami ami-good"+flags).exits(test.exit)
		says(t, output, test.says)
	}
	w.leaves(t, "web-v001", 1)
}

func TestTheSandboxAnswersTheMetricThatItOffers(t *testing.T) {
	aws := startSandbox(t, "--prometheus")
	flags := prometheus(aws).metricsFile(t, aws.get(t, "/metrics.yaml")) + " --metric errors"
	says(t, aws.start(t, "deploy web --ami ami-flaky"+withCanary+flags).exits(3), "above its max")
	aws.hasOnlyBlue(t)
}
