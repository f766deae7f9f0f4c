// Package promql is the simulator's Prometheus server: stored samples, a small
// part of the query language, and the two HTTP calls that ask in it. What it
// does not know, it refuses as malformed.
//
// Like the rest of the simulator, it imports nothing from the product.
package promql

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"
)

// Name is the label that holds a metric's name.
const Name = "__name__"

// lookback is how long a selector goes on finding a series' last sample.
const lookback = 5 * time.Minute

// Labels identify a series.
type Labels map[string]string

// String is the same for equal labels.
func (l Labels) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, l[name]))
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

func (l Labels) only(names []string) Labels {
	kept := Labels{}
	for _, name := range names {
		if value, has := l[name]; has {
			kept[name] = value
		}
	}
	return kept
}

func (l Labels) unnamed() Labels {
	rest := maps.Clone(l)
	delete(rest, Name)
	return rest
}

// Sample is a scraped value, or with Stale the mark that a scrape no longer had the series.
type Sample struct {
	At    time.Time
	Value float64
	Stale bool
}

// Series has its oldest sample first.
type Series struct {
	Labels  Labels
	Samples []Sample
}

// End marks the series as stale, which ends the lookback at once.
func (s *Series) End(at time.Time) {
	if n := len(s.Samples); n > 0 && !s.Samples[n-1].Stale {
		s.Samples = append(s.Samples, Sample{At: at, Stale: true})
	}
}

// within leaves out the range's first instant, as Prometheus does from version 3.
func (s *Series) within(length time.Duration, end time.Time) []Sample {
	after := func(t time.Time) int {
		return sort.Search(len(s.Samples), func(i int) bool { return s.Samples[i].At.After(t) })
	}
	return s.Samples[after(end.Add(-length)):after(end)]
}

func (s *Series) latest(at time.Time) (Sample, bool) {
	recent := s.within(lookback, at)
	if len(recent) == 0 {
		return Sample{}, false
	}
	last := recent[len(recent)-1]
	return last, !last.Stale
}

func (s *Series) values(length time.Duration, end time.Time) []Sample {
	return slices.DeleteFunc(slices.Clone(s.within(length, end)), func(sample Sample) bool { return sample.Stale })
}
