package state

import "time"

// FirstBoot is about the first instances of a release, in whichever group they start.
type FirstBoot struct {
	// Setup is set while the boot is yet to be timed. See orchestrator.Boot.
	Setup string `json:"setup,omitempty"`
	// Limit is what --health-timeout auto made of the earlier boots. If it is the longer, it is the health timeout.
	Limit time.Duration `json:"limit_ns,omitempty"`
	// Unproven holds green to Limit, from when its instances were all Running until one is healthy.
	Unproven bool      `json:"unproven,omitempty"`
	Running  time.Time `json:"running,omitzero"`
}
