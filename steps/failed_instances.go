package steps

import (
	"context"

	"github.com/cutover/cutover/internal/deploy/keepfailed"
	"github.com/cutover/cutover/orchestrator"
)

var _ orchestrator.FailureKeeper = playbook{}

func (p playbook) FateOf(
	ctx context.Context,
	service string,
	instance orchestrator.FailedInstance,
	clock orchestrator.Clock,
) (orchestrator.Fate, error) {
	return keepfailed.FateOf(ctx, p.cloud, service, instance, clock.Now())
}

func (p playbook) Terminate(ctx context.Context, instance orchestrator.FailedInstance) error {
	return keepfailed.Terminate(ctx, p.cloud, instance.ID)
}
