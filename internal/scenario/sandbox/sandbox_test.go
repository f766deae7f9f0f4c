package sandbox_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/scenario/sandbox"
	"github.com/cutover/cutover/scenarios"
)

func TestEveryScenariosAccountLoads(t *testing.T) {
	names, _ := fs.Glob(scenarios.Files, "*.txt")
	for _, name := range names {
		text, _ := scenarios.Files.ReadFile(name)
		parsed, err := scenario.Read(name, strings.NewReader(string(text)))
		if err == nil {
			_, err = sandbox.Open(sandbox.Options{SetUp: parsed.Opening().SetUp, Regions: []string{"eu-west-1"}})
		}
		if err != nil {
			t.Error(err)
		}
	}
}

// The versions of the APIs that speak the Query protocol.
const (
	autoScaling = "Version=2011-01-01&Action="
	ec2         = "Version=2016-11-15&Action="
	elb         = "Version=2015-12-01&Action="
	cloudWatch  = "Version=2010-08-01&Action="
)

func query(account *sandbox.Account, region, form string) string {
	request := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(form))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=test/20300107/"+region+"/any/aws4_request")
	recorder := httptest.NewRecorder()
	account.ServeHTTP(recorder, request)
	return recorder.Body.String()
}

func TestDescribes(t *testing.T) {
	account, err := sandbox.Open(sandbox.Options{
		Regions: []string{"eu-west-1", "us-east-1"},
		More:    []string{sandbox.Owned, "gate errors", "gate latency"},
	})
	if err != nil {
		t.Fatal(err)
	}
	query(account, "eu-west-1", cloudWatch+"SetAlarmState&AlarmName=errors&StateValue=ALARM")
	const firing = cloudWatch + "DescribeAlarms&StateValue=ALARM"
	for _, c := range []struct{ region, form, has, lacks string }{
		{"eu-west-1", firing, "<AlarmName>errors<", "latency"},
		{"us-east-1", firing, "<MetricAlarms>", "errors"},
		{"eu-west-1", ec2 + "DescribeImages", sandbox.ImageID("eu-west-1", "web-1.1"), sandbox.ImageID("us-east-1", "web-1.1")},
		{"eu-west-1", elb + "DescribeLoadBalancers&Names.member.1=shop", ":eu-west-1:", "/web/"},
		{"eu-west-1", elb + "DescribeLoadBalancers&Names.member.1=shpo", "LoadBalancerNotFound", "/shop/"},
		{"eu-west-1", elb + "DescribeListeners", "ValidationError", "ListenerArn"},
		{"eu-west-1", autoScaling + "DescribeScheduledActions", "<AutoScalingGroupName>shop-asg<", "Error"},
		{"eu-west-1", autoScaling + "DescribePolicies&PolicyNames.member.1=memory", "<ScalingPolicies>", "cpu"},
		{"eu-west-1", autoScaling + "DescribeAutoScalingGroups&Filters.member.1.Name=size", "is not correct", "shop-asg"},
		{"eu-west-1", ec2 + "DescribeInstances&InstanceId.1=i-0123", "InvalidInstanceID.NotFound", "instanceId"},
		{"eu-west-1", ec2 + "DescribeInstanceStatus", "<instanceId>", "Error"},
		{"eu-west-1", ec2 + "DescribeVpcs", "vpc-0000000a", "Error"},
		{
			"eu-west-1",
			ec2 + "DescribeLaunchTemplateVersions&LaunchTemplateName=shop&Filter.1.Name=image-id&Filter.1.Value.1=*good",
			"<versionNumber>2<", "ami-old",
		},
		{"eu-west-1", "Version=2014-10-31&Action=DescribeDBInstances", "does not have the call DescribeDBInstances", "quota"},
	} {
		if got := query(account, c.region, c.form); !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("%s in %s: want %q and no %q in\n%s", c.form, c.region, c.has, c.lacks, got)
		}
	}
}
