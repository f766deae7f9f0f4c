package judge

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/metric"
)

// counter gives an instance's count in the window at a time since noon, or NaN for none.
type counter func(instance int, at time.Duration) float64

func always(value float64) counter { return func(int, time.Duration) float64 { return value } }

func (count counter) answer(span metric.Span, instances int) (all []metric.Series) {
	for i := range instances {
		series := metric.Series{Labels: map[string]string{"instance": fmt.Sprint(i)}}
		for at := span.Start; at.Before(span.End); at = at.Add(span.Window) {
			series.Points = append(series.Points, metric.Point{At: at, Value: count(i, at.Sub(noon))})
		}
		all = append(all, series)
	}
	return all
}

// follow reads green beside a flawless blue, remembering nothing but what is stored, until it fails or the time is up.
func follow(
	t *testing.T,
	instances int,
	requests, errors counter,
	from, length time.Duration,
) (Verdict, time.Duration) {
	t.Helper()
	stored, _ := json.Marshal(NewLedger(noon, scrape))
	for after := from; ; after += scrape {
		var ledger Ledger
		if err := json.Unmarshal(stored, &ledger); err != nil || len(stored) > 400 {
			t.Fatalf("stored %s: %v", stored, err)
		}
		span := ledger.Span(noon.Add(after))
		if span.End.Sub(span.Start) > longestSpan {
			t.Fatalf("asked for %v", span)
		}
		verdict := ledger.Judge(Read{
			Span:  span,
			Green: NewCounts(span, requests.answer(span, instances), errors.answer(span, instances), "instance"),
			Blue:  NewCounts(span, always(200).answer(span, 4), nil, "instance"),
		}, Bake{length, noon.Add(length)}, noon.Add(after))
		if caughtUp := span.End.Equal(noon.Add(after)); verdict.Finding == Worse || after >= length && caughtUp {
			return verdict, after
		}
		stored, _ = json.Marshal(ledger)
	}
}

func TestMostInstancesTogetherFailGreenInThreeWindows(t *testing.T) {
	for _, test := range []struct {
		bad, of int
		quick   bool
	}{{3, 4, true}, {2, 4, false}, {2, 2, false}, {3, 6, false}, {4, 6, true}} {
		errors := func(instance int, _ time.Duration) float64 { return float64(min(max(test.bad-instance, 0), 1) * 6) }
		verdict, after := follow(t, test.of, always(20), errors, 0, time.Hour)
		if verdict.Finding != Worse || (after == 3*scrape) != test.quick {
			t.Errorf("%d bad of %d: %s after %s", test.bad, test.of, verdict.Finding, after)
		}
	}
}

func TestEveryMinuteCountsOnceHoweverLateItIsRead(t *testing.T) {
	const length = 3 * time.Hour
	badSpell := func(_ int, at time.Duration) float64 {
		if at >= time.Hour && at < time.Hour+10*time.Minute {
			return 6
		}
		return 0
	}
	for _, from := range []time.Duration{0, length} {
		verdict, after := follow(t, 4, always(20), always(0), from, length)
		want := fmt.Sprintf("over %d requests", after/time.Minute*4*4*20)
		if verdict.Finding != Alike || verdict.Lacking != "" || !strings.HasSuffix(verdict.Words, want) {
			t.Errorf("from %s: got %+v, want %s", from, verdict, want)
		}
		if verdict, _ := follow(t, 4, always(20), badSpell, from, length); verdict.Finding != Worse {
			t.Errorf("from %s, a bad spell went unseen: %+v", from, verdict)
		}
	}
}

func TestMissingCountsAreNoEvidence(t *testing.T) {
	without := func(missing func(at time.Duration) bool) counter {
		return func(_ int, at time.Duration) float64 {
			if missing(at) {
				return math.NaN()
			}
			return 20
		}
	}
	for want, requests := range map[string]counter{
		"no count of green's requests": always(math.NaN()),
		"of the 500 that each needs":   always(1),
		"stopped coming":               without(func(at time.Duration) bool { return at > 10*time.Minute }),
		"do not reach the end":         without(func(at time.Duration) bool { return at > 19*time.Minute }),
		"counts for 10 minutes of":     without(func(at time.Duration) bool { return at < 10*time.Minute }),
	} {
		verdict, _ := follow(t, 4, requests, always(0), 0, 20*time.Minute)
		passes := verdict.Finding == Alike && verdict.Lacking == ""
		if passes || !strings.Contains(verdict.Words+verdict.Lacking, want) {
			t.Errorf("got %+v, want %q", verdict, want)
		}
	}
	everyMinute := without(func(at time.Duration) bool { return at%time.Minute != 3*scrape })
	if verdict, _ := follow(t, 4, everyMinute, always(0), 0, 20*time.Minute); verdict.Finding != Alike ||
		verdict.Lacking != "" {
		t.Errorf("with a scrape a minute, got %+v", verdict)
	}
}

func TestErrorsCountOnlyBesideRequests(t *testing.T) {
	span := metric.Span{Start: noon, End: noon.Add(3 * scrape), Window: scrape}
	at := func(window int, value float64) metric.Point {
		return metric.Point{At: noon.Add(time.Duration(window) * scrape), Value: value}
	}
	one := map[string]string{"instance": "one"}
	requests := []metric.Series{
		{Labels: one, Points: []metric.Point{at(-1, 9), at(0, 10), at(1, 10), at(2, math.Inf(1)), at(3, 9)}},
		{Labels: one, Points: []metric.Point{at(0, 5), at(1, -1)}},
	}
	errors := []metric.Series{
		{Labels: one, Points: []metric.Point{at(0, 2), at(2, 7)}},
		{Points: []metric.Point{at(0, 1)}}, // it names no instance, and is green's all the same
	}
	got := NewCounts(span, requests, errors, "instance")
	if !slices.Equal(got.Known, []bool{true, true, false}) || !slices.Equal(got.All, []Count{{15, 3}, {10, 0}, {}}) ||
		len(got.Instances) != 1 || !slices.Equal(got.Instances[0], []Count{{15, 2}, {10, 0}, {}}) {
		t.Errorf("got %+v", got)
	}
}
