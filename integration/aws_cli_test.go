//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// shopAccount has a part for each service that the aws CLI is asked about.
const shopAccount = `
aws --launch 1s --terminate 1s
image ami-old --boot 1s --name web-1.0 --age 48h
image ami-new --boot 1s --name web-1.1 --tag channel=stable
image ami-theirs --name web-9.9 --owner 444455556666
parameter /ami/web ami-old
template web ami-old ami-new
template jobs ami-new --type m7i.large
target-group web --interval 1s --drain 1s
target-group legacy --kind classic
group web-old --template web:1 --target-groups web --tag team=shop
group jobs --template jobs:1 --capacity 1:1:1 --tag team=batch
policy jobs cpu
gate errors
cloudformation batch --groups jobs

cutover plan web --from web-old
`

func startShop(t *testing.T) account {
	file := filepath.Join(t.TempDir(), "shop.txt")
	if err := os.WriteFile(file, []byte(shopAccount), 0o600); err != nil {
		t.Fatal(err)
	}
	return startSandbox(t, "--scenario", file, "--regions", "us-east-1,eu-west-1")
}

// ask runs the aws CLI, and returns its output on one line.
func (a account) ask(t *testing.T, line string) (string, error) {
	cmd := a.command(t, need(t, "aws"), append(strings.Fields(line), "--output", "text")...)
	cmd.Env = append(cmd.Env, "AWS_DEFAULT_REGION=us-east-1", "AWS_PAGER=")
	out, err := cmd.CombinedOutput()
	return strings.Join(strings.Fields(string(out)), " "), err
}

func (a account) answers(t *testing.T, line, pattern string) string {
	t.Helper()
	got, err := a.ask(t, line)
	if err != nil || !regexp.MustCompile("^"+pattern+"$").MatchString(got) {
		t.Errorf("aws %s\ngot  %s (%v)\nwant %s", line, got, err, pattern)
	}
	return got
}

func TestTheAWSCLIDescribesTheSandbox(t *testing.T) {
	aws := startShop(t)
	for line, want := range map[string]string{
		"autoscaling describe-auto-scaling-groups --filters Name=tag-value,Values=batch " +
			"--query AutoScalingGroups[].AutoScalingGroupName": "jobs",
		"autoscaling describe-auto-scaling-instances --region eu-west-1 " +
			"--query AutoScalingInstances[].AvailabilityZone": "eu-west-1a eu-west-1b eu-west-1a",
		"autoscaling describe-policies --query ScalingPolicies[].[AutoScalingGroupName,PolicyName]": "jobs cpu",

		"autoscaling describe-tags --filters Name=value,Values=shop --query Tags[].ResourceId": "web-old",

		"ec2 describe-instances --filters Name=tag:team,Values=ba* Name=instance-state-name,Values=running " +
			"--query Reservations[].Instances[].[InstanceType,ImageId]": "m7i.large ami-new",
		"ec2 describe-images --owners self --filters Name=name,Values=web-* " +
			"--query sort_by(Images,&CreationDate)[].Name": "web-1.0 web-1.1",
		"ec2 describe-launch-templates --filters Name=launch-template-name,Values=w* " +
			"--query LaunchTemplates[].LatestVersionNumber": "2",
		"ec2 describe-subnets --filters Name=availability-zone,Values=us-east-1b " +
			"--query Subnets[].SubnetId": "subnet-0000000b",

		"elb describe-load-balancers --query LoadBalancerDescriptions[].LoadBalancerName": "legacy",
		"cloudformation describe-stacks --query Stacks[].StackName":                       "batch",
		"ssm get-parameters-by-path --path /ami --query Parameters[].Value":               "ami-old",
	} {
		aws.answers(t, line, want)
	}
	balancer := aws.answers(t, "elbv2 describe-load-balancers --query LoadBalancers[].LoadBalancerArn", `\S+/web/\w+`)
	targetGroup := aws.answers(t, "elbv2 describe-listeners --load-balancer-arn "+balancer+
		" --query Listeners[].DefaultActions[].TargetGroupArn", `\S+:targetgroup/web/\w+`)
	aws.answers(t, "elbv2 describe-target-health --target-group-arn "+targetGroup+
		" --query TargetHealthDescriptions[].TargetHealth.State", "healthy healthy")
}

func TestTheSandboxSaysWhatItLacks(t *testing.T) {
	aws := startShop(t)
	for line, want := range map[string]string{
		"ecs list-clusters":     "does not have the call ListClusters of ecs",
		"lambda list-functions": "does not have the call GET /2015-03-31/functions",
		"s3api list-buckets":    "does not have the call GET / of s3",
		"ec2 describe-volumes":  "does not have the call DescribeVolumes",

		"ec2 describe-instances --filters Name=kernel-id,Values=x": "does not have the filter 'kernel-id'",
		"ec2 describe-vpcs --region ap-south-1":                    "The sandbox has only us-east-1, eu-west-1",
	} {
		if got, err := aws.ask(t, line); err == nil || !strings.Contains(got, want) {
			t.Errorf("aws %s\ngot  %s\nwant an error with %q", line, got, want)
		}
	}
}

func TestTheAWSCLIMovesAParameterAndFiresAnAlarm(t *testing.T) {
	aws := startShop(t)
	aws.answers(t, "ssm put-parameter --name /ami/web --value ami-new --overwrite", "")
	aws.answers(t, "cloudwatch set-alarm-state --alarm-name errors --state-value ALARM --state-reason test", "")
	aws.answers(t, "cloudwatch describe-alarms --state-value ALARM --query MetricAlarms[].AlarmName", "errors")
	got := aws.start(t, "plan web --from web-old --ami resolve:ssm:/ami/web --alarm errors").exits(0)
	if !strings.Contains(got, "ami-new") || !strings.Contains(got, "the alarm errors is already firing") {
		t.Errorf("the plan has not seen both:\n%s", got)
	}
}
