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
		return now, r.fail(v, "%s was healthy, and then fell to %d of %d", green.Name, now.healthy, r.Proven)
	}
	if r.Needed > before && now.healthy > 0 && !strings.HasPrefix(r.run.Release.StepName(), stepBake) {
		// Instances that were asked for only now get their own time to boot.
		r.run.Release.Deadline = r.now().Add(r.spec.HealthTimeout)
	}
	if err := r.holdWeights(ctx); err != nil {
		return now, err
	}
	if err := r.holdFloors(ctx, v); err != nil {
		return now, err
	}
	return now, r.removeEarly(ctx, v)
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
	if err := r.followLaunches(ctx, now.view); err != nil {
		return again, err
	}
	standing := fmt.Sprintf("%d of %d healthy", now.healthy, r.Needed)
	if zones := r.bareZones(now.view); now.healthy >= r.Needed && len(zones) > 0 {
		standing += ", and none in " + some(zones)
	}
	if now.known && r.passed(deadline) {
		r.show(now.view, deadline, "%s is out of time", r.Green.Name)
		return again, r.fail(now.view, "%s had %s after the health timeout of %s", r.Green.Name, standing, r.spec.HealthTimeout)
	}
	return r.wait(now.view, deadline, "%s has %s", r.Green.Name, standing), nil
}

// ready reports whether blue may be detached.
func (r *release) ready(now reading) bool {
	return now.healthy >= r.Needed && len(r.bareZones(now.view)) == 0
}

// bareZones lists the zones that would lose their last target with blue, when
// cross-zone balancing is off. A green too small to cover its zones cannot be held to that.
func (r *release) bareZones(v *view) []string {
	blue, green := v.group(r.Blue), v.group(r.Green)
	if blue == nil || green == nil || !slices.ContainsFunc(r.TargetGroups, func(tg targetGroup) bool { return tg.Zonal }) ||
		len(instancesIn(green, cloud.InService)) < len(r.Subnets) {
		return nil
	}
	zonesOf := func(g *cloud.Group, s *side) []string {
		var zones []string
		for _, instance := range g.Instances {
			if v.healthy(&cloud.Group{Instances: []cloud.Instance{instance}}, s.TargetGroups) > 0 && slices.Contains(green.Zones, instance.Zone) {
				zones = append(zones, instance.Zone)
			}
		}
		return union(zones)
	}
	return without(zonesOf(blue, r.Blue), zonesOf(green, r.Green))
}
