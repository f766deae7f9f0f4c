package state

import "time"

// Keeping is how far a rollback has come with the instance of --keep-failed.
type Keeping struct {
	// OnlyUnserved says that green has termination hooks, which a detached instance misses.
	OnlyUnserved bool `json:"only_unserved,omitempty"`
	// Began is the first try. Refused lists the instances that AWS would not tag or detach.
	Began   time.Time `json:"began,omitzero"`
	Refused []string  `json:"refused,omitempty"`
	// Instance is set before its detach, at Tried. From then on no other is chosen, since that may have landed.
	Instance string    `json:"instance,omitempty"`
	Tried    time.Time `json:"tried,omitzero"`
	Accepted bool      `json:"accepted,omitempty"`
	// WhyNot ends the tries, and says why.
	WhyNot string `json:"why_not,omitempty"`
	// ConcludeBy ends the wait for AWS to show what came of it. Concluded says that the user has been told.
	ConcludeBy time.Time `json:"conclude_by,omitzero"`
	Concluded  bool      `json:"concluded,omitempty"`
}
