package steps

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// stage is when green gets a fitting.
type stage int

const (
	// beforeLaunch has what the first instance must meet.
	beforeLaunch stage = iota
	whileBooting
	// onceHealthy has what a broken image should not get to use or to change.
	onceHealthy
	// atCommit has the suspensions that would stop green from growing or going.
	atCommit
)

func stageOf(f cloud.Fitting) stage {
	switch f.Kind {
	case cloud.Policy, cloud.Forecast, cloud.Alarm:
		return whileBooting
	case cloud.Scheduled, cloud.WarmPool:
		return onceHealthy
	case cloud.Suspension:
		if slices.Contains([]string{"Launch", "AddToLoadBalancer", "Terminate"}, f.Name) {
			return atCommit
		}
	}
	return beforeLaunch
}

func label(f cloud.Fitting) string { return strings.TrimSpace(string(f.Kind) + " " + f.Name) }

// digest stands for a value in records and plans, since it may hold a secret.
func digest(value string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(value))) }

// outfit is all the fittings of one group.
type outfit struct {
	fittings []cloud.Fitting
	schedule []cloud.ScheduledAction
}

func (o outfit) names(kinds ...cloud.Kind) []string {
	var names []string
	for _, f := range o.fittings {
		if slices.Contains(kinds, f.Kind) {
			names = append(names, f.Name)
		}
	}
	return names
}

func (o outfit) lateSuspensions() []string {
	return slices.DeleteFunc(o.names(cloud.Suspension), func(name string) bool {
		return stageOf(cloud.Fitting{Kind: cloud.Suspension, Name: name}) != atCommit
	})
}

// liveSchedule is the schedule, unless its owner has suspended it.
func (o outfit) liveSchedule() []cloud.ScheduledAction {
	if slices.Contains(o.names(cloud.Suspension), scheduledActions) {
		return nil
	}
	return o.schedule
}

func readFittings(ctx context.Context, c cloud.Fittings, clock orchestrator.Clock, owner cloud.Owner, sources ...cloud.Source) ([]cloud.Fitting, error) {
	found, errs := make([][]cloud.Fitting, len(sources)), make([]error, len(sources))
	var reads []func()
	for i, source := range sources {
		reads = append(reads, func() { found[i], errs[i] = c.Read(ctx, owner, source) })
	}
	orchestrator.Together(clock, reads...)
	return slices.Concat(found...), cmp.Or(errs...)
}

func readOutfit(ctx context.Context, c cloud.Fittings, clock orchestrator.Clock, owner cloud.Owner) (o outfit, err error) {
	var scheduleErr error
	orchestrator.Together(clock,
		func() {
			o.fittings, err = readFittings(ctx, c, clock, owner, cloud.Description, cloud.Hooks, cloud.Notifications, cloud.Policies)
		},
		func() { o.schedule, scheduleErr = c.Schedule(ctx, owner.Group) },
	)
	for _, action := range apart(o.schedule) {
		if !nextRun(action, clock.Now()).IsZero() || unreadable(action) {
			o.fittings = append(o.fittings, scheduledFitting(c, action, clock.Now()))
		}
	}
	return o, cmp.Or(err, scheduleErr)
}

// apart gives every action a start of its own. The next runs of two recurring
// actions may have come to coincide, which AWS allows only until they are put.
func apart(schedule []cloud.ScheduledAction) []cloud.ScheduledAction {
	actions := slices.Clone(schedule)
	for i := range actions {
		taken := func(other cloud.ScheduledAction) bool {
			return other.Name != actions[i].Name && other.Start.Equal(actions[i].Start)
		}
		for actions[i].Recurrence != "" && !actions[i].Start.IsZero() && slices.ContainsFunc(actions, taken) {
			actions[i].Start = actions[i].Start.Add(time.Minute)
		}
	}
	return actions
}

func scheduledFitting(c cloud.Fittings, action cloud.ScheduledAction, now time.Time) cloud.Fitting {
	// AWS moves a recurring action's start to its next run, and refuses one in the past.
	start := action.Start
	if action.Recurrence != "" {
		start = time.Time{}
	}
	if !action.Start.After(now) {
		action.Start = time.Time{}
	}
	return cloud.Fitting{
		Kind: cloud.Scheduled, Name: action.Name,
		Value:  fmt.Sprint(describeAction(action), start.Unix(), action.End.Unix(), action.Recurrence, action.TimeZone),
		CopyTo: func(ctx context.Context, to cloud.Owner) error { return c.PutScheduledAction(ctx, to.Group, action) },
	}
}

func (w *work) modelOwner() cloud.Owner {
	if w.Shift == nil {
		return cloud.Owner{Group: w.Model}
	}
	return cloud.Owner{Group: w.Model, TargetGroup: w.Shift.Blue}
}

func (w *work) greenOwner() cloud.Owner {
	if w.Shift == nil {
		return cloud.Owner{Group: w.Green.Name}
	}
	return cloud.Owner{Group: w.Green.Name, TargetGroup: w.Shift.Green}
}

// readModel returns the fittings that green is to get at one stage.
func (r *release) readModel(ctx context.Context, at stage, sources ...cloud.Source) ([]cloud.Fitting, error) {
	fittings, err := readFittings(ctx, r.cloud.Fittings, r.run.Clock(), r.modelOwner(), sources...)
	return slices.DeleteFunc(fittings, func(f cloud.Fitting) bool { return stageOf(f) != at }), r.tooSoon(r.Blue.Grown, err)
}

func (r *release) uncopied(fittings []cloud.Fitting) []cloud.Fitting {
	return slices.DeleteFunc(slices.Clone(fittings), func(f cloud.Fitting) bool {
		return f.CopyTo == nil || r.Copied[digest(label(f))] == digest(f.Value)
	})
}

func (r *release) noteCopied(f cloud.Fitting) {
	if r.Copied == nil {
		r.Copied = map[string]string{}
	}
	r.Copied[digest(label(f))] = digest(f.Value)
}

// copiesPerAdvance keeps a long list from breaking the watch on green.
const copiesPerAdvance = 8

// copyFittings gives green those that it has not been given as they are now.
func (r *release) copyFittings(ctx context.Context, fittings []cloud.Fitting) (finished bool, err error) {
	fittings = r.uncopied(fittings)
	for _, f := range fittings[:min(len(fittings), copiesPerAdvance)] {
		message := fmt.Sprintf("gave %s the %s", r.Green.Name, label(f))
		if f.Kind == cloud.Alarm {
			r.GreenAlarms = union(r.GreenAlarms, []string{cloud.AlarmName(r.Green.Name, f.Name)})
		}
		if err := r.write(ctx, message, func(ctx context.Context) error { return f.CopyTo(ctx, r.greenOwner()) }); err != nil {
			return false, r.tooSoon(later(r.Green.Grown, r.CopiedAt), err)
		}
		r.noteCopied(f)
		r.CopiedAt = r.now()
	}
	return len(fittings) <= copiesPerAdvance, nil
}
