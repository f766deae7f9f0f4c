package awscloud

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
)

type alarms struct{ api *cloudwatch.Client }

const alarmsPerCall = 100

func (a alarms) describe(ctx context.Context, input *cloudwatch.DescribeAlarmsInput) ([]types.MetricAlarm, error) {
	input.MaxRecords = new(int32(alarmsPerCall))
	found, err := all(ctx, cloudwatch.NewDescribeAlarmsPaginator(a.api, input),
		func(page *cloudwatch.DescribeAlarmsOutput) []types.MetricAlarm { return page.MetricAlarms })
	return found, awscall.Explain(err, "read the alarms")
}

func alarmName(alarm types.MetricAlarm) string { return aws.ToString(alarm.AlarmName) }

func (a alarms) Watching(ctx context.Context, group string) ([]string, error) {
	found, err := a.describe(ctx, &cloudwatch.DescribeAlarmsInput{})
	return convert(slices.DeleteFunc(found, func(alarm types.MetricAlarm) bool {
		return tracksTarget(alarm) || !repoint(&alarm, cloud.Owner{Group: group}, anyOwner)
	}), alarmName), err
}

func (a alarms) Prefixed(ctx context.Context, prefix string) ([]string, error) {
	found, err := a.describe(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNamePrefix: &prefix})
	return convert(found, alarmName), err
}

func (a alarms) DeleteAlarm(ctx context.Context, name string) error {
	_, err := a.api.DeleteAlarms(ctx, &cloudwatch.DeleteAlarmsInput{AlarmNames: []string{name}})
	return awscall.Explain(err, "delete alarm %s", name)
}

// ownPolicy starts a stand-in for the ARN of one of the group's own policies.
const ownPolicy = "policy:"

func (f fittings) scalingAlarms(
	ctx context.Context,
	owner cloud.Owner,
	policies []scalingtypes.ScalingPolicy,
	names []string,
) ([]cloud.Fitting, error) {
	var found []cloud.Fitting
	for batch := range slices.Chunk(names, alarmsPerCall) {
		described, err := alarms{f.watch}.describe(ctx, &cloudwatch.DescribeAlarmsInput{AlarmNames: batch})
		if err != nil {
			return nil, err
		}
		for _, alarm := range described {
			input, name := neutralAlarm(alarm, owner, policies), baseName(alarmName(alarm))
			found = append(
				found,
				cloud.Fitting{
					Kind:   cloud.Alarm,
					Name:   name,
					ID:     alarmName(alarm),
					Value:  canonical(input),
					CopyTo: func(ctx context.Context, to cloud.Owner) error { return f.putAlarm(ctx, to, name, input) },
				},
			)
		}
	}
	return found, nil
}

// baseName is an alarm's name without the group that it was last copied for,
// and short enough to take another.
func baseName(name string) string {
	if rest, ours := strings.CutPrefix(name, cloud.AlarmPrefix); ours && strings.Contains(rest, "/") {
		_, name, _ = strings.Cut(rest, "/")
	}
	if runes := []rune(name); len(runes) > 150 {
		return fmt.Sprintf("%s-%.4x", string(runes[:141]), sha256.Sum256([]byte(name)))
	}
	return name
}

func actionLists(input *cloudwatch.PutMetricAlarmInput) []*[]string {
	return []*[]string{&input.AlarmActions, &input.OKActions, &input.InsufficientDataActions}
}

// neutralAlarm is the alarm with stand-ins for the group and its policies.
func neutralAlarm(
	a types.MetricAlarm,
	owner cloud.Owner,
	policies []scalingtypes.ScalingPolicy,
) *cloudwatch.PutMetricAlarmInput {
	input := &cloudwatch.PutMetricAlarmInput{
		ActionConfiguration:              a.ActionConfiguration,
		ActionsEnabled:                   a.ActionsEnabled,
		AlarmDescription:                 a.AlarmDescription,
		AlarmActions:                     a.AlarmActions,
		OKActions:                        a.OKActions,
		InsufficientDataActions:          a.InsufficientDataActions,
		ComparisonOperator:               a.ComparisonOperator,
		Threshold:                        a.Threshold,
		ThresholdMetricId:                a.ThresholdMetricId,
		DatapointsToAlarm:                a.DatapointsToAlarm,
		EvaluationPeriods:                a.EvaluationPeriods,
		Period:                           a.Period,
		EvaluationCriteria:               a.EvaluationCriteria,
		EvaluationInterval:               a.EvaluationInterval,
		EvaluationWindow:                 a.EvaluationWindow,
		EvaluateLowSampleCountPercentile: optional(aws.ToString(a.EvaluateLowSampleCountPercentile)),
		TreatMissingData:                 optional(aws.ToString(a.TreatMissingData)),
		Namespace:                        a.Namespace,
		MetricName:                       a.MetricName,
		Statistic:                        a.Statistic,
		ExtendedStatistic:                a.ExtendedStatistic,
		Unit:                             a.Unit,
		WarmUpConfiguration:              a.WarmUpConfiguration,
	}
	// An alarm has one of the two, and describes the other as an empty list.
	if len(a.Metrics) > 0 {
		input.Metrics = a.Metrics
	} else if len(a.Dimensions) > 0 {
		input.Dimensions = slices.SortedFunc(slices.Values(a.Dimensions), func(a, b types.Dimension) int {
			return strings.Compare(aws.ToString(a.Name), aws.ToString(b.Name))
		})
	}
	// An alarm on something else, such as a queue, outlives the group and keeps
	// its other actions. A copy that had them too would take them twice.
	onGroup := repoint(input, owner, anyOwner)
	for _, list := range actionLists(input) {
		var actions []string
		for _, action := range *list {
			if i := slices.IndexFunc(policies, func(p scalingtypes.ScalingPolicy) bool {
				return aws.ToString(p.PolicyARN) == action
			}); i >= 0 {
				actions = append(actions, ownPolicy+aws.ToString(policies[i].PolicyName))
			} else if onGroup {
				actions = append(actions, action)
			}
		}
		slices.Sort(actions)
		*list = actions
	}
	return input
}

func (f fittings) putAlarm(
	ctx context.Context,
	to cloud.Owner,
	name string,
	input *cloudwatch.PutMetricAlarmInput,
) error {
	group := to.Group
	policies, err := f.describePolicies(ctx, group)
	if err != nil {
		return err
	}
	input.AlarmName = new(cloud.AlarmName(group, name))
	for _, list := range actionLists(input) {
		for i, action := range *list {
			if policy, own := strings.CutPrefix(action, ownPolicy); own {
				at := slices.IndexFunc(policies, func(p scalingtypes.ScalingPolicy) bool {
					return aws.ToString(p.PolicyName) == policy
				})
				if at < 0 {
					return &cloud.Error{
						Doing:  "create alarm " + *input.AlarmName,
						Kind:   cloud.ErrNotFound,
						Reason: group + " has no policy " + policy,
					}
				}
				(*list)[i] = aws.ToString(policies[at].PolicyARN)
			}
		}
	}
	repoint(input, anyOwner, to)
	input.Tags = []types.Tag{{Key: new(cloud.TagPrefix + "group"), Value: &group}}
	_, err = f.watch.PutMetricAlarm(ctx, input)
	return awscall.Explain(err, "create alarm %s", *input.AlarmName)
}
