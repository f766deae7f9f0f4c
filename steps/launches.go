package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
)

// zonePatience is how long Auto Scaling gets to find capacity by itself, when
// its failures do not show that it has tried every zone.
const zonePatience = 30 * time.Second

// followLaunches reads why green lacks instances, while it does. It fails a
// green that cannot get them, and widens one that has run out of capacity.
func (r *release) followLaunches(ctx context.Context, v *view) error {
	green := v.group(r.Green)
	if green == nil || r.ActivitiesUnread || unitsIn(green, cloud.InService, cloud.PendingWait) >= r.Needed {
		return nil
	}
	r.calls++
	activities, err := r.cloud.Groups.Activities(ctx, green.Name)
	if refused(ignoreNotFound(err)) {
		r.ActivitiesUnread = true
		r.run.Notice(fmt.Sprintf("%v; failed launches will show only at the health timeout", err))
	}
	if err != nil {
		return ctx.Err() // health alone can still decide
	}
	var shortages []cloud.Activity
	for _, activity := range activities {
		switch activity.Failure {
		case cloud.FailsForGood, cloud.FailsOnQuota:
			r.show(v, time.Time{}, "%s cannot launch", green.Name)
			return r.fail(v, "%s cannot launch its instances: %s", green.Name, clip(activity.Message, longestMessage))
		case cloud.FailsInZone, cloud.FailsOnCapacity:
			shortages = append(shortages, activity)
		}
	}
	if len(r.Fallback.Subnets)+len(r.Fallback.Types) > 0 && r.outOfPlaces(green, shortages) {
		return r.addFallback(ctx, shortages[0])
	}
	return nil
}

func unitsIn(g *cloud.Group, lifecycles ...string) int {
	units := 0
	for _, instance := range g.Instances {
		if slices.Contains(lifecycles, instance.Lifecycle) {
			units += instance.Units
		}
	}
	return units
}

// outOfPlaces reports whether Auto Scaling has nowhere left to turn. The shortages come newest first.
func (r *release) outOfPlaces(green *cloud.Group, shortages []cloud.Activity) bool {
	var first time.Time
	var places []string
	for _, activity := range shortages {
		if activity.Start.After(r.FellBack) {
			first = activity.Start
		}
		places = append(places, activity.Place)
	}
	if first.IsZero() || unitsIn(green, cloud.InService, cloud.PendingWait, "Pending", "Pending:Proceed") >= r.Needed {
		return false
	}
	if r.now().Sub(first) >= zonePatience {
		return true
	}
	// Only a read that shows the added subnets knows their zones.
	upToDate := r.FellBack.IsZero() || len(green.Added.Subnets) > 0
	everywhere := len(green.Zones) > 0 && within(green.Zones, places) || len(green.Subnets) > 0 && within(union(green.Subnets, green.Added.Subnets), places)
	return upToDate && (everywhere || green.BalancedOnly && r.FellBack.IsZero())
}

// addFallback adds the subnets the first time, and the types the second.
func (r *release) addFallback(ctx context.Context, because cloud.Activity) error {
	next, rest, what := r.Fallback, cloud.Fallback{}, "instance types"
	if len(next.Subnets) > 0 {
		next, rest, what = cloud.Fallback{Subnets: next.Subnets}, cloud.Fallback{Types: next.Types, FirstType: next.FirstType}, "subnets"
	}
	added, began := strings.Join(slices.Concat(next.Subnets, next.Types), ", "), r.now()
	err := r.write(ctx, fmt.Sprintf("added %s to %s", added, r.Green.Name), func(ctx context.Context) error {
		return r.cloud.Groups.AddFallback(ctx, r.Green.Name, next)
	})
	switch err := r.tooSoon(r.Green.Grown, err); {
	case refused(err):
		r.report("The fallback %s could not be used: %v", what, err)
	case err != nil:
		return err
	default:
		r.FellBack, r.Green.Grown = began, r.now()
		r.report("%s was given the fallback %s %s, which the next release leaves out again. AWS had said: %s", r.Green.Name, what, added, clip(because.Message, 200))
	}
	r.Fallback = rest
	return nil
}
