package sim

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// This file has a group's activities, in AWS's words.

const (
	launching      = "Launching a new EC2 instance"
	mostActivities = 200

	takenOut        = "an instance was taken out of service in response to "
	failedELBCheck  = takenOut + "an ELB system health check failure."
	failedAppCheck  = takenOut + "an EC2 application status check failure."
	refreshed       = takenOut + "an instance refresh."
	rebalanced      = "instances were launched to balance instances in zones, so an instance was taken out of service."
	failedToLaunch  = takenOut + "a launch failure."
	spotInterrupted = takenOut + "an EC2 Spot Instance interruption notice."
	foundStopped    = takenOut + "an EC2 health check indicating it has been terminated or stopped."
	rebootScheduled = takenOut + "an EC2 scheduled reboot."
	sizesDiffer     = "a difference between desired and actual capacity"
)

func shrinking(from, to int) string {
	return fmt.Sprintf(", shrinking the capacity from %d to %d.", from, to)
}

func scaledIn(from, to int) string { return takenOut + sizesDiffer + shrinking(from, to) }

// userRequest lacks the end of its sentence.
func userRequest(instance *Instance) string {
	return "instance " + instance.ID + " was taken out of service in response to a user request"
}

// recordLaunch takes a nil instance for a launch that made none.
func (w *World) recordLaunch(g *Group, instance *Instance, status, message string) {
	description, from := launching, g.capacity()
	if instance != nil {
		description += ": " + instance.ID
		from -= instance.units
	}
	cause := fmt.Sprintf("an instance was started in response to %s, increasing the capacity from %d to %d.",
		sizesDiffer, from, g.Desired)
	w.recordActivity(g, description, cause, status, message)
}

func (w *World) recordActivity(g *Group, description, cause, status, message string) {
	now := w.onOwnClock(w.now)
	g.activities = slices.Insert(g.activities[:min(len(g.activities), mostActivities)], 0, member(
		leaf("ActivityId", w.newID("")), leaf("AutoScalingGroupName", g.Name),
		leaf("Cause", "At "+now.UTC().Format(time.RFC3339)+" "+cause), leaf("Description", description),
		leaf("StartTime", now), leaf("StatusCode", status), leaf("Progress", 100),
		when(message != "", leaf("StatusMessage", message))))
}

func (w *World) onOwnClock(t time.Time) time.Time { return t.Add(w.Timing.ClockAhead) }

// describeActivities covers every group if none is named.
func describeActivities(w *World, in *node) ([]*node, *fault) {
	var activities []*node
	for _, name := range w.groupsAskedFor(in) {
		g := w.Group(name)
		if g == nil {
			return nil, noGroup(name)
		}
		activities = append(activities, only(g.activities, "ActivityId", in.strs("ActivityIds"))...)
	}
	newestFirst := func(a, b *node) int { return cmp.Compare(b.str("StartTime"), a.str("StartTime")) }
	slices.SortStableFunc(activities, newestFirst)
	for _, filter := range in.get("Filters").items() {
		if filter.str("Name") != "StartTimeLowerBound" {
			return nil, invalid("The simulator does not have the filter %q.", filter.str("Name"))
		}
		bound, err := time.Parse(time.RFC3339, filter.str("Values", "1"))
		if err != nil {
			return nil, invalid("StartTimeLowerBound must be a time in ISO 8601.")
		}
		activities = slices.DeleteFunc(slices.Clone(activities), func(activity *node) bool {
			start, _ := time.Parse(time.RFC3339, activity.str("StartTime")) // written just above
			return start.Before(bound)
		})
	}
	return w.paged("Activities", activities, in, 100, 100)
}
