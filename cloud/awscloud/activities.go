package awscloud

import (
	"context"
	"regexp"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/awscall"
)

func (g groups) Activities(ctx context.Context, name string) ([]cloud.Activity, error) {
	// One page is enough: a failure that matters repeats.
	page, err := g.api.DescribeScalingActivities(ctx, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &name})
	if err != nil {
		return nil, awscall.Explain(err, "read the activities of group %s", name)
	}
	return convert(page.Activities, plainActivity), nil
}

// failures is tried in order. AWS has no code for these, only text.
var failures = []struct {
	class cloud.Failure
	text  *regexp.Regexp
}{
	{"", regexp.MustCompile(`protected from scale-in`)},
	{cloud.FailsInHook, regexp.MustCompile(`failed to complete user's Lifecycle Action`)},
	{cloud.FailsForNow, regexp.MustCompile(`(?i)Invalid IAM Instance Profile|is pending, and cannot be run|is not active yet`)},
	{cloud.FailsInZone, regexp.MustCompile(`(?i)not have sufficient .*capacity in the Availability Zone|not supported in your requested Availability Zone|` +
		`Availability Zone is no longer supported|enough free addresses|InsufficientFreeAddressesInSubnet`)},
	{cloud.FailsOnCapacity, regexp.MustCompile(`(?i)no Spot capacity available|Your Spot request price of|reservation does not have sufficient|Insufficient capacity|InsufficientInstanceCapacity|UnfulfillableCapacity`)},
	{cloud.FailsOnQuota, regexp.MustCompile(`(?i)instance\(s\) are already running|more vCPU capacity than your current vCPU limit|Max spot instance count exceeded|` +
		`(Volume|Vcpu|Instance)LimitExceeded`)},
	{cloud.FailsForGood, regexp.MustCompile(`(?i)(AMI ID|image id|security group|key pair|launch template).* does not exist|requested configuration is currently not supported|` +
		`does not match the architecture|Invalid device name|parameter virtualName is invalid|EBS block device mappings not supported|Placement groups may not be used|` +
		`Validating load balancer configuration failed|There is no ACTIVE Load Balancer|Client error on launch|InvalidKMSKey`)},
}

var place = regexp.MustCompile(`subnet-[0-9a-z]+|\b[a-z]{2}(-[a-z]+)+-\d[a-z0-9-]*[a-z]\b`)

func plainActivity(a types.Activity) cloud.Activity {
	activity := cloud.Activity{Start: aws.ToTime(a.StartTime), Status: string(a.StatusCode), Description: aws.ToString(a.Description), Message: aws.ToString(a.StatusMessage)}
	if a.StatusCode != types.ScalingActivityStatusCodeFailed && a.StatusCode != types.ScalingActivityStatusCodeCancelled {
		return activity
	}
	activity.Failure = classOf(activity.Message)
	if activity.Failure == cloud.FailsInZone {
		activity.Place = place.FindString(activity.Message) // zones that AWS suggests come after it
	}
	return activity
}

func classOf(message string) cloud.Failure {
	for _, known := range failures {
		if known.text.MatchString(message) {
			return known.class
		}
	}
	return cloud.FailsForNow
}
