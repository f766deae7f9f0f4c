package state

import "time"

// MetricWatch is what a metric with limits has shown in the present bake, or pause.
type MetricWatch struct {
	// Read is when it last gave evidence, and Words says what that was. Within says that it kept its limits.
	Read   time.Time `json:"read,omitzero"`
	Words  string    `json:"words,omitempty"`
	Within bool      `json:"within,omitempty"`
	// Point is the time of the newest data, and PointCame when that was first read.
	Point     time.Time `json:"point,omitzero"`
	PointCame time.Time `json:"point_came,omitzero"`
	// Bad counts the bad readings. BadPoint is the time of the latest's data, which counts only once.
	Bad      int       `json:"bad,omitempty"`
	BadPoint time.Time `json:"bad_point,omitzero"`
	// Unwatched is the length of the gaps that were too long to count.
	Unwatched time.Duration `json:"unwatched_ns,omitempty"`

	// Misses counts the tries since Read, of which the first was at MissedSince. Retry is when the next is due.
	Misses      int       `json:"misses,omitempty"`
	MissedSince time.Time `json:"missed_since,omitzero"`
	Retry       time.Time `json:"retry,omitzero"`
	// Why is the reason for the latest try without evidence.
	Why string `json:"why,omitempty"`
	// Waived says that --no-evidence has let it pass.
	Waived bool `json:"waived,omitempty"`
}

// RememberBlue keeps blue's value of a metric, for when blue no longer serves.
func (g *GateReadings) RememberBlue(metric string, value float64) {
	if g.BlueValues == nil {
		g.BlueValues = map[string]float64{}
	}
	g.BlueValues[metric] = value
}

// WatchOf returns a metric's part of the bake, which may be changed.
func (b *Baking) WatchOf(metric string) *MetricWatch {
	if b.Metrics == nil {
		b.Metrics = map[string]*MetricWatch{}
	}
	if b.Metrics[metric] == nil {
		b.Metrics[metric] = &MetricWatch{}
	}
	return b.Metrics[metric]
}
