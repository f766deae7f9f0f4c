package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// discarding removes the groups that a failed Terraform apply has left. They
// are the work's leftovers, and the group that stays is its green. Nobody has
// watched them without a gap, so they are always drained.
type discarding struct {
	playbook
	failed []cloud.Group
	kept   *cloud.Group
}

func (p playbook) Discard(failed []cloud.Group, kept *cloud.Group) orchestrator.Playbook {
	return discarding{p, failed, kept}
}

const stepExamine = "examine"

func (d discarding) PlanDestroy(ctx context.Context, record *orchestrator.Record, clock orchestrator.Clock) (*orchestrator.Draft, error) {
	e, w := &estate{record: record, earlier: &work{}}, &work{}
	for _, g := range d.failed {
		w.Leftovers = append(w.Leftovers, e.sideOf(&g, clock.Now()))
	}
	if d.kept != nil {
		w.Green = e.sideOf(d.kept, clock.Now())
	}
	if err := d.addTargetGroupsOf(ctx, w, w.sides()); err != nil {
		return nil, err
	}
	steps := append([]orchestrator.PlannedStep{{Name: stepExamine}}, w.clearingSteps()...)
	return &orchestrator.Draft{Plan: orchestrator.Plan{Kind: orchestrator.KindDestroy, Steps: steps}, Work: w.encode()}, nil
}

func (d discarding) Step(name string) (orchestrator.Step, bool) {
	act, known := map[string]action{stepExamine: (*release).examineFailed, stepDeleteGroups: (*release).discardFailed}[name]
	return orchestrator.Step{Do: d.bind(act)}, known
}

// examineFailed gives the release the cause and the evidence that a failed green would.
func (r *release) examineFailed(ctx context.Context) (progress, error) {
	v, err := r.look(ctx)
	if err != nil {
		return again, err
	}
	defer func(kept *side) { r.Green = kept }(r.Green)
	r.Green = r.Leftovers[0]
	failed := v.group(r.Green)
	healthy := v.healthy(failed, r.Green.TargetGroups)
	if failed == nil || failed.Deleting || healthy >= failed.Desired {
		return done, nil
	}
	r.Needed = failed.Desired
	r.noteComplaints(v, failed)
	r.run.Release.Cause = r.fail(v, "%s had %d of %d healthy", failed.Name, healthy, r.Needed).Error()
	return done, r.examineGreen(ctx)
}

func (r *release) discardFailed(ctx context.Context) (progress, error) {
	v, err := r.look(ctx)
	if err != nil {
		return again, err
	}
	serving := slices.DeleteFunc(slices.Clone(r.Leftovers), func(s *side) bool {
		return v.group(s) == nil || s.ending() || !s.LeftServing && !v.serves(v.group(s), s.TargetGroups)
	})
	if len(serving) > 0 && (r.Green == nil || !v.serves(v.group(r.Green), r.Green.TargetGroups)) {
		return r.spareFailed(ctx, v, serving)
	}
	r.LowReads = 0
	next := done
	for _, s := range slices.DeleteFunc(slices.Clone(r.Leftovers), func(s *side) bool { return s.Gone }) {
		p, err := r.remove(ctx, v, s)
		if err != nil {
			return again, err
		}
		next = progress{Done: next.Done && p.Done, After: max(next.After, p.After)}
	}
	return next, nil
}

// spareFailed puts back the groups that turn out to be the only ones that can serve.
func (r *release) spareFailed(ctx context.Context, v *view, serving []*side) (progress, error) {
	if r.LowReads++; r.LowReads < 2 {
		return r.wait(v, time.Time{}, "making sure that another group serves beside %s", serving[0].Name), nil
	}
	for _, s := range serving {
		if s.DetachTried.IsZero() {
			continue
		}
		attached, refusal, err := r.attach(ctx, s)
		if deadline := r.deadline(r.longestDrain(s) + drainSlack); err != nil || !attached && !r.passed(deadline) {
			return r.wait(v, deadline, "waiting for %s to be attached again%s", s.Name, refusal), err
		} else if !attached {
			return again, orchestrator.AskPerson(fmt.Errorf("no group serves, and %s could not be attached again%s: attach it to %s", s.Name, refusal, listTargetGroups(s.TargetGroups)))
		}
	}
	return again, orchestrator.AskPerson(fmt.Errorf("%s was not deleted, since no other group serves now", serving[0].Name))
}
