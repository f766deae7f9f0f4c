package timeline

import (
	"slices"
)

// The bounds of the series, which share allPoints evenly.
const (
	mostSeries  = 24
	mostPoints  = 80
	allPoints   = 400
	longestUnit = 12
)

// Sample is one reading of a gate that measures.
type Sample struct {
	Gate, Unit, Note string
	Step             int
	Point
}

// Series is a gate's numbers over the whole release.
type Series struct {
	Gate string `json:"gate"`
	Unit string `json:"unit,omitempty"`
	// Step and Note are those of the last point, which is always the latest reading.
	Step int    `json:"step"`
	Note string `json:"note,omitempty"`
	// These count every reading, whether or not its point is kept.
	Count   int `json:"count"`
	Bad     int `json:"bad,omitempty"`
	Missing int `json:"missing,omitempty"`

	Points Points `json:"points"`
}

// Latest is the last reading.
func (s *Series) Latest() Sample {
	return Sample{Gate: s.Gate, Unit: s.Unit, Note: s.Note, Step: s.Step, Point: s.Points[len(s.Points)-1]}
}

func (s *Series) damaged() bool { return s == nil || len(s.Points) == 0 }

// Measure notes a sample, unless it or a later one has been noted.
func (t *Timeline) Measure(sample Sample) {
	gate := clip(sample.Gate, longestGate)
	i := slices.IndexFunc(t.Series, func(s *Series) bool { return s.Gate == gate })
	if i < 0 && len(t.Series) == mostSeries {
		return
	}
	if i < 0 {
		i, t.Series = len(t.Series), append(t.Series, &Series{Gate: gate})
	}
	t.Series[i].add(sample)
	for _, s := range t.Series {
		s.Points.thin(min(mostPoints, allPoints/len(t.Series)))
	}
}

func (s *Series) add(sample Sample) {
	if len(s.Points) > 0 {
		last := s.Latest()
		repeated := sample.At == last.At && sample.Step == last.Step && sample.Verdict == last.Verdict
		if sample.At < last.At || repeated {
			return // a save that seemed to fail had it already
		}
		sample.Apart = sample.Step != last.Step
	}
	s.Unit, s.Note, s.Step = clip(sample.Unit, longestUnit), clip(sample.Note, longestText), sample.Step
	s.Points = append(s.Points, sample.Point)
	s.Count++
	if sample.Verdict == Failed {
		s.Bad++
	} else if sample.Green == nil {
		s.Missing++
	}
}
