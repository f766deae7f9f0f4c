package gate

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/metric"
)

var bakeBegan = time.Date(2030, 1, 7, 9, 0, 20, 0, time.UTC)

func TestWhichAnswersAreEvidence(t *testing.T) {
	series := func(after time.Duration, value float64) metric.Series {
		return metric.Series{Points: []metric.Point{{At: bakeBegan.Add(after), Value: value}}}
	}
	for name, c := range map[string]struct {
		answer []metric.Series
		now    time.Duration
		values int
		err    error
	}{
		"nothing":                     {err: errEmpty},
		"a series without points":     {answer: []metric.Series{{}}, err: errEmpty},
		"NaN":                         {answer: []metric.Series{series(0, math.NaN())}, err: errNaN},
		"an idle instance among two":  {answer: []metric.Series{series(0, math.NaN()), series(0, 1)}, values: 1},
		"infinity":                    {answer: []metric.Series{series(0, math.Inf(1))}, values: 1},
		"the minute before the bake":  {answer: []metric.Series{series(-80*time.Second, 1)}, err: errEarly},
		"a minute that began earlier": {answer: []metric.Series{series(-20*time.Second, 1)}, err: errEarly},
		"a series that stopped early": {answer: []metric.Series{series(0, 1)}, now: 8 * time.Minute, err: errStale},
	} {
		values, err := Values(c.answer, bakeBegan, bakeBegan.Add(c.now))
		if len(values) != c.values || !errors.Is(err, c.err) {
			t.Errorf("%s: got %v and %v", name, values, err)
		}
	}
}

func TestTheWorstValueIsHeldToTheLimits(t *testing.T) {
	paths := func(numbers ...float64) (values []Value) {
		for i, number := range numbers {
			values = append(
				values,
				Value{metric.Point{Value: number}, map[string]string{"path": string(rune('a' + i))}},
			)
		}
		return values
	}
	type limits = metric.Definition
	one, two := new(1.0), new(2.0)
	for _, c := range []struct {
		limits      limits
		green, blue []Value
		want        string
	}{
		{limits{Max: one}, paths(1), nil, "1"},
		{limits{Max: one}, paths(1.00001), nil, "1.00001, above its max of 1"},
		{limits{Max: one}, paths(math.Inf(1)), nil, "+Inf, above its max of 1"},
		{limits{Max: one}, paths(0, 3, 2), nil, "3 for {path=b}, above its max of 1"},
		{limits{Min: one}, paths(3, 2), nil, "2 for {path=b}"},
		{limits{Min: one, Max: two}, paths(2, 0.5), nil, "0.5 for {path=b}, below its min of 1"},
		{limits{MaxRatio: two}, paths(0), paths(0), "0"},
		{limits{MaxRatio: two}, paths(0.1), paths(0), "0.1, above its max_ratio of 2, which allows 0"},
		{limits{MaxRatio: two}, paths(3, 9), paths(1, 9), "3 for {path=a}, above its max_ratio of 2, which allows 2"},
		{limits{MaxRatio: two}, paths(1, 1, 17.5), paths(1, 9), "17.5 for {path=c}"},
		{limits{MaxRatio: two, Max: one}, paths(1.5), paths(9), "1.5, above its max of 1"},
		{limits{MaxRatio: two}, paths(12345.6), nil, "12346"},
	} {
		if got := Hold(c.limits, c.green, c.blue).Words(c.limits); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
	if usable := Baseline(paths(-1, math.Inf(1), 0)); len(usable) != 1 {
		t.Errorf("a ratio would be taken to %v", usable)
	}
}

func TestASeriesNameStaysText(t *testing.T) {
	if got, want := seriesName(map[string]string{"path": "\x1b[2J\n"}), `{path=\x1b[2J\n}`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// bakeThrough polls each second through an outage, and returns when the bake passed.
func bakeThrough(every, bake, from, outage time.Duration) (took time.Duration, tries int) {
	s := schedule{&state.MetricWatch{}, every, bakeBegan, bakeBegan.Add(bake), bake}
	for ; ; took += time.Second {
		now := bakeBegan.Add(took)
		switch {
		case !s.due(now):
		case took >= from && took < from+outage:
			tries++
			s.noteMiss(now, now.Add(time.Hour), 0)
		default:
			s.noteEvidence(now, true)
		}
		if s.passed() {
			return took, tries
		}
	}
}

func TestOnlyALongOutageLengthensABake(t *testing.T) {
	const bake = 20 * time.Minute
	for _, every := range []time.Duration{5 * time.Second, 15 * time.Second, time.Minute, 5 * time.Minute} {
		for from := time.Duration(0); from <= 6*time.Minute; from += 7 * time.Second {
			if took, _ := bakeThrough(every, bake, from, lastChance); took != bake {
				t.Errorf("every %s, with a short outage at %s: the bake took %s", every, from, took)
			}
			const outage = 7 * time.Minute
			took, tries := bakeThrough(every, bake, from, outage)
			if extra := took - bake; extra < outage-every || extra > outage+longestBackoff || tries > 12 {
				t.Errorf("every %s, with a long outage at %s: %s more, and %d tries", every, from, extra, tries)
			}
		}
	}
}

func TestASeriesThatHasStoppedIsNoEvidence(t *testing.T) {
	s := schedule{MetricWatch: &state.MetricWatch{}, every: 15 * time.Second}
	for _, look := range []struct {
		point, now time.Duration
		stuck      bool
	}{
		{0, 3 * time.Minute, false},
		{0, 4*time.Minute + 59*time.Second, false},
		{0, 5 * time.Minute, true},
		{time.Minute, 6 * time.Minute, false},
	} {
		if got := s.isStuck(bakeBegan.Add(look.point), bakeBegan.Add(look.now)); got != look.stuck {
			t.Errorf("%+v: got %t", look, got)
		}
	}
}

func TestBluesLastValueStandsInOnlyWhileItHasNoRequests(t *testing.T) {
	w := watch{d: metric.Definition{Name: "latency"}, env: &step.Env{State: &state.State{}}}
	w.env.RememberBlue("latency", 0.1)
	for why, want := range map[error]bool{
		errBlueIdle: true, errNaN: true, errEmpty: false, errStale: false, metric.ErrUnavailable: false,
	} {
		if _, earlier := w.blueIn(reading{blue: answer{err: why}}); earlier != want {
			t.Errorf("%v: got %t", why, earlier)
		}
	}
}
