package plan

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// Destroy plans the removal of all that a service owns.
func Destroy(ctx context.Context, account observe.Account, record *orchestrator.Record) (*Outline, error) {
	if record.InPlace() {
		return forget(ctx, account, record)
	}
	now := account.Clock.Now()
	svc, err := account.Discover(ctx, record, "")
	if err != nil {
		return nil, err
	}
	if err := checkSettled(svc, now); err != nil {
		return nil, err
	}
	st := &state.State{}
	for _, g := range svc.Owned {
		if g.Guards.DeletionProtection == cloud.PreventAllDeletion {
			return nil, orchestrator.Refuse(
				"group %s is protected from deletion. To lift that:\n  aws autoscaling update-auto-scaling-group --auto-scaling-group-name %s --deletion-protection none",
				g.Name,
				shell.Quote(g.Name),
			)
		}
		s := svc.SideOf(g, now)
		s.Balancer = "" // there is nowhere for its requests to go
		st.Leftovers = append(st.Leftovers, s)
	}
	if err := account.AddTargetGroupsOf(ctx, st, st.Leftovers); err != nil {
		return nil, err
	}
	if st.Shift, err = planRestore(ctx, account, svc, st); err != nil {
		return nil, err
	}
	if st.OldTemplates, err = account.OwnTemplates(ctx, record.Service, nil); err != nil {
		return nil, err
	}
	st.OldTemplates = sets.Union(st.OldTemplates, svc.Retained())
	limited, cancel := account.Clock.WithTimeout(ctx, observe.CheckWithin)
	defer cancel()
	alarms, err := account.OwnAlarms(limited, record.Service, nil)
	st.OldAlarms = sets.Union(alarms, svc.Earlier.GreenAlarms, svc.Earlier.OldAlarms)
	plan := orchestrator.Plan{Kind: orchestrator.KindDestroy}
	if err != nil {
		plan.Warnings = []string{observe.Unchecked(limited, "whether cutover has made alarms", err)}
	}
	plan.Notes = []string{"This cannot be undone. Your own target groups and launch templates, and the history stay."}
	return &Outline{
		State:      st,
		Supersedes: record.Release.Unfinished(),
		Draft:      orchestrator.Draft{Number: svc.NextNumber(), Plan: plan, Live: record.Live},
	}, nil
}

// checkSettled holds a destroy back while something that the last release
// made may exist without showing yet.
func checkSettled(svc *observe.ServiceResources, now time.Time) error {
	st := svc.Earlier
	lastWrite := svc.Record.Lease.Expires
	unseenGreen := st.Green != nil && !st.Green.Gone && !st.Green.Grown.IsZero() && svc.Observed.Group(st.Green) == nil
	unseenCopy := st.Copy != nil && !st.Copy.Tried.IsZero() && st.Green.Grown.IsZero() &&
		svc.Record.Release.Unfinished()
	unseenTargetGroup := st.Shift != nil && svc.Record.Release.Unfinished()
	if (unseenGreen || unseenCopy || unseenTargetGroup) && now.Sub(lastWrite) < state.ConsistencyWindow {
		return errors.New("AWS may not yet show all that the last release made")
	}
	return nil
}

// planRestore finds a target group that cutover made, or that an unfinished
// release has put in the rules. The shift's Green is to give way to its Blue.
func planRestore(
	ctx context.Context,
	account observe.Account,
	svc *observe.ServiceResources,
	st *state.State,
) (*state.Shift, error) {
	var s *state.Shift
	var arns []string
	for _, tg := range st.TargetGroups {
		arns = append(arns, tg.ARN)
	}
	earlier := svc.Earlier.Shift
	if pair := svc.StoredPair(); len(pair) == 2 {
		if second, err := account.Cloud.Routing.TargetGroup(ctx, pair[1]); err == nil && second.InUse {
			s = state.ShiftOf(state.Pair{Balancer: second.Balancer, Blue: pair[0], Green: pair[1]})
		} else if err != nil && !observe.IsRefusal(err) {
			return nil, err
		}
	}
	if earlier != nil {
		arns = sets.Union(arns, []string{earlier.Blue})
		if svc.Record.Release.Unfinished() && earlier.Joined && s == nil {
			s = state.ShiftOf(state.Pair{Balancer: earlier.Balancer, Blue: earlier.Blue, Green: earlier.Green})
		}
	}
	for _, arn := range slices.DeleteFunc(arns, state.IsClassic) {
		made, original, err := account.OwnCopy(ctx, svc.Record.Service, arn)
		if err != nil && !observe.IsRefusal(err) {
			return nil, err
		}
		if err == nil && made.ARN != "" {
			s = state.ShiftOf(state.Pair{
				Balancer:  made.Balancer,
				Blue:      original,
				Green:     made.ARN,
				Make:      made.Name,
				MakeTried: svc.Record.Lease.Expires.Add(-state.ConsistencyWindow),
			})
		}
	}
	if s == nil || s.Balancer == "" {
		return s, nil
	}
	if _, err := account.Cloud.Routing.TargetGroup(ctx, s.Blue); err != nil {
		return nil, observe.IgnoreNotFound(
			err,
		) // with nothing to give the weights back to, the rules still need this one
	}
	routes, err := account.Cloud.Listeners.Routes(ctx, s.Balancer)
	for _, seen := range routes {
		switch {
		case earlier != nil && earlier.IsTestRule(seen):
			s.TestRules = append(s.TestRules, seen.ID)
		case state.Forwards(seen.Weights, s.Green):
			stickyPair := len(svc.StoredPair()) > 0 && seen.Sticky > 0
			if weights := s.Folded(seen.Weights); s.Make != "" {
				s.Routes = append(s.Routes,
					state.Route{Rule: seen.Rule, Weights: state.WithoutTargetGroup(weights, s.Green)})
			} else if state.Forwards(seen.Weights, s.Blue) || stickyPair {
				s.Routes = append(s.Routes, state.Route{Rule: seen.Rule, Weights: weights})
			}
		}
	}
	return s, err
}
