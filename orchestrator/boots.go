package orchestrator

import "time"

// Boot is how long a release's first instances took from being asked for to being healthy.
type Boot struct {
	Took time.Duration `json:"took_ns"`
	// Setup stands for what that depends on beside the image. Only boots with the same Setup compare.
	Setup string `json:"setup"`
}

// mostBoots is how many a service remembers, and so for how many releases one slow boot counts.
const mostBoots = 5

// rememberBoot is for a release that has passed its gates.
func (r *Record) rememberBoot(boot *Boot) {
	if boot != nil {
		r.Boots = append(r.Boots[max(len(r.Boots)+1-mostBoots, 0):], *boot)
	}
}
