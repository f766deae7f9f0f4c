package orchestrator

import (
	"fmt"
	"time"
)

// SessionEnd is when credentials that cannot be renewed stop working.
type SessionEnd struct {
	At time.Time
	// Assumed says that the credentials do not tell, and that At is when such a session usually ends.
	Assumed bool
	// Remedy is how to get credentials that last, as in "log in again".
	Remedy string
}

// usualDrain is the default deregistration delay of a target group.
const usualDrain = 5 * time.Minute

func (h *holder) warnOfSessionEnd(spec Spec, plan *Plan) {
	end := h.SessionEnd
	if end == nil || len(plan.Steps) == 0 || h.Detach == DetachAtOnce {
		return
	}
	longest := spec.timedWork(*plan) + time.Duration(max(plan.Batches, 1))*usualDrain
	if h.ReturnAtPause {
		longest -= time.Duration(len(spec.PauseAt)) * spec.PauseTimeout
	}
	if h.Clock.Now().Add(longest).Before(end.At) {
		return
	}
	when := "they end at " + end.At.UTC().Format("15:04 MST")
	if end.Assumed {
		when = "they do not say when they end; most sessions last an hour"
	}
	plan.Warnings = append(plan.Warnings, fmt.Sprintf(
		"the AWS credentials may end before this release does. It can take %.0f minutes, they cannot be renewed, "+
			"and %s. The release would then wait for `cutover resume %s`. To avoid that, %s",
		longest.Minutes(), when, h.service, end.Remedy))
}
