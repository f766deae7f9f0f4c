package awscloud

import (
	"context"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
)

func (a alarms) All(ctx context.Context) ([]cloud.AlarmDefinition, error) {
	found, err := a.describe(ctx, &cloudwatch.DescribeAlarmsInput{})
	return convert(slices.DeleteFunc(found, tracksTarget), definitionOf), err
}

func tracksTarget(alarm types.MetricAlarm) bool {
	return strings.HasPrefix(alarmName(alarm), "TargetTracking-")
}

func (a alarms) Named(ctx context.Context, names []string) (definitions []cloud.AlarmDefinition, _ error) {
	inPage := func(page *cloudwatch.DescribeAlarmsOutput) []cloud.AlarmDefinition {
		return append(convert(page.MetricAlarms, definitionOf), convert(page.CompositeAlarms, compositeOf)...)
	}
	for batch := range slices.Chunk(names, alarmsPerCall) {
		input := &cloudwatch.DescribeAlarmsInput{
			AlarmNames: batch,
			AlarmTypes: []types.AlarmType{types.AlarmTypeMetricAlarm, types.AlarmTypeCompositeAlarm},
			MaxRecords: new(int32(alarmsPerCall)),
		}
		found, err := all(ctx, cloudwatch.NewDescribeAlarmsPaginator(a.api, input), inPage)
		if err != nil {
			return nil, awscall.Explain(err, "read the alarms")
		}
		definitions = append(definitions, found...)
	}
	return definitions, nil
}

var (
	// These two find what a query requires a dimension to equal. They pass over != and =~.
	groupInQuery       = regexp.MustCompile(groupDimension + `[\s"']*=[\s"']*([^\s"',)}~]+)`)
	targetGroupInQuery = regexp.MustCompile(`[^!]=[\s"']*(targetgroup/[\w-]+/\w+)`)

	// stateInRule is ALARM(name), OK(name) or INSUFFICIENT_DATA(name), and listInRule the alarms of an AT_LEAST.
	stateInRule = regexp.MustCompile(`\b(?:ALARM|OK|INSUFFICIENT_DATA)\s*\(\s*("[^"]*"|[^()]+?)\s*\)`)
	listInRule  = regexp.MustCompile(`\bAT_LEAST\s*\([^(]*\(((?:"[^"]*"|[^()"])*)\)`)
	nameInList  = regexp.MustCompile(`("[^"]*"|[^,\s]+)`)
)

func captured(pattern *regexp.Regexp, text string) []string {
	return convert(pattern.FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] })
}

func definitionOf(alarm types.MetricAlarm) cloud.AlarmDefinition {
	d := cloud.AlarmDefinition{Name: alarmName(alarm)}
	eachStruct(reflect.ValueOf(&alarm), func(v reflect.Value) {
		switch name, value := *textField(v, "Name"), *textField(v, "Value"); {
		case strings.HasPrefix(value, "targetgroup/"):
			d.TargetGroups = append(d.TargetGroups, value)
		case value != "" && isGroupDimension.MatchString(name):
			d.Groups = append(d.Groups, value)
		}
		query := *textField(v, "Expression") + " " + *textField(v, "Query")
		d.Groups = append(d.Groups, captured(groupInQuery, query)...)
		d.TargetGroups = append(d.TargetGroups, captured(targetGroupInQuery, query)...)
		if metric := *textField(v, "MetricName"); metric != "" {
			d.Metrics = append(d.Metrics, metric)
		}
	})
	for _, list := range []*[]string{&d.Groups, &d.TargetGroups, &d.Metrics} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return d
}

func compositeOf(alarm types.CompositeAlarm) cloud.AlarmDefinition {
	rule := aws.ToString(alarm.AlarmRule)
	parts := captured(stateInRule, rule)
	for _, list := range captured(listInRule, rule) {
		parts = append(parts, captured(nameInList, list)...)
	}
	return cloud.AlarmDefinition{Name: aws.ToString(alarm.AlarmName), Parts: convert(parts, func(part string) string {
		part = strings.Trim(part, `"`)
		if _, name, found := strings.Cut(part, ":alarm:"); found && strings.HasPrefix(part, "arn:") {
			return name
		}
		return part
	})}
}
