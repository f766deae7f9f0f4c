package keepfailed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// FateOf reads what has become of a kept instance.
func FateOf(
	ctx context.Context,
	account cloud.Cloud,
	service string,
	instance orchestrator.FailedInstance,
	now time.Time,
) (orchestrator.Fate, error) {
	if account.LoneInstances == nil {
		return orchestrator.FateUnsure, orchestrator.Refuse("this program's cloud.Cloud lacks LoneInstances")
	}
	found, err := account.LoneInstances.Find(ctx, instance.ID)
	if err != nil {
		return orchestrator.FateUnsure, err
	}
	return judge(found, service, now.Sub(instance.Changed) < state.ConsistencyWindow), nil
}

// judge lets no read that may be stale take an instance off the record.
func judge(found *cloud.FoundInstance, service string, mayBeStale bool) orchestrator.Fate {
	switch {
	case found != nil && found.Group == "" && found.Tags[tags.Failed] == service:
		return orchestrator.FateKept
	case mayBeStale, found != nil && found.Lifecycle == cloud.DetachingInstance:
		return orchestrator.FateUnsure
	case found == nil:
		return orchestrator.FateGone
	case found.Group != "":
		return orchestrator.FateInGroup
	default:
		return orchestrator.FateUntagged
	}
}

// Terminate says what to do about termination protection, which only a person can have set.
func Terminate(ctx context.Context, account cloud.Cloud, id string) error {
	err := observe.IgnoreNotFound(account.LoneInstances.Terminate(ctx, id))
	if errors.Is(err, cloud.ErrRejected) {
		return fmt.Errorf("%w (to lift termination protection: "+
			"aws ec2 modify-instance-attribute --instance-id %s --no-disable-api-termination)", err, id)
	}
	return err
}
