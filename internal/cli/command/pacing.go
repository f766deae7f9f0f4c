package command

import (
	"time"

	"github.com/cutover/cutover/internal/fleet"
)

// Pacing is the flags that say how several services are released together.
type Pacing struct {
	Parallel     int           `placeholder:"N" help:"The most releases at once. Default: as many as the quotas and rate limits allow."`
	OnFailure    string        `default:"stop" enum:"stop,continue,rollback-wave" help:"After a failure: stop (begin no more), continue, or rollback-wave."`
	PauseBetween string        `default:"none" enum:"none,waves,regions" help:"Wait for promote before each later wave (waves), or each later region too (regions), for up to --pause-timeout."`
	RateShare    int           `default:"50" placeholder:"PERCENT" help:"How much of AWS's rate limits to use; 50 by default."`
	WaitWarning  time.Duration `default:"10m" help:"Send a notification about services that have waited this long for quota."`
	WaitTimeout  time.Duration `default:"30m" help:"Give up on a service that has lacked quota this long with no other release under way."`
}

// Policy turns the flags into a run's settings.
func (p Pacing) Policy() fleet.Policy {
	pauses := fleet.Boundary(p.PauseBetween)
	if pauses == "none" {
		pauses = ""
	}
	return fleet.Policy{
		PauseBetween: pauses,
		Parallel:     p.Parallel,
		OnFailure:    fleet.OnFailure(p.OnFailure),
		RateShare:    p.RateShare,
		WaitWarning:  p.WaitWarning,
		WaitTimeout:  p.WaitTimeout,
	}
}
