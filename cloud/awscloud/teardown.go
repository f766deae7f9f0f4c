package awscloud

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"

	"github.com/cutover/cutover/internal/awscall"
)

type teardown struct{ api *autoscaling.Client }

const instancesPerCall = 50

func (t teardown) Delete(ctx context.Context, group string) error {
	_, err := t.api.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &group})
	return awscall.Explain(err, "delete group %s", group)
}

func (t teardown) ForceDelete(ctx context.Context, group string) error {
	_, err := t.api.DeleteAutoScalingGroup(ctx, &autoscaling.DeleteAutoScalingGroupInput{AutoScalingGroupName: &group, ForceDelete: new(true)})
	return awscall.Explain(err, "delete group %s with its instances", group)
}

func (t teardown) Unprotect(ctx context.Context, group string, instances []string) error {
	for batch := range slices.Chunk(instances, instancesPerCall) {
		_, err := t.api.SetInstanceProtection(ctx, &autoscaling.SetInstanceProtectionInput{
			AutoScalingGroupName: &group, InstanceIds: batch, ProtectedFromScaleIn: new(false),
		})
		if err != nil {
			return awscall.Explain(err, "clear scale-in protection in group %s", group)
		}
	}
	return nil
}

func (t teardown) ResumeTermination(ctx context.Context, group string) error {
	_, err := t.api.ResumeProcesses(ctx, &autoscaling.ResumeProcessesInput{AutoScalingGroupName: &group, ScalingProcesses: []string{"Terminate"}})
	return awscall.Explain(err, "resume Terminate in group %s", group)
}

func (t teardown) DeleteWarmPool(ctx context.Context, group string) error {
	_, err := t.api.DeleteWarmPool(ctx, &autoscaling.DeleteWarmPoolInput{AutoScalingGroupName: &group, ForceDelete: new(true)})
	return awscall.Explain(err, "delete the warm pool of group %s", group)
}

func (t teardown) DeleteHook(ctx context.Context, group, hook string) error {
	_, err := t.api.DeleteLifecycleHook(ctx, &autoscaling.DeleteLifecycleHookInput{AutoScalingGroupName: &group, LifecycleHookName: &hook})
	return awscall.Explain(err, "delete lifecycle hook %s of group %s", hook, group)
}
