package judge

import (
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

const runs = 1000

var (
	firstSeed  = flag.Uint64("first-seed", 1, "the first of the seeds. Tune on others than those that the docs report.")
	allFigures = flag.Bool("all-figures", false, "also measure what was traded, and what fools the judge")
)

type change func(*service)

func usual(changes ...change) service {
	s := service{perSecond: 50, share: 0.1, greenSize: 4, bake: time.Hour, base: 0.005, jitter: 0.1, slower: 1}
	for _, change := range changes {
		change(&s)
	}
	return s
}

// Blue averages 0.5% between shared incidents, and with the other two kinds.
func independent(*service)    {}
func sharedBursts(s *service) { s.shared = &sim.SharedIncidents }
func clientBursts(s *service) { s.base, s.client = 0.0025, &sim.ClientStorms }
func instanceBursts(s *service) {
	s.base, s.instance = 0.0025, &sim.InstanceIncidents
}

func greenAt(rate float64) change { return func(s *service) { s.worse = rate - 0.005 } }

var bursts = []struct {
	name   string
	change change
}{{"independent", independent}, {"shared", sharedBursts}, {"instance", instanceBursts}, {"client", clientBursts}}

type source struct {
	name   string
	play   func(*traffic) outcome
	median time.Duration
}

var (
	balancer   = source{"balancer", (*traffic).byBalancer, 360 * time.Second}
	prometheus = source{"Prometheus", (*traffic).byPrometheus, 75 * time.Second}
)

type figure struct {
	// failed and undecided are numbers of runs, and median the time to any ending.
	failed, undecided int
	median            time.Duration
}

func (f figure) String() string {
	return fmt.Sprintf("%4d failed, %4d without evidence, median %4.0f s", f.failed, f.undecided, f.median.Seconds())
}

func (from source) measure(s service) (f figure) {
	var times []time.Duration
	for run := range uint64(runs) {
		ending := from.play(s.start(*firstSeed + run))
		if times = append(times, ending.after); ending.finding == Worse {
			f.failed++
		} else if ending.finding == TooLittle {
			f.undecided++
		}
	}
	slices.Sort(times)
	f.median = times[runs/2]
	return f
}

// TestTheComparisonsFigures holds the judge to the targets behind the first table of docs/compare.md.
func TestTheComparisonsFigures(t *testing.T) {
	for _, from := range []source{balancer, prometheus} {
		for _, kind := range bursts {
			t.Run(from.name+"/"+kind.name, func(t *testing.T) {
				t.Parallel()
				equal := from.measure(usual(kind.change))
				slight := from.measure(usual(kind.change, greenAt(0.02)))
				broken := from.measure(usual(kind.change, greenAt(0.3)))
				t.Logf("\nequal: %s\n2%%:    %s\n30%%:   %s", equal, slight, broken)
				if equal.failed+equal.undecided > runs/100 {
					t.Error("over 1% of equal greens were rolled back")
				}
				if slight.failed < runs*9/10 {
					t.Error("under 90% of the greens at 2% were caught")
				}
				if broken.failed < runs || broken.median > from.median {
					t.Errorf("want every green at 30%% caught, in a median of %s", from.median)
				}
			})
		}
	}
}

func TestTheComparisonsOtherTestsBearALongBake(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]change{
		"latency that swings":   func(s *service) { s.jitter = 0.5 },
		"bursts of its own 5xx": ownBursts(30 * time.Second),
	} {
		equal := balancer.measure(usual(change))
		if t.Logf("%s: %s", name, equal); equal.failed+equal.undecided > runs/100 {
			t.Errorf("%s: over 1%% of equal greens were rolled back", name)
		}
	}
}

func ownBursts(lasts time.Duration) change {
	return func(s *service) { s.own = &sim.Incidents{Every: time.Hour, Lasts: lasts, Adds: 0.1} }
}

// TestTheComparisonsLimits prints the other figures of docs/compare.md. It is a measurement, with no targets.
func TestTheComparisonsLimits(t *testing.T) {
	if !*allFigures {
		t.Skip("give -all-figures")
	}
	short := func(s *service) { s.bake = 5 * time.Minute }
	early := func(s *service) { s.passEarly = true }
	whole := func(s *service) { s.share = 1 }
	incidents := func(every, lasts time.Duration, adds float64) change {
		return func(s *service) { s.base, s.instance = 0.0025, &sim.Incidents{Every: every, Lasts: lasts, Adds: adds} }
	}
	for _, row := range []struct {
		name string
		service
	}{
		{"5m, equal, instance bursts", usual(short, instanceBursts)},
		{"5m, 2%", usual(short, greenAt(0.02))},
		{"5m, 5%", usual(short, greenAt(0.05))},
		{"5%", usual(greenAt(0.05))},
		{"1%", usual(greenAt(0.01))},
		{"10% against 5%", usual(func(s *service) { s.base, s.worse = 0.05, 0.05 })},
		{"30% at 1 request a second", usual(greenAt(0.3), func(s *service) { s.perSecond = 1 })},
		{"5m, twice as slow", usual(short, func(s *service) { s.slower = 2 })},
		{"latency swings by 1", usual(func(s *service) { s.jitter = 1 })},
		{"instance bursts of 2m", usual(incidents(4*time.Hour, 2*time.Minute, 0.3))},
		{"instance bursts that fail all", usual(incidents(time.Hour, 30*time.Second, 1))},
		{"instance bursts, one green", usual(instanceBursts, func(s *service) { s.greenSize = 1 })},
		{"own bursts of 2m", usual(ownBursts(2 * time.Minute))},
		{"100%, independent", usual(whole)},
		{"100%, shared bursts", usual(whole, sharedBursts)},
		{"100%, instance bursts", usual(whole, instanceBursts)},
		{"100%, client bursts", usual(whole, clientBursts)},
		{"100%, 2%", usual(whole, greenAt(0.02))},
		{"early, equal", usual(early)},
		{"early, 2%", usual(early, greenAt(0.02))},
		{"early, 2%, shared bursts", usual(early, greenAt(0.02), sharedBursts)},
		{"early, 2%, instance bursts", usual(early, greenAt(0.02), instanceBursts)},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Logf("balancer: %s | Prometheus: %s", balancer.measure(row.service), prometheus.measure(row.service))
		})
	}
}
