package steps

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a schedule's zone must be known wherever a release is resumed

	"github.com/robfig/cron/v3"

	"github.com/cutover/cutover/cloud"
)

// A schedule is never suspended, so that it scales out even while no process
// runs the release. What it asks for cannot all be read from the groups, whose
// minimums are held, so this file works it out.

const scheduledActions = "ScheduledActions"

// AWS takes 7 for Sunday too, and the cron library does not.
var toSunday, sunday = regexp.MustCompile(`-7\b`), regexp.MustCompile(`(^|,)7\b`)

func recurrenceOf(action cloud.ScheduledAction) (cron.Schedule, error) {
	fields := strings.Fields(action.Recurrence)
	if len(fields) == 5 {
		fields[4] = sunday.ReplaceAllString(toSunday.ReplaceAllString(fields[4], "-6,0"), "${1}0")
	}
	return cron.ParseStandard("CRON_TZ=" + cmp.Or(action.TimeZone, "UTC") + " " + strings.Join(fields, " "))
}

func unreadable(action cloud.ScheduledAction) bool {
	_, err := recurrenceOf(action)
	return action.Recurrence != "" && err != nil
}

// nextRun is the action's first run after t, or zero if it has no more.
func nextRun(action cloud.ScheduledAction, t time.Time) time.Time {
	next := action.Start
	if !next.After(t) {
		recurrence, err := recurrenceOf(action)
		if err != nil {
			return time.Time{}
		}
		next = recurrence.Next(t)
	}
	if !action.End.IsZero() && next.After(action.End) {
		return time.Time{}
	}
	return next
}

// followSchedule takes in the runs that have come due, in their order.
func (r *release) followSchedule() {
	type run struct {
		at     time.Time
		action cloud.ScheduledAction
	}
	var runs []run
	for _, action := range r.Schedule {
		var last time.Time
		for at := nextRun(action, r.ScheduleAt); !at.IsZero() && r.passed(at); at = nextRun(action, at) {
			last = at
		}
		if !last.IsZero() {
			runs = append(runs, run{last, action})
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return a.at.Compare(b.at) })
	for _, run := range runs {
		sizes := run.action.Sizes
		r.Due = cloud.Sizes{Min: cmp.Or(sizes.Min, r.Due.Min), Desired: cmp.Or(sizes.Desired, r.Due.Desired), Max: cmp.Or(sizes.Max, r.Due.Max)}
		r.ScheduleAt = run.at
		due := r.asScheduled(0, nil, r.Final.Max)
		if size := max(*due.Min, *cmp.Or(due.Desired, due.Min)); size > r.Needed {
			r.Needed, r.SetDesired = size, false
		}
		r.run.Notice(fmt.Sprintf("the scheduled action %s (%s) has come due; whichever group stays gets those sizes", run.action.Name, describeAction(run.action)))
	}
}

// asScheduled is those sizes, with what has come due on top of them.
func (w *work) asScheduled(least int, desired *int, most int) cloud.GroupChange {
	least = *cmp.Or(w.Due.Min, &least)
	most = *cmp.Or(w.Due.Max, new(max(most, least)))
	change := cloud.GroupChange{Min: new(min(least, most)), Max: &most}
	if desired = cmp.Or(w.Due.Desired, desired); desired != nil {
		change.Desired = new(min(max(*desired, least), most))
	}
	return change
}

func describeAction(action cloud.ScheduledAction) string {
	var parts []string
	for i, size := range []*int{action.Min, action.Desired, action.Max} {
		if size != nil {
			parts = append(parts, fmt.Sprintf("%s %d", [...]string{"minimum", "desired", "maximum"}[i], *size))
		}
	}
	return strings.Join(parts, ", ")
}
