package steps

import (
	"context"

	"github.com/cutover/cutover/internal/deploy/plan"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// This file is no step: it lets the Playbook go back to any release on record.

var _ orchestrator.Historian = playbook{}

func (playbook) FillVersions(history []*orchestrator.Release) { state.FillVersions(history) }

func (p playbook) CheckVersion(ctx context.Context, target *orchestrator.Release, clock orchestrator.Clock) error {
	return plan.CheckVersion(ctx, p.account(clock), target)
}

func (p playbook) PlanRollbackTo(
	ctx context.Context,
	record *orchestrator.Record,
	way orchestrator.WayBack,
	clock orchestrator.Clock,
) (*orchestrator.Draft, error) {
	return drafted(rollBack)(plan.RollbackTo(ctx, p.account(clock), record, way))
}
