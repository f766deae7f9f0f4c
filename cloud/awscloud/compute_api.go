package awscloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// computeAPI holds the calls of an ec2.Client, and not the client. Once that is
// behind an interface, in a program that uses reflection, the linker keeps all
// of its hundreds of calls, which adds 35 MB to the binary.
type computeAPI struct {
	CreateLaunchTemplate           call[ec2.CreateLaunchTemplateInput, ec2.CreateLaunchTemplateOutput]
	CreateTags                     call[ec2.CreateTagsInput, ec2.CreateTagsOutput]
	DeleteLaunchTemplate           call[ec2.DeleteLaunchTemplateInput, ec2.DeleteLaunchTemplateOutput]
	DescribeInstanceStatus         call[ec2.DescribeInstanceStatusInput, ec2.DescribeInstanceStatusOutput]
	DescribeKeyPairs               call[ec2.DescribeKeyPairsInput, ec2.DescribeKeyPairsOutput]
	DescribeLaunchTemplateVersions call[ec2.DescribeLaunchTemplateVersionsInput, ec2.DescribeLaunchTemplateVersionsOutput]
	GetConsoleOutput               call[ec2.GetConsoleOutputInput, ec2.GetConsoleOutputOutput]
	RunInstances                   call[ec2.RunInstancesInput, ec2.RunInstancesOutput]
	TerminateInstances             call[ec2.TerminateInstancesInput, ec2.TerminateInstancesOutput]

	// The SDK's paginators need these as methods.
	describeImages                call[ec2.DescribeImagesInput, ec2.DescribeImagesOutput]
	describeInstanceTypeOfferings call[ec2.DescribeInstanceTypeOfferingsInput, ec2.DescribeInstanceTypeOfferingsOutput]
	describeInstanceTypes         call[ec2.DescribeInstanceTypesInput, ec2.DescribeInstanceTypesOutput]
	describeInstances             call[ec2.DescribeInstancesInput, ec2.DescribeInstancesOutput]
	describeLaunchTemplates       call[ec2.DescribeLaunchTemplatesInput, ec2.DescribeLaunchTemplatesOutput]
	describeSecurityGroups        call[ec2.DescribeSecurityGroupsInput, ec2.DescribeSecurityGroupsOutput]
	describeSubnets               call[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput]
}

type call[In, Out any] func(context.Context, *In, ...func(*ec2.Options)) (*Out, error)

func callsOf(c *ec2.Client) *computeAPI {
	return &computeAPI{
		c.CreateLaunchTemplate,
		c.CreateTags,
		c.DeleteLaunchTemplate,
		c.DescribeInstanceStatus,
		c.DescribeKeyPairs,
		c.DescribeLaunchTemplateVersions,
		c.GetConsoleOutput,
		c.RunInstances,
		c.TerminateInstances,
		c.DescribeImages,
		c.DescribeInstanceTypeOfferings,
		c.DescribeInstanceTypes,
		c.DescribeInstances,
		c.DescribeLaunchTemplates,
		c.DescribeSecurityGroups,
		c.DescribeSubnets,
	}
}

func (c *computeAPI) DescribeImages(
	ctx context.Context,
	in *ec2.DescribeImagesInput,
	options ...func(*ec2.Options),
) (*ec2.DescribeImagesOutput, error) {
	return c.describeImages(ctx, in, options...)
}

func (c *computeAPI) DescribeInstanceTypeOfferings(
	ctx context.Context,
	in *ec2.DescribeInstanceTypeOfferingsInput,
	options ...func(*ec2.Options),
) (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
	return c.describeInstanceTypeOfferings(ctx, in, options...)
}

func (c *computeAPI) DescribeInstanceTypes(
	ctx context.Context,
	in *ec2.DescribeInstanceTypesInput,
	options ...func(*ec2.Options),
) (*ec2.DescribeInstanceTypesOutput, error) {
	return c.describeInstanceTypes(ctx, in, options...)
}

func (c *computeAPI) DescribeInstances(
	ctx context.Context,
	in *ec2.DescribeInstancesInput,
	options ...func(*ec2.Options),
) (*ec2.DescribeInstancesOutput, error) {
	return c.describeInstances(ctx, in, options...)
}

func (c *computeAPI) DescribeLaunchTemplates(
	ctx context.Context,
	in *ec2.DescribeLaunchTemplatesInput,
	options ...func(*ec2.Options),
) (*ec2.DescribeLaunchTemplatesOutput, error) {
	return c.describeLaunchTemplates(ctx, in, options...)
}

func (c *computeAPI) DescribeSecurityGroups(
	ctx context.Context,
	in *ec2.DescribeSecurityGroupsInput,
	options ...func(*ec2.Options),
) (*ec2.DescribeSecurityGroupsOutput, error) {
	return c.describeSecurityGroups(ctx, in, options...)
}

func (c *computeAPI) DescribeSubnets(
	ctx context.Context,
	in *ec2.DescribeSubnetsInput,
	options ...func(*ec2.Options),
) (*ec2.DescribeSubnetsOutput, error) {
	return c.describeSubnets(ctx, in, options...)
}
