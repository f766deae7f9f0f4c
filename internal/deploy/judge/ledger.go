package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/metric"
)

const (
	// reread is how much of the newest data each read asks for again. It may
	// still be amended, and it is all that the rule on instances looks at.
	reread = 5 * time.Minute
	// givenUp is the age at which a window that has not come is no longer asked for.
	givenUp = 20 * time.Minute
	// longestSpan bounds a query, however long nobody has read.
	longestSpan = 30 * time.Minute
	// longestGap is how much of a bake may have no data.
	longestGap = time.Minute
	// leastInstances is the fewest that can outvote a burst on one of them.
	leastInstances = 3
)

// Ledger is what is stored of a comparison by a team's own counts. Minutes that have
// settled go into its Tally, so neither it nor a query grows with the bake.
type Ledger struct {
	From   time.Time     `json:"from"`
	Window time.Duration `json:"window_ns"`
	Tally  Tally         `json:"tally,omitzero"`
	// Known counts the minutes of the Tally for which both sides had data.
	Known int `json:"known,omitempty"`
	// Before is blue's earlier minutes, once they are needed.
	Before Count `json:"before,omitzero"`
}

// NewLedger starts a bake's, for a metric that is read at that interval.
func NewLedger(began time.Time, interval time.Duration) Ledger {
	window := WindowFor(interval)
	return Ledger{From: began.Truncate(window), Window: window}
}

// Span is what the next read should ask for. It is empty until a window has ended.
func (l *Ledger) Span(now time.Time) metric.Span {
	start := l.From.Add(time.Duration(l.Tally.Minutes) * time.Minute)
	length := min(max(now.Sub(start), 0), longestSpan).Truncate(l.Window)
	return metric.Span{Start: start, End: start.Add(length), Window: l.Window}
}

// NextRead is when to read again, after a read of that span.
func (l *Ledger) NextRead(read metric.Span, now time.Time, interval time.Duration) time.Time {
	switch {
	case now.Sub(read.End) >= l.Window:
		return now // it is catching up
	case l.Window < time.Minute:
		return read.End.Add(l.Window) // a short window is whole as soon as it ends
	default:
		return now.Add(interval)
	}
}

// Earlier is the spans of blue's that may stand in for it, the latest first.
// A bake that was put off may begin long after blue's last request.
func (l *Ledger) Earlier(releaseBegan time.Time) []metric.Span {
	before := func(end time.Time) metric.Span {
		return metric.Span{Start: end.Add(-Baseline), End: end, Window: l.Window}
	}
	spans := []metric.Span{before(l.From)}
	if releaseBegan.Before(spans[0].Start) {
		spans = append(spans, before(releaseBegan.Truncate(l.Window)))
	}
	return spans
}

// Read is the answers for a Span.
type Read struct {
	Span        metric.Span
	Green, Blue Counts
	// BlueIsIdle lets the ledger's Before stand in for Blue.
	BlueIsIdle bool
}

// Bake is the time that a pass must have data for: Length of it, up to Ends.
type Bake struct {
	Length time.Duration
	Ends   time.Time
}

