package scenarios

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/orchestrator"
)

var compareRuns = flag.Int("compare-runs", 3,
	"how many seeded releases TestTheComparisonsTimeToAVerdict makes by each source of counts")

const comparedRelease = `
image ami-old --errors 0.005
image ami-new --errors 0.3
template web ami-old
target-group web --rate 50
group web-old --template web:1 --target-groups web --capacity 4:4:4
%s
wait %ds
cutover deploy web --from web-old --ami ami-new --shift 10 --bake 1h --settle 0s --lease 30m %s
expect exit 3
expect output "green answered"
`

const countsInPrometheus = `prometheus
metric errors --provider prometheus --url http://prometheus.test --instance-label instance ` +
	`--requests "http_requests_total{group=""{{group}}""}" ` +
	`--errors "http_requests_total{group=""{{group}}"",code=""500""}"`

// TestTheComparisonsTimeToAVerdict confirms on whole releases what package judge measures on bakes alone.
func TestTheComparisonsTimeToAVerdict(t *testing.T) {
	t.Parallel()
	for _, source := range []struct {
		name, account, flags string
		median               time.Duration
	}{
		{"balancer", "", "--compare", 360 * time.Second},
		{"Prometheus", countsInPrometheus, "--metric errors", 75 * time.Second},
	} {
		t.Run(source.name, func(t *testing.T) {
			t.Parallel()
			var times []time.Duration
			for seed := range *compareRuns {
				// The start moves through the minute, whose edges matter to metrics.
				s := parse(t, "compared", fmt.Sprintf(comparedRelease, source.account, 60+7*seed%60, source.flags))
				played := s.Play(t.Context(), scenario.Options{Seed: uint64(seed)})
				if len(played.Problems) > 0 {
					t.Fatal(seed, played.Problems)
				}
				shifted := firstOf(played.Events, orchestrator.EventShare)
				times = append(times, firstOf(played.Events, orchestrator.EventRollingBack).Sub(shifted))
			}
			slices.Sort(times)
			median := times[len(times)/2]
			t.Logf("of %d runs, the median is %s, from %s to %s", len(times), median, times[0], times[len(times)-1])
			if median > source.median {
				t.Errorf("want a median of %s at most", source.median)
			}
		})
	}
}

func firstOf(events []cutover.Event, kind orchestrator.EventType) time.Time {
	return events[slices.IndexFunc(events, func(e cutover.Event) bool { return e.Type == kind })].Time
}
