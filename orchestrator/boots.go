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

// BootLog is held by a pointer, so that programs can still compare Records.
type BootLog struct {
	Good []Boot `json:"good"`
}

// GoodBoots returns those of the last good releases, oldest first.
func (r *Record) GoodBoots() []Boot {
	if r.Boots == nil {
		return nil
	}
	return r.Boots.Good
}

// rememberBoot is for a release that has passed its gates.
func (r *Record) rememberBoot(boot *Boot) {
	if boot != nil {
		earlier := r.GoodBoots()
		r.Boots = &BootLog{Good: append(earlier[max(len(earlier)+1-mostBoots, 0):], *boot)}
	}
}
