package awscloud

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/awscall"
)

type fittings struct{ api *autoscaling.Client }

const (
	launching   = "autoscaling:EC2_INSTANCE_LAUNCHING"
	terminating = "autoscaling:EC2_INSTANCE_TERMINATING"
)

func (f fittings) Hooks(ctx context.Context, group string) ([]cloud.Hook, error) {
	out, err := f.api.DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &group})
	if err != nil {
		return nil, awscall.Explain(err, "read the lifecycle hooks of group %s", group)
	}
	return convert(out.LifecycleHooks, func(h types.LifecycleHook) cloud.Hook {
		return cloud.Hook{
			Name:          aws.ToString(h.LifecycleHookName),
			OnLaunch:      aws.ToString(h.LifecycleTransition) == launching,
			Heartbeat:     time.Duration(aws.ToInt32(h.HeartbeatTimeout)) * time.Second,
			DefaultResult: aws.ToString(h.DefaultResult),
			TargetARN:     aws.ToString(h.NotificationTargetARN),
			RoleARN:       aws.ToString(h.RoleARN),
			Metadata:      aws.ToString(h.NotificationMetadata),
		}
	}), nil
}

func (f fittings) PutHook(ctx context.Context, group string, hook cloud.Hook) error {
	transition := terminating
	if hook.OnLaunch {
		transition = launching
	}
	_, err := f.api.PutLifecycleHook(ctx, &autoscaling.PutLifecycleHookInput{
		AutoScalingGroupName:  &group,
		LifecycleHookName:     &hook.Name,
		LifecycleTransition:   &transition,
		HeartbeatTimeout:      new(int32(hook.Heartbeat.Seconds())),
		DefaultResult:         optional(hook.DefaultResult),
		NotificationTargetARN: optional(hook.TargetARN),
		RoleARN:               optional(hook.RoleARN),
		NotificationMetadata:  optional(hook.Metadata),
	})
	return awscall.Explain(err, "put lifecycle hook %s on group %s", hook.Name, group)
}

func (f fittings) PutTags(ctx context.Context, group string, tags []cloud.Tag) error {
	_, err := f.api.CreateOrUpdateTags(ctx, &autoscaling.CreateOrUpdateTagsInput{Tags: convert(tags, func(tag cloud.Tag) types.Tag {
		t := sdkTag(tag)
		t.ResourceId, t.ResourceType = &group, new("auto-scaling-group")
		return t
	})})
	return awscall.Explain(err, "tag group %s", group)
}

func (f fittings) Automation(ctx context.Context, group string) (cloud.Automation, error) {
	var found cloud.Automation
	policies, err := all(ctx, autoscaling.NewDescribePoliciesPaginator(f.api, &autoscaling.DescribePoliciesInput{AutoScalingGroupName: &group}),
		func(page *autoscaling.DescribePoliciesOutput) []types.ScalingPolicy { return page.ScalingPolicies })
	if err != nil {
		return found, awscall.Explain(err, "read the scaling policies of group %s", group)
	}
	found.Policies = len(policies)
	actions, err := all(ctx, autoscaling.NewDescribeScheduledActionsPaginator(f.api, &autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: &group}),
		func(page *autoscaling.DescribeScheduledActionsOutput) []types.ScheduledUpdateGroupAction {
			return page.ScheduledUpdateGroupActions
		})
	if err != nil {
		return found, awscall.Explain(err, "read the scheduled actions of group %s", group)
	}
	found.ScheduledActions = len(actions)
	notifications, err := all(ctx,
		autoscaling.NewDescribeNotificationConfigurationsPaginator(f.api, &autoscaling.DescribeNotificationConfigurationsInput{AutoScalingGroupNames: []string{group}}),
		func(page *autoscaling.DescribeNotificationConfigurationsOutput) []types.NotificationConfiguration {
			return page.NotificationConfigurations
		})
	found.Notifications = len(notifications)
	return found, awscall.Explain(err, "read the notifications of group %s", group)
}
