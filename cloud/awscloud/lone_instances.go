package awscloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
)

type loneInstances struct {
	scaling *autoscaling.Client
	compute *computeAPI
}

func (l loneInstances) Tag(ctx context.Context, instance string, tag cloud.Tag) error {
	_, err := l.compute.CreateTags(ctx, &ec2.CreateTagsInput{
		Resources: []string{instance}, Tags: []types.Tag{{Key: &tag.Key, Value: &tag.Value}},
	})
	return awscall.Explain(err, "tag instance %s", instance)
}

func (l loneInstances) Detach(ctx context.Context, group, instance string, decrement bool) error {
	_, err := l.scaling.DetachInstances(ctx, &autoscaling.DetachInstancesInput{
		AutoScalingGroupName: &group, InstanceIds: []string{instance}, ShouldDecrementDesiredCapacity: &decrement,
	}, atMostOnce)
	return awscall.Explain(err, "detach instance %s from group %s", instance, group)
}

func (l loneInstances) Find(ctx context.Context, instance string) (*cloud.FoundInstance, error) {
	// A filter passes over an id that EC2 has forgotten, where InstanceIds fails the call.
	input := &ec2.DescribeInstancesInput{
		Filters: []types.Filter{{Name: new("instance-id"), Values: []string{instance}}},
	}
	reservations, err := all(ctx, ec2.NewDescribeInstancesPaginator(l.compute, input),
		func(page *ec2.DescribeInstancesOutput) []types.Reservation { return page.Reservations })
	if err != nil || len(reservations) == 0 || len(reservations[0].Instances) == 0 {
		return nil, awscall.Explain(err, "read instance %s", instance)
	}
	described := reservations[0].Instances[0]
	if hasEnded(described.State) {
		return nil, nil
	}
	found := &cloud.FoundInstance{Tags: map[string]string{}}
	for _, tag := range described.Tags {
		found.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	out, err := l.scaling.DescribeAutoScalingInstances(ctx,
		&autoscaling.DescribeAutoScalingInstancesInput{InstanceIds: []string{instance}})
	if err != nil {
		return nil, awscall.Explain(err, "read which group has instance %s", instance)
	}
	for _, member := range out.AutoScalingInstances {
		if lifecycle := aws.ToString(member.LifecycleState); lifecycle != "Detached" {
			found.Group, found.Lifecycle = aws.ToString(member.AutoScalingGroupName), lifecycle
		}
	}
	return found, nil
}

func hasEnded(state *types.InstanceState) bool {
	return state != nil &&
		(state.Name == types.InstanceStateNameShuttingDown || state.Name == types.InstanceStateNameTerminated)
}

func (l loneInstances) Terminate(ctx context.Context, instance string) error {
	_, err := l.compute.TerminateInstances(ctx, &ec2.TerminateInstancesInput{InstanceIds: []string{instance}})
	return awscall.Explain(err, "terminate instance %s", instance)
}