// Judge gives the verdict on the bake so far, and takes in the minutes that have settled.
func (l *Ledger) Judge(r Read, bake Bake, now time.Time) Verdict {
	reach, perMinute := r.reach(), int(time.Minute/l.Window)
	through := r.Span.Start.Add(time.Duration(reach) * l.Window)
	if end, found := r.mostInstancesWorse(l.Tally.Minutes * perMinute); found {
		return l.failure(r, end)
	}
	settled := int(max(through.Sub(r.Span.Start)-reread, now.Sub(r.Span.Start)-givenUp) / l.Window)
	tally, known := l.Tally, l.Known
	for end := perMinute; end <= min(max(reach, settled), len(r.Green.All)); end += perMinute {
		if green, blue := l.last(r, end, perMinute); r.BlueIsIdle {
			tally.addAlone(green, blue)
		} else {
			tally.add(green, blue)
		}
		if tally.worse() {
			return l.failure(r, end)
		}
		if r.knows(end-perMinute, end) {
			known++
		}
		if end <= settled {
			l.Tally, l.Known = tally, known
		}
	}

	var verdict Verdict
	verdict.Green, verdict.Blue = l.last(r, reach, perMinute)
	switch verdict.Finding = TooLittle; {
	case known == 0:
		verdict.Words = r.silence()
	case reach == 0 || now.Sub(through) > oldestData:
		verdict.Words = "the counts have stopped coming"
	case tally.hasFewRequests():
		verdict.Words = tally.fewRequests()
	default:
		// The newest windows may be in no whole minute yet.
		endsBadly := !r.BlueIsIdle && groupRule.factor(verdict.Green, verdict.Blue) >= groupRule.cap
		verdict.Finding, verdict.Doubtful = Alike, tally.Doubt > 0 || endsBadly
		verdict.Proven = tally.proven() && !verdict.Doubtful && now.Sub(r.Span.End) < l.Window
		verdict.Lacking = bake.lacking(known, through, l.Window)
		verdict.Words = fmt.Sprintf("green is no worse than blue: %.2f%% against %.2f%% of errors, over %.0f requests",
			100*tally.Green.Rate(), 100*tally.Blue.Rate(), tally.Green.Requests)
	}
	return verdict
}

// lacking says what of the bake has no data, given the number of whole minutes that have, and the newest's end.
func (b Bake) lacking(known int, through time.Time, window time.Duration) string {
	switch {
	case through.Before(b.Ends.Truncate(window)):
		return "the counts do not reach the end of the bake"
	case time.Duration(known)*time.Minute+longestGap < b.Length:
		return fmt.Sprintf("there are counts for %d minutes of a bake of %s", known, b.Length)
	}
	return ""
}

// last is each side's count over so many windows before end.
func (l *Ledger) last(r Read, end, windows int) (green, blue Count) {
	if r.BlueIsIdle {
		return last(r.Green.All, end, windows), l.Before
	}
	return last(r.Green.All, end, windows), last(r.Blue.All, end, windows)
}

func (l *Ledger) failure(r Read, end int) Verdict {
	green, blue := l.last(r, end, int(shownMinutes*time.Minute/l.Window))
	return failure(green, blue, "an error")
}

// reach is the number of windows up to the newest that both sides have.
func (r Read) reach() int {
	if r.BlueIsIdle {
		return r.Green.reach()
	}
	return min(r.Green.reach(), r.Blue.reach())
}

// knows reports whether both sides have a count in those windows. With slow scrapes, not each has one.
func (r Read) knows(start, end int) bool {
	has := func(c Counts) bool { return slices.Contains(c.Known[start:end], true) }
	return has(r.Green) && (r.BlueIsIdle || has(r.Blue))
}

func (r Read) silence() string {
	switch {
	case r.Green.reach() == 0:
		return "no count of green's requests has come"
	case r.reach() == 0:
		return "no count of blue's requests has come"
	}
	return "no whole minute of counts has come"
}

// mostInstancesWorse finds the end of the first window at which most of green's instances, each by itself,
// are worse than all of blue. past is the number of the bake's windows before the span.
func (r Read) mostInstancesWorse(past int) (end int, found bool) {
	// Blue's earlier minutes cannot show an incident that is on every instance and is not green's fault.
	if r.BlueIsIdle || len(r.Green.Instances) < leastInstances {
		return 0, false
	}
	evidence := make([]float64, len(r.Green.Instances))
	for i := range r.reach() {
		worse := 0
		for n, instance := range r.Green.Instances {
			factor := instanceRule.factor(instance[i], r.Blue.All[i])
			if evidence[n] = instanceRule.after(evidence[n], past+i+1, factor); evidence[n] >= instanceRule.limit {
				worse++
			}
		}
		if worse >= leastInstances && 2*worse > len(evidence) {
			return i + 1, true
		}
	}
	return 0, false
}
