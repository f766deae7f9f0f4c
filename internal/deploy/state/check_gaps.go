package state

import "time"

// CheckGaps is the time of a bake in which a check had no evidence.
type CheckGaps struct {
	// Owed is the sum of the gaps that are over, and were too long to count as watched.
	Owed time.Duration `json:"owed_ns,omitempty"`
	// Open is when the present gap began, counted from the bake's end. That end
	// moves with any time that nobody watched, which is thus not owed twice.
	Open *time.Duration `json:"open_ns,omitempty"`
	// Since is the same moment on the clock, by which a gap is long or short.
	Since time.Time `json:"since,omitzero"`
	// Waived says that --no-evidence has let the bake end without them.
	Waived bool `json:"waived,omitempty"`
}
