package scenario

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

const twoImages = `
image ami-good --latency 100ms
image ami-flaky --errors 0.3
template good ami-good
template flaky ami-flaky
target-group web --rate 40
group good --template good:1 --target-groups web
group flaky --template flaky:1 --target-groups web
`

// scraped is an account that has run for some minutes.
type scraped struct {
	*testing.T
	world *sim.World
}

func scrape(t *testing.T, lines string) scraped {
	parsed, err := Read("test", strings.NewReader(twoImages+lines))
	if err != nil {
		t.Fatal(err)
	}
	world, err := parsed.Build(Start)
	if err != nil {
		t.Fatal(err)
	}
	s := scraped{t, world}
	s.wait(3 * time.Minute)
	return s
}

func (s scraped) wait(d time.Duration) { s.world.Do(s.world.Now().Add(d), func() {}) }

func (s scraped) ask(query string, header http.Header) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, sim.PrometheusURL+"/api/v1/query?query="+url.QueryEscape(query), nil)
	request.Header = header
	reply := httptest.NewRecorder()
	s.world.ServeHTTP(reply, request)
	return reply
}

func (s scraped) values(query string) (values []float64) {
	s.Helper()
	var reply struct {
		Data struct {
			Result []struct{ Value [2]json.Number }
		}
	}
	answer := s.ask(query, nil)
	if err := json.Unmarshal(answer.Body.Bytes(), &reply); err != nil || answer.Code != http.StatusOK {
		s.Fatalf("%s: %d %s: %v", query, answer.Code, answer.Body, err)
	}
	for _, line := range reply.Data.Result {
		value, _ := strconv.ParseFloat(line.Value[1].String(), 64)
		values = append(values, value)
	}
	return values
}

func (s scraped) wantBetween(query string, least, most float64) {
	s.Helper()
	if got := s.values(query); len(got) != 1 || got[0] < least || got[0] > most {
		s.Errorf("%s = %v, want one value from %v to %v", query, got, least, most)
	}
}

func (s scraped) wantNothing(query string) {
	s.Helper()
	if got := s.values(query); len(got) > 0 {
		s.Errorf("%s = %v, want no series", query, got)
	}
}

func TestInstancesCountTheirRequests(t *testing.T) {
	s := scrape(t, "prometheus")
	s.wantBetween(`sum(rate(http_requests_total[1m]))`, 39.9, 40.1)
	s.wantBetween(`sum(rate(http_requests_total{group="flaky",code="500"}[2m])) / 20`, 0.26, 0.34)
	s.wantNothing(`http_requests_total{group="good",code="500"}`)
	s.wantBetween(`count(count by (instance) (up{instance=~"127\\..*:9100"}))`, 4, 4)
	s.wantBetween(`sum(http_request_duration_seconds_sum{group="good"}) /
		sum(http_request_duration_seconds_count{group="good"})`, 0.1, 0.125)
}

func TestAFailedScrapeEndsASelectorButNotARate(t *testing.T) {
	s := scrape(t, "prometheus")
	broken, gone := s.world.Group("good").Instances[0], s.world.Group("good").Instances[1]
	broken.Broken = true
	s.world.Terminate(gone)
	s.wait(15 * time.Second)
	of := `{instance_id="` + broken.ID + `"}`
	s.wantBetween("up"+of, 0, 0)
	s.wantNothing("http_requests_total" + of)
	s.wantBetween("rate(http_requests_total"+of+"[1m])", 5, 10)
	s.wantNothing(`{instance_id="` + gone.ID + `"}`)
}

func TestScrapesAndDiscoveryCanBeSlow(t *testing.T) {
	s := scrape(t, "prometheus --scrape 1m")
	s.wantNothing(`rate(http_requests_total[1m])`)
	s.wantBetween(`sum(rate(http_requests_total[2m]))`, 39, 41)
	scrape(t, "prometheus --discovery 4m").wantNothing("up")
}

func TestPrometheusChangesNoRequest(t *testing.T) {
	with, without := scrape(t, "prometheus"), scrape(t, "")
	if with.world.Requests != without.world.Requests {
		t.Errorf("%+v with it, and %+v without", with.world.Requests, without.world.Requests)
	}
	if reply := without.ask("up", nil); reply.Code != http.StatusNotFound {
		t.Errorf("an account without Prometheus answered %d %s", reply.Code, reply.Body)
	}
}

func TestQueriesCanBeRefused(t *testing.T) {
	for lines, c := range map[string]struct {
		status int
		// cure is a header that gets an answer. Without one, time does.
		cure http.Header
	}{
		"prometheus --token sesame":                  {401, http.Header{"Authorization": {"Bearer sesame"}}},
		"prometheus --basic a:b":                     {401, http.Header{"Authorization": {"Basic YTpi"}}},
		"prometheus --tenant shop":                   {401, http.Header{"X-Scope-Orgid": {"shop"}}},
		"prometheus\nfail QueryMetrics 429 --for 4m": {429, nil},
		"prometheus\nfail QueryMetrics 503 --for 4m": {503, nil},
	} {
		s := scrape(t, lines)
		before := s.ask("up", nil).Code
		s.wait(time.Minute)
		if after := s.ask("up", c.cure).Code; before != c.status || after != http.StatusOK {
			t.Errorf("%s: answered %d and then %d", lines, before, after)
		}
	}
	s := scrape(t, "prometheus\nfail QueryMetrics Empty --times 1")
	s.wantNothing("count(up)")
	s.wantBetween("count(up)", 4, 4)
}
