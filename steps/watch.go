package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
)

// watch is the proof that green never took a request, which lets a rollback
// skip draining and termination hooks. Any doubt ends it for good.
type watch struct {
	// At is a time up to which green has been watched.
	At     time.Time `json:"at,omitzero"`
	Broken bool      `json:"broken,omitempty"`
	// LastSure is the last look before the detach; later ones may be stale.
	LastSure time.Time `json:"last_sure,omitzero"`
	// Closed says that green's targets can no longer turn healthy.
	Closed bool `json:"closed,omitempty"`
}

const (
	// longestGap is under the 10 s that a target needs at the least to turn
	// healthy and then fail two checks.
	longestGap = 9 * time.Second
	// watchStride spares the store a write at every poll.
	watchStride = 4 * time.Second
	// blindLimit bounds the time from the last sure look to the closing.
	blindLimit = 3 * time.Second
)

func (r *release) keepWatch(v *view) {
	green := v.group(r.Green)
	if r.Watch.Broken || r.Watch.At.IsZero() || green == nil {
		return
	}
	gap := r.now().Sub(r.Watch.At) > longestGap || r.run.Release.TakenOver.After(r.Watch.At)
	// Without a balancer, nothing tells whether an instance has taken work.
	unobservable := len(r.Green.TargetGroups) == 0 || len(strangers(green, r.Green)) > 0
	if gap || unobservable || r.mayHaveRequests(v, green) {
		r.Watch = watch{Broken: true}
	} else if v.at.Sub(r.Watch.At) >= watchStride {
		r.Watch.At = v.at
	}
}

func (r *release) mayHaveRequests(v *view, green *cloud.Group) bool {
	switch s := r.Shift; {
	case s != nil:
		// A target group that no request is sent to has none to fail open with.
		return s.Reached || len(s.Others) > 0 || s.sticky() > 0 || v.count(green, r.Green.TargetGroups, isHealthy) > 0
	case r.run.Release.Aborted:
		// Nothing speaks against this green, so it may pass a check at any moment.
		return v.count(green, r.Green.TargetGroups, isRoutable) > 0
	default:
		return slices.ContainsFunc(r.Green.TargetGroups, func(arn string) bool { return v.mayRouteTo(green, r.targetGroup(arn)) })
	}
}

// closeWatch deregisters what the detach has not yet reached. Left to the
// detach, a slow starter could turn healthy and take requests between two looks.
func (r *release) closeWatch(ctx context.Context, v *view, green *cloud.Group) error {
	for _, arn := range r.Green.TargetGroups {
		var targets []cloud.Target
		for _, instance := range green.Instances {
			targets = append(targets, slices.DeleteFunc(slices.Clone(v.targets[arn][instance.ID]), func(t cloud.Target) bool { return !isRoutable(t) })...)
		}
		if len(targets) == 0 {
			continue
		}
		err := r.write(ctx, fmt.Sprintf("deregistered %s from %s", green.Name, describeTargetGroup(arn)), func(ctx context.Context) error {
			return r.cloud.Routing.Deregister(ctx, arn, targets)
		})
		if err != nil {
			r.Watch = watch{Broken: true} // the detach still drains them
			return ctx.Err()
		}
	}
	r.Watch.Closed, r.Watch.Broken = true, r.now().Sub(r.Watch.LastSure) > blindLimit
	return nil
}

// mayRouteTo reports whether the target group could be sending requests to the group.
func (v *view) mayRouteTo(g *cloud.Group, tg targetGroup) bool {
	arns := []string{tg.ARN}
	routable := v.count(g, arns, isRoutable)
	failing := v.count(g, arns, func(t cloud.Target) bool {
		return t.State == cloud.TargetInitial || t.State == cloud.TargetUnhealthy
	})
	healthy := v.countAll(tg.ARN, isHealthy)
	failsOpen := tg.Zonal || healthy < max(tg.MinHealthy, 1) || healthy*100 < tg.MinHealthyPercent*v.countAll(tg.ARN, isRoutable)
	return routable > failing || routable > 0 && failsOpen
}

// upToDate reports whether the view surely shows green's present. The watch
// needs that of its last look, since nothing can be seen after the detach.
func (r *release) upToDate(v *view, green *cloud.Group) bool {
	if green.Min < r.Green.Held || r.Green.HeldAt.After(r.Launched) && !r.shown(r.Green.HeldAt) {
		return false
	}
	return !r.Green.DetachTried.IsZero() || !slices.ContainsFunc(green.Instances, func(instance cloud.Instance) bool {
		return instance.Lifecycle == cloud.InService && slices.ContainsFunc(r.Green.TargetGroups, func(arn string) bool {
			return len(v.targets[arn][instance.ID]) == 0
		})
	})
}

// strangers lists attachments that someone else gave the group during the release.
func strangers(g *cloud.Group, s *side) []string {
	return slices.DeleteFunc(slices.Concat(g.TargetGroups, g.OtherBalancers), func(arn string) bool { return slices.Contains(s.TargetGroups, arn) })
}
