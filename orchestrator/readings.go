package orchestrator

import (
	"math"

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
	seen := r.unsaved()
	sample := timeline.Sample{
		Gate: reading.Gate, Unit: reading.Unit, Note: reading.Note, Step: r.Release.Step,
		Point: timeline.Point{
			At: r.second(), Verdict: reading.Verdict,
			Green: finite(reading.Green), Blue: finite(reading.Blue),
			Min: finite(reading.Min), Max: finite(reading.Max),
		},
	}
	seen.samples = append(seen.samples[max(len(seen.samples)+1-mostUnsaved, 0):], sample)
}

// finite returns a copy that JSON can hold, or nil.
func finite(number *float64) *float64 {
	if number == nil || math.IsNaN(*number) || math.IsInf(*number, 0) {
		return nil
	}
	value := *number
	return &value
}
