package awscloud

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cutover/cutover/cloud"
)

func TestAQueryNamesOnlyWhatItRequires(t *testing.T) {
	const from = `SELECT SUM(Errors) FROM SCHEMA("App", AutoScalingGroupName, TargetGroup) `
	for query, want := range map[string]cloud.AlarmDefinition{
		`WHERE AutoScalingGroupName = 'web-v001'`:      {Groups: []string{"web-v001"}},
		`WHERE "AutoScalingGroupName"='web'`:           {Groups: []string{"web"}},
		`WHERE TargetGroup = 'targetgroup/web/0a1b'`:   {TargetGroups: []string{"targetgroup/web/0a1b"}},
		`WHERE TargetGroup != 'targetgroup/web/0a1b'`:  {},
		`WHERE AutoScalingGroupName != 'web'`:          {},
		`GROUP BY AutoScalingGroupName ORDER BY SUM()`: {},
	} {
		got := definitionOf(types.MetricAlarm{Metrics: []types.MetricDataQuery{{Expression: new(from + query)}}})
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Error(query, diff)
		}
	}
}

func TestThePartsOfACompositeAlarmAreFound(t *testing.T) {
	const arn = "arn:aws:cloudwatch:us-east-1:123456789012:alarm:"
	for rule, want := range map[string][]string{
		`ALARM(a) OR (ALARM("b (5xx)") AND NOT OK( c ))`:      {"a", "b (5xx)", "c"},
		`INSUFFICIENT_DATA("` + arn + `web: errors") OR TRUE`: {"web: errors"},
		`AT_LEAST(50%, NOT OK, (a, "b, c", ` + arn + `d))`:    {"a", "b, c", "d"},
	} {
		if diff := cmp.Diff(want, compositeOf(types.CompositeAlarm{AlarmRule: &rule}).Parts); diff != "" {
			t.Error(rule, diff)
		}
	}
}

func TestEachTargetGroupOfACopyStandsForItsOwnOriginal(t *testing.T) {
	blue := cloud.OwnerIn("old", []string{"arn:targetgroup/web/1", "arn:targetgroup/grpc/2"})
	green := cloud.OwnerIn("new", []string{"arn:targetgroup/web-cutover/3", "arn:targetgroup/grpc-cutover/4"})
	query := types.MetricDataQuery{Expression: new("targetgroup/grpc/2 + targetgroup/web/1")}
	repoint(&query, blue, anyOwner)
	repoint(&query, anyOwner, green)
	if got := *query.Expression; got != "targetgroup/grpc-cutover/4 + targetgroup/web-cutover/3" {
		t.Error(got)
	}
}
