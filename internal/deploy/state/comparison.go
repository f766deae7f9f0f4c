package state

import (
	"time"

	"github.com/cutover/cutover/internal/deploy/judge"
)

// Comparison is the latest finding of a bake, from one source of counts.
type Comparison struct {
	Finding judge.Finding `json:"finding"`
	Words   string        `json:"words"`
	// At is the time of the latest read that was answered.
	At time.Time `json:"at,omitzero"`
	// These are the judge.Verdict's.
	Doubtful bool   `json:"doubtful,omitempty"`
	Lacking  string `json:"lacking,omitempty"`
	Proven   bool   `json:"proven,omitempty"`
	// Waived says that --no-evidence has let the bake go on without it.
	Waived bool `json:"waived,omitempty"`

	// Next is when a read is due.
	Next time.Time `json:"next,omitzero"`
	// Misses counts the latest reads in a row that failed. Why is the reason for the last.
	Misses      int       `json:"misses,omitempty"`
	MissedSince time.Time `json:"missed_since,omitzero"`
	Why         string    `json:"why,omitempty"`

	// Ledger is for a metric's counts. A load balancer's are read whole each time.
	Ledger judge.Ledger `json:"ledger,omitzero"`
}
