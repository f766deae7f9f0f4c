package orchestrator

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/timeline"
)

// Reading is what a gate has measured at one time. A number that is not known is nil.
type Reading struct {
	// Gate names it, as in "metric errors". Each name gets a chart of its own in a report.
	Gate string `json:"gate"`
	// Verdict is "pass", "wait" or "fail". It is of this reading: a gate may tolerate one that fails.
	Verdict string `json:"verdict"`
	// Green is nil when there was no evidence.
	Green *float64 `json:"green,omitempty"`
	Blue  *float64 `json:"blue,omitempty"`
	// Min and Max are the limits that held for Green at this reading. A ratio to blue is multiplied out.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
	// Unit follows each number, as "%" or " ms" would.
	Unit string `json:"unit,omitempty"`
	// Note says what the numbers do not, such as why there was no evidence.
	Note string `json:"note,omitempty"`
}

// Measure shows a gate's numbers, and keeps them for reports. Call it once for each
// reading, not at every poll. It needs no Gauge beside it. NaN and infinity count as nil.
func (r *Run) Measure(reading Reading) {
	sample := timeline.Sample{
		Gate: reading.Gate, Unit: reading.Unit, Step: r.Release.Step,
		Note: strings.Join(strings.Fields(reading.Note), " "),
		Point: timeline.Point{
			At: r.second(), Verdict: reading.Verdict,
			Green: finite(reading.Green), Blue: finite(reading.Blue),
			Min: finite(reading.Min), Max: finite(reading.Max),
		},
	}
	seen := r.unsaved()
	seen.samples = append(seen.samples[max(len(seen.samples)+1-mostUnsavedSamples, 0):], sample)
	r.holder.emit(readingEvent(r.Release.StepName(), readingOf(sample)))
}

// mostUnsavedSamples bounds the memory under a long lease.
const mostUnsavedSamples = 8192

// finite returns a copy that JSON can hold, or nil.
func finite(number *float64) *float64 {
	if number == nil || math.IsNaN(*number) || math.IsInf(*number, 0) {
		return nil
	}
	value := *number
	return &value
}

func readingOf(s timeline.Sample) Reading {
	return Reading{
		Gate: s.Gate, Verdict: s.Verdict, Unit: s.Unit, Note: s.Note,
		Green: s.Green, Blue: s.Blue, Min: s.Min, Max: s.Max,
	}
}

func readingEvent(step string, reading Reading) Event {
	return Event{Type: EventReading, Step: step, Reading: &reading, Message: reading.Gate + ": " + reading.String()}
}

// String is as in "green 0.3, blue 0.002, at most 0.01: bad". It leaves out the gate's name.
func (r Reading) String() string {
	var parts []string
	if r.Green == nil && r.Verdict != timeline.Failed {
		parts = append(parts, "no evidence")
	}
	digits := r.digits()
	for _, part := range []struct {
		label  string
		number *float64
	}{{"green ", r.Green}, {"blue ", r.Blue}, {"at least ", r.Min}, {"at most ", r.Max}} {
		if part.number != nil {
			parts = append(parts, part.label+timeline.Number(*part.number, digits)+r.Unit)
		}
	}
	text := strings.Join(parts, ", ")
	switch {
	case r.Verdict == timeline.Failed:
		text = strings.TrimPrefix(text+": bad", ": ")
	case r.Green != nil && r.Verdict == timeline.Undecided:
		text += ": undecided"
	}
	if r.Note != "" {
		text += " (" + r.Note + ")"
	}
	return text
}

// digits is as many as tell green from a limit that it is close to.
func (r Reading) digits() int {
	digits := timeline.UsualDigits
	for _, limit := range []*float64{r.Min, r.Max} {
		if r.Green == nil || limit == nil || *r.Green == *limit {
			continue
		}
		for strconv.FormatFloat(*r.Green, 'g', digits, 64) == strconv.FormatFloat(*limit, 'g', digits, 64) {
			digits++
		}
	}
	return digits
}

// GateSummary is a gate's latest Reading in a release, and how many it took.
type GateSummary struct {
	Reading
	Time time.Time `json:"time"`
	Step string    `json:"step,omitempty"`
	// Bad and NoEvidence are parts of Count.
	Count      int `json:"count"`
	Bad        int `json:"bad"`
	NoEvidence int `json:"no_evidence"`
}

// Readings has an entry for each gate that measured something, as of the release's last save.
func (r *Release) Readings() []GateSummary {
	var all []GateSummary
	for _, series := range timeline.Decode(r.Timeline).Series {
		latest := series.Latest()
		summary := GateSummary{
			Reading: readingOf(latest), Time: r.Started.Add(time.Duration(latest.At) * time.Second),
			Count: series.Count, Bad: series.Bad, NoEvidence: series.Missing,
		}
		if latest.Step >= 0 && latest.Step < len(r.Plan.Steps) {
			summary.Step = r.Plan.Steps[latest.Step].Name
		}
		all = append(all, summary)
	}
	return all
}

// describeReadings tells a follower of those that were stored since it last looked.
func (h *holder) describeReadings(before, now *Release) {
	counted := map[string]int{}
	for _, gate := range before.Readings() {
		counted[gate.Gate] = gate.Count
	}
	for _, gate := range now.Readings() {
		if gate.Count > counted[gate.Gate] {
			h.emit(readingEvent(gate.Step, gate.Reading))
		}
	}
}
