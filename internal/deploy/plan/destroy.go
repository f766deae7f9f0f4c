package plan

import (
	"context"
	"errors"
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
	if st.ToMark, err = toMark(ctx, account.Cloud.Stack, st.Leftovers); err != nil {
		return nil, err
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
	plan := orchestrator.Plan{Kind: orchestrator.KindDestroy, SeveralPairs: st.Shift.Several()}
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

// toMark names the groups that the Lambda may not delete without a tag, which a rollback takes off.
func toMark(ctx context.Context, stack cloud.Stack, groups []*state.Side) (names []string, err error) {
	for _, s := range groups {
		if s.HandedOver != "" {
			names = append(names, s.Name)
		}
	}
	if stack == nil || len(names) == 0 {
		return nil, nil
	}
	if hasLambda, err := stack.Installed(ctx); !hasLambda {
		return nil, err
	}
	return names, nil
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
