package awscloud

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cutover/cutover/cloud"
)

const targetGroupSource = "elbv2"

func plainGroup(g types.AutoScalingGroup) cloud.Group {
	group := cloud.Group{
		Name:            aws.ToString(g.AutoScalingGroupName),
		ARN:             aws.ToString(g.AutoScalingGroupARN),
		Created:         aws.ToTime(g.CreatedTime),
		Min:             int(aws.ToInt32(g.MinSize)),
		Desired:         int(aws.ToInt32(g.DesiredCapacity)),
		Max:             int(aws.ToInt32(g.MaxSize)),
		Template:        plainTemplateRef(g.LaunchTemplate),
		Subnets:         strings.FieldsFunc(aws.ToString(g.VPCZoneIdentifier), func(r rune) bool { return r == ',' || r == ' ' }),
		TargetGroups:    slices.Clone(g.TargetGroupARNs),
		OtherBalancers:  slices.Clone(g.LoadBalancerNames),
		Instances:       convert(g.Instances, plainInstance),
		WarmPool:        g.WarmPoolConfiguration != nil,
		CollectsMetrics: len(g.EnabledMetrics) > 0,
		Deleting:        aws.ToString(g.Status) != "",
		Suspended:       convert(g.SuspendedProcesses, func(p types.SuspendedProcess) string { return aws.ToString(p.ProcessName) }),
		Tags: convert(g.Tags, func(t types.TagDescription) cloud.Tag {
			return cloud.Tag{Key: aws.ToString(t.Key), Value: aws.ToString(t.Value), Propagate: aws.ToBool(t.PropagateAtLaunch)}
		}),
	}
	// The three lists of attachments overlap, and none is sure to be whole.
	for _, source := range g.TrafficSources {
		list := &group.OtherBalancers
		if isTargetGroup(source.Type, source.Identifier) {
			list = &group.TargetGroups
		}
		if id := aws.ToString(source.Identifier); !slices.Contains(*list, id) {
			*list = append(*list, id)
		}
	}
	if policy := g.MixedInstancesPolicy; policy != nil && policy.LaunchTemplate != nil {
		group.Template = plainTemplateRef(policy.LaunchTemplate.LaunchTemplateSpecification)
		group.OverridesImage = slices.ContainsFunc(policy.LaunchTemplate.Overrides, func(o types.LaunchTemplateOverrides) bool {
			return o.LaunchTemplateSpecification != nil || o.ImageId != nil
		})
	}
	if g.DeletionProtection != types.DeletionProtectionNone {
		group.Guards.DeletionProtection = string(g.DeletionProtection)
	}
	if policy := g.InstanceLifecyclePolicy; policy != nil && policy.RetentionTriggers != nil {
		group.Guards.Retain = policy.RetentionTriggers.TerminateHookAbandon == types.RetentionActionRetain
	}
	if g.Operator != nil {
		group.Operator = aws.ToString(g.Operator.Principal)
	}
	slices.Sort(group.TargetGroups)
	slices.SortFunc(group.Instances, func(a, b cloud.Instance) int { return cmp.Compare(a.ID, b.ID) })
	return group
}

// isTargetGroup goes by the ARN when the type, which is optional, is missing.
func isTargetGroup(sourceType, identifier *string) bool {
	return aws.ToString(sourceType) == targetGroupSource || strings.Contains(aws.ToString(identifier), ":elasticloadbalancing:")
}

func plainInstance(i types.Instance) cloud.Instance {
	units, _ := strconv.Atoi(aws.ToString(i.WeightedCapacity)) // absent without weights
	return cloud.Instance{
		ID:        aws.ToString(i.InstanceId),
		Lifecycle: string(i.LifecycleState),
		Healthy:   strings.EqualFold(aws.ToString(i.HealthStatus), "Healthy"),
		Protected: aws.ToBool(i.ProtectedFromScaleIn),
		Units:     max(units, 1),
		Template:  plainTemplateRef(i.LaunchTemplate),
	}
}

func plainTemplateRef(spec *types.LaunchTemplateSpecification) cloud.TemplateRef {
	if spec == nil {
		return cloud.TemplateRef{}
	}
	return cloud.TemplateRef{ID: aws.ToString(spec.LaunchTemplateId), Version: cmp.Or(aws.ToString(spec.Version), cloud.Default)}
}
