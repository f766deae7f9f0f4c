package plan

import (
	"context"

	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// Rollback plans the way back from what the release made has brought in.
func Rollback(
	ctx context.Context,
	account observe.Account,
	record *orchestrator.Record,
	made *orchestrator.Release,
) (*Outline, error) {
	done, err := state.Decode(made)
	if err != nil {
		return nil, err
	}
	if done.Was.Image == "" {
		return nil, orchestrator.Refuse("no earlier version of %s is on record: deploy the one that you want",
			record.Service)
	}
	spec := inheritedSpec(made.Spec)
	spec.LaunchTemplate, spec.AMI, spec.Force = done.Was.Template, done.Was.Image, true
	if done.Shift != nil {
		spec.Shift, spec.TargetGroupPair = []int{100}, made.Spec.TargetGroupPair
	}
	if record.InPlace() {
		return rollBackInPlace(ctx, account, record, spec, made, done)
	}
	svc, err := account.Discover(ctx, record, "")
	if err != nil {
		return nil, err
	}
	p := newPlanner(account, svc, spec, orchestrator.KindRollback)
	p.Blue = svc.OwnedNamed(record.Live.Group)
	p.goBackTo(done.WasShape, done)
	p.warnOfGoingFurther(made)
	if kept := svc.OwnedNamed(made.Plan.Blue); kept != nil && p.fitToRecall(kept) {
		return p.planRecall(ctx, kept, made, done)
	} else if kept != nil {
		p.Note("%s is not fit to go back to, so its version is released anew.", kept.Name)
	}
	if err := checkCaughtUp(svc, p.Now); err != nil {
		return nil, err
	}
	if p.Spec.LaunchTemplate, err = earlierTemplate(ctx, account, done, p.Blue); err != nil {
		return nil, err
	}
	p.Spec.Subnets = earlierSubnets(done, p.Blue)
	if live := p.Blue; live != nil {
		p.restoreSizes(made, done, state.CapacityOf(live))
	}
	outline, err := p.draft(ctx)
	if err == nil {
		outline.Draft.Resolved = p.Spec
	}
	return outline, err
}

// inheritedSpec is what a rollback takes from the release that it undoes.
// The gates are left out: an alarm that is firing may be the very reason.
func inheritedSpec(old orchestrator.Spec) orchestrator.Spec {
	spec := orchestrator.NewSpec(old.Service)
	spec.HealthTimeout, spec.Bake, spec.Settle, spec.Lease = old.HealthTimeout, old.Bake, old.Settle, old.Lease
	spec.FallbackSubnets, spec.FallbackTypes = old.FallbackSubnets, old.FallbackTypes
	spec.AutoHealthTimeout = old.AutoHealthTimeout
	spec.Topics, spec.CopyTemplate = old.Topics, old.CopyTemplate
	if spec.HookIDs = old.HooksAt(orchestrator.HookRolledBack); len(spec.HookIDs) > 0 {
		spec.HookTimeout = old.HookTimeout
	}
	return spec
}

func (p *planner) warnOfGoingFurther(made *orchestrator.Release) {
	if last := p.Record.Release; last.State == orchestrator.StateRolledBack &&
		last.Plan.Kind == orchestrator.KindDeploy {
		p.Warn("release %d has already rolled itself back. This goes further, from %s to the version before it",
			last.Number, made.Plan.Version)
	}
}
