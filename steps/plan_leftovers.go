package steps

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/shell"
	"github.com/cutover/cutover/orchestrator"
)

// findLeftovers adds what earlier releases left to what this one deletes, as
// far as green is sure to make it needless.
func (p *planner) findLeftovers(ctx context.Context) error {
	inUse := []string{p.work.greenTemplate().ID}
	for _, g := range p.owned {
		s := p.sideOf(g, p.now)
		known := p.knownSide(g)
		switch {
		case g == p.blue || g.Deleting:
		case s.HandedOver != "" && known == p.earlier.Blue && p.record.Release.State == orchestrator.StateRolledBack:
			// A take-over that was rolled back, and is not the one asked for now.
		case within(slices.Concat(s.TargetGroups, g.OtherBalancers), p.work.Green.TargetGroups) &&
			(known != nil || g.Tag(tagRelease) != "" && !p.view.serves(g, g.TargetGroups)):
			p.work.Leftovers = append(p.work.Leftovers, s)
		default:
			inUse, p.spared = append(inUse, g.Template.ID), append(p.spared, g.Name)
			p.warn("group %s is tagged for %s but is not its live group; it may be serving, so it is left alone", g.Name, p.spec.Service)
		}
	}
	var err error
	p.work.OldTemplates, err = p.ownTemplates(ctx, p.spec.Service, inUse)
	return err
}

func (p playbook) ownTemplates(ctx context.Context, service string, except []string) ([]string, error) {
	templates, err := p.cloud.Templates.TaggedTemplates(ctx, tagService, service)
	var ids []string
	for _, template := range templates {
		if ownsTemplate(service, template) && !slices.Contains(except, template.Ref.ID) {
			ids = append(ids, template.Ref.ID)
		}
	}
	return union(ids), err
}

// ownAlarms lists the copies that were made for the service's groups, but for the spared ones.
func (p playbook) ownAlarms(ctx context.Context, service string, spared []string) ([]string, error) {
	names, err := p.cloud.Alarms.Prefixed(ctx, cloud.AlarmPrefix+service+"-v")
	ours := regexp.MustCompile("^" + cloud.AlarmPrefix + "(" + regexp.QuoteMeta(service) + `-v\d+)/`)
	return slices.DeleteFunc(names, func(name string) bool {
		match := ours.FindStringSubmatch(name)
		return match == nil || slices.Contains(spared, match[1])
	}), err
}

func (p playbook) PlanDestroy(ctx context.Context, record *orchestrator.Record, clock orchestrator.Clock) (*orchestrator.Draft, error) {
	now := clock.Now()
	e, err := p.survey(ctx, record, "")
	if err != nil {
		return nil, err
	}
	if err := e.checkSettled(now); err != nil {
		return nil, err
	}
	var w work
	var arns []string
	for _, g := range e.owned {
		if g.Guards.DeletionProtection == cloud.PreventAllDeletion {
			return nil, orchestrator.Refuse("group %s is protected from deletion. To lift that:\n  aws autoscaling update-auto-scaling-group --auto-scaling-group-name %s --deletion-protection none", g.Name, shell.Quote(g.Name))
		}
		s := e.sideOf(g, now)
		w.Leftovers, arns = append(w.Leftovers, s), union(arns, s.TargetGroups)
	}
	for _, arn := range arns {
		tg, err := p.cloud.Routing.TargetGroup(ctx, arn)
		if errors.Is(err, cloud.ErrNotFound) {
			tg, err = cloud.TargetGroup{ARN: arn, Name: targetGroupName(arn)}, nil
		}
		if err != nil {
			return nil, err
		}
		w.TargetGroups = append(w.TargetGroups, keepTargetGroup(tg))
	}
	if w.OldTemplates, err = p.ownTemplates(ctx, record.Service, nil); err != nil {
		return nil, err
	}
	limited, cancel := clock.WithTimeout(ctx, checkWithin)
	defer cancel()
	alarms, err := p.ownAlarms(limited, record.Service, nil)
	w.OldAlarms = union(alarms, e.earlier.GreenAlarms, e.earlier.OldAlarms)
	plan := orchestrator.Plan{Kind: orchestrator.KindDestroy, Steps: w.clearingSteps()}
	if len(plan.Steps) == 0 && record.Release.Unfinished() {
		plan.Steps = []orchestrator.PlannedStep{{Name: stepDeleteGroups, Intent: "close the unfinished release, which has left nothing"}}
	}
	if err != nil {
		plan.Warnings = []string{unchecked(limited, "whether cutover has made alarms", err)}
	}
	plan.Notes = []string{"This cannot be undone. Target groups, your own launch templates and the history stay."}
	return &orchestrator.Draft{Number: e.nextNumber(), Plan: plan, Live: record.Live, Work: w.encode()}, nil
}

// checkSettled holds a destroy back while something that the last release
// made may exist without showing yet.
func (e *estate) checkSettled(now time.Time) error {
	w := e.earlier
	lastWrite := e.record.Lease.Expires
	unseenGreen := w.Green != nil && !w.Green.Gone && !w.Green.Grown.IsZero() && e.view.group(w.Green) == nil
	unseenCopy := w.Copy != nil && !w.Copy.Tried.IsZero() && w.Green.Grown.IsZero() && e.record.Release.Unfinished()
	if (unseenGreen || unseenCopy) && now.Sub(lastWrite) < staleFor {
		return errors.New("AWS may not yet show all that the last release made")
	}
	return nil
}

func (w *work) clearingSteps() []orchestrator.PlannedStep {
	var steps []orchestrator.PlannedStep
	if len(w.Leftovers) > 0 {
		var names []string
		for _, s := range w.Leftovers {
			names = append(names, s.Name)
		}
		steps = append(steps, orchestrator.PlannedStep{Name: stepDeleteGroups, Intent: fmt.Sprintf("drain and delete %s, instances included", strings.Join(names, " and "))})
	}
	if len(w.OldTemplates) > 0 {
		steps = append(steps, orchestrator.PlannedStep{Name: stepDeleteTemplates, Intent: "delete cutover's earlier launch template " + some(w.OldTemplates)})
	}
	if len(w.OldAlarms) > 0 {
		steps = append(steps, orchestrator.PlannedStep{Name: stepDeleteAlarms, Intent: "delete cutover's earlier alarm " + some(w.OldAlarms)})
	}
	return steps
}
