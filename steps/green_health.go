package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// reading is how green stands at one look.
type reading struct {
	*view
	healthy int
	// known is false while the look may predate our own writes.
	known bool
}

// followGreen is the look that every step from creation to the point of no
// return takes. It holds the floors, and fails a green that has died.
func (r *release) followGreen(ctx context.Context) (reading, error) {
	v, err := r.look(ctx)
	if err != nil {
		return reading{}, err
	}
	if err := r.checkGreenExists(v); err != nil {
		return reading{}, err
	}
	green, before := v.group(r.Green), r.Needed
	r.followBlue(v)
	now := reading{view: v, healthy: v.healthy(green, r.Green.TargetGroups)}
	if green == nil {
		return now, nil
	}
	r.noteComplaints(v, green)
	now.known = green.Min >= r.Green.Held || r.shown(r.Green.HeldAt)
	if now.healthy >= r.Needed {
		r.Proven = r.Needed
	}
	if now.known && r.dying(now.healthy) {
		r.show(v, r.run.Release.Deadline, "%s has died", green.Name)
		return now, r.fail(ctx, v, "%s was healthy, and then fell to %d of %d", green.Name, now.healthy, r.Proven)
	}
	if r.Needed > before && now.healthy > 0 && r.run.Release.StepName() != stepBake {
		// Instances that were asked for only now get their own time to boot.
		r.run.Release.Deadline = r.now().Add(r.spec.HealthTimeout)
	}
	return now, r.holdFloors(ctx, v)
}

// dying goes by the proven capacity, so that growth is not taken for death.
func (r *release) dying(healthy int) bool {
	if mostOf(healthy, r.Proven) {
		r.LowReads = 0
	} else {
		r.LowReads++
	}
	return r.LowReads >= 2
}

func (r *release) checkGreenExists(v *view) error {
	if green := v.group(r.Green); r.gone(v, r.Green) || green != nil && green.Deleting {
		r.run.Release.Inconclusive = true
		return orchestrator.Fail("someone deleted %s while it was being released", r.Green.Name)
	}
	return nil
}

// awaitCapacity waits for green to reach the capacity needed, until the step's deadline.
func (r *release) awaitCapacity(ctx context.Context, now reading) (progress, error) {
	deadline := r.deadline(r.spec.HealthTimeout)
	if now.known && r.passed(deadline) {
		r.show(now.view, deadline, "%s is out of time", r.Green.Name)
		return again, r.fail(ctx, now.view, "%s had %d of %d healthy after the health timeout of %s",
			r.Green.Name, now.healthy, r.Needed, r.spec.HealthTimeout)
	}
	return r.wait(now.view, deadline, "%s has %d of %d healthy", r.Green.Name, now.healthy, r.Needed), nil
}

// mostReplaced bounds the size of the record.
const mostReplaced = 50

// noteComplaints remembers reasons: when Auto Scaling keeps replacing broken
// instances, the last look may find only new ones.
func (r *release) noteComplaints(v *view, green *cloud.Group) {
	for _, instance := range green.Instances {
		if !instance.Healthy && len(r.Replaced) < mostReplaced && !slices.Contains(r.Replaced, instance.ID) {
			r.Replaced = append(r.Replaced, instance.ID)
		}
	}
	for _, arn := range r.Green.TargetGroups {
		for _, instance := range green.Instances {
			for _, target := range v.targets[arn][instance.ID] {
				if target.State == cloud.TargetUnhealthy && r.Complaints[arn] == "" {
					if r.Complaints == nil {
						r.Complaints = map[string]string{}
					}
					r.Complaints[arn] = describeTarget(target)
				}
			}
		}
	}
}

// fail adds the evidence to a verdict on green: a line for each target group,
// and the latest failed launch.
func (r *release) fail(ctx context.Context, v *view, format string, args ...any) error {
	lines := []string{fmt.Sprintf(format, args...)}
	green := v.group(r.Green)
	for _, arn := range r.Green.TargetGroups {
		lines = append(lines, fmt.Sprintf("target group %s: %s", r.targetGroup(arn).Name, r.describeTargets(v, green, arn)))
	}
	if len(r.Replaced) > 0 {
		lines = append(lines, fmt.Sprintf("Auto Scaling replaced at least %d of its instances as unhealthy; if they boot slowly, the group's health check grace period is too short", len(r.Replaced)))
	}
	if len(instancesIn(green, cloud.PendingWait)) > 0 {
		lines = append(lines, "an instance was still waiting for its launch hook to be completed")
	}
	// Launches explain only missing instances. Failing to read them must not delay a rollback.
	if newView(nil).healthy(green, nil) < r.Needed {
		if failure, err := r.cloud.Groups.LaunchFailure(ctx, green.Name); err == nil && failure != "" {
			lines = append(lines, "latest failed launch: "+failure)
		}
	}
	return orchestrator.Fail("%s", strings.Join(lines, "\n  "))
}

func (r *release) describeTargets(v *view, green *cloud.Group, arn string) string {
	var kinds []string
	counts := map[string]int{}
	for _, instance := range green.Instances {
		for _, target := range v.targets[arn][instance.ID] {
			kind := describeTarget(target)
			if counts[kind]++; counts[kind] == 1 {
				kinds = append(kinds, kind)
			}
		}
	}
	var parts []string
	for _, kind := range kinds {
		parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
	}
	if len(parts) == 0 {
		parts = []string{"no instance registered"}
	}
	if earlier := r.Complaints[arn]; earlier != "" && counts[earlier] == 0 && v.healthy(green, []string{arn}) < r.Needed {
		parts = append(parts, "earlier, "+earlier)
	}
	return strings.Join(parts, "; ")
}

func describeTarget(t cloud.Target) string {
	if t.Reason == "" || t.State == cloud.TargetDraining {
		return t.State
	}
	return fmt.Sprintf("%s (%s)", t.State, strings.TrimSuffix(t.Reason+": "+t.Description, ": "))
}
