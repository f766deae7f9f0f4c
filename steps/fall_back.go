package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// awaitBlue is the gate of a rollback: it is done once green may be given up.
// On the way it attaches blue again if this release detached it.
func (r *release) awaitBlue(ctx context.Context, v *view) (progress, error) {
	if err := r.rejoinBlue(ctx); err != nil {
		return again, err
	}
	blue := v.group(r.Blue)
	noBlue := r.Blue == nil || r.gone(v, r.Blue) || blue != nil && blue.Deleting
	wasDetached := !noBlue && !r.Blue.DetachTried.IsZero()
	inPlace, refusal := noBlue || blue != nil, ""
	if wasDetached && blue != nil {
		var err error
		if inPlace, refusal, err = r.attach(ctx, r.Blue); err != nil {
			return again, err
		}
		// Until then, "healthy" may be a read from before the detach.
		inPlace = inPlace && r.settled(r.Blue.DetachTried)
	}
	greenHealthy := v.serves(v.group(r.Green), r.Green.TargetGroups)
	greenServes := (greenHealthy || r.Green.LeftServing) && (r.Shift == nil || !r.Shift.Began.IsZero())
	inPlace = inPlace && (r.Shift == nil || r.shown(r.Shift.Rejoined))
	// A blue that was ill before, or that a person has been told about, need
	// not recover for a dead green to go.
	owedHealth := wasDetached && r.BlueHealthy > 0 && r.run.Release.Reopened.IsZero()
	if inPlace && (r.othersServe(v, blue, noBlue) || !greenServes && !owedHealth && r.shown(r.Green.Grown)) {
		r.clearDeadline()
		return r.awaitShare(ctx, v, 0)
	}
	// Weights never fail over, so they follow whichever group can answer.
	if s := r.Shift; s != nil && s.Joined {
		share := s.Share
		if !greenHealthy && !noBlue {
			share = 0
		} else if greenServes && !v.serves(blue, r.Blue.TargetGroups) && r.shown(s.At) {
			share = 100
		}
		if err := r.setShare(ctx, share); err != nil {
			return again, err
		}
	}
	if r.Green.LeftServing && inPlace {
		// Blue failed while green was draining.
		if _, _, err := r.attach(ctx, r.Green); err != nil {
			return again, err
		}
	}
	if noBlue && greenServes {
		return again, r.keepGreen(fmt.Errorf("%s is the only group that serves", r.Green.Name))
	}
	if noBlue {
		return r.wait(v, r.Green.Grown.Add(staleFor), "making sure that %s does not serve", r.Green.Name), nil
	}
	patience := max(r.spec.HealthTimeout, time.Minute)
	if wasDetached {
		patience += r.longestDrain(r.Blue) // AWS may let it back only once it has drained
	}
	if deadline := r.deadline(patience); !r.passed(deadline) || !r.settled(time.Time{}) {
		return r.wait(v, deadline, "waiting for %s to be healthy%s", r.Blue.Name, refusal), nil
	}
	trouble := fmt.Errorf("%s did not become healthy within %s%s", r.Blue.Name, patience, refusal)
	if greenServes {
		return again, r.keepGreen(fmt.Errorf("%w, so %s, which serves, was kept", trouble, r.Green.Name))
	}
	return again, orchestrator.AskPerson(fmt.Errorf("%w, and %s does not serve either", trouble, r.Green.Name),
		orchestrator.Advice{To: "remove " + r.Green.Name, Command: "cutover resume " + r.spec.Service},
		orchestrator.Advice{To: "replace both", Command: "cutover deploy " + r.spec.Service + " --ami GOOD_IMAGE"})
}

// othersServe reports whether the service can do without green: blue is about
// as healthy as it began, or, with no blue, someone else's targets are there.
func (r *release) othersServe(v *view, blue *cloud.Group, noBlue bool) bool {
	if !noBlue {
		healthy := v.healthy(blue, r.Blue.TargetGroups)
		return blue.Desired == 0 || healthy > 0 && mostOf(healthy, min(r.BlueHealthy, blue.Desired))
	}
	return len(r.Green.TargetGroups) > 0 && !slices.ContainsFunc(r.Green.TargetGroups, func(arn string) bool {
		return v.countAll(arn, isHealthy) == v.count(v.group(r.Green), []string{arn}, isHealthy)
	})
}

// keepGreen stops a rollback that would end the service.
func (r *release) keepGreen(trouble error) error {
	r.run.Release.ForwardFrom = stepWaitHealth
	r.Green.LeftServing = r.Green.LeftServing && !r.Green.Reattached
	service := r.spec.Service
	advice := []orchestrator.Advice{{To: "keep " + r.Green.Name, Command: deployCommand(r.spec)}}
	if r.run.Release.Plan.Kind == orchestrator.KindRollback {
		advice[0].Command = "cutover rollback " + service
	}
	if r.Blue != nil {
		advice = append(advice, orchestrator.Advice{To: "go on rolling back, once " + r.Blue.Name + " is mended", Command: "cutover resume " + service})
	}
	return orchestrator.AskPerson(trouble, append(advice, orchestrator.Advice{To: "remove the whole service", Command: "cutover destroy " + service})...)
}
