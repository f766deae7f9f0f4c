package awscloud

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	ssmtypes "github.com/aws/aws-sdk-go-v2/service/ssm/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
)

type images struct {
	api *computeAPI
	// getParameters is one call and not its client, for the reason that computeAPI gives.
	getParameters func(context.Context, *ssm.GetParametersInput, ...func(*ssm.Options)) (*ssm.GetParametersOutput, error)
}

func (i images) Search(ctx context.Context, query cloud.ImageQuery) ([]cloud.Image, error) {
	if len(query.Owners) == 0 {
		return nil, &cloud.Error{Doing: "search for AMIs", Kind: cloud.ErrRejected, Reason: "no owner is named"}
	}
	input := &ec2.DescribeImagesInput{
		Owners:            query.Owners,
		Filters:           []types.Filter{{Name: &query.Filter, Values: []string{query.Value}}},
		IncludeDeprecated: new(true),
		IncludeDisabled:   new(true),
		MaxResults:        new(int32(1000)),
	}
	found, err := all(ctx, ec2.NewDescribeImagesPaginator(i.api, input),
		func(page *ec2.DescribeImagesOutput) []types.Image { return page.Images })
	return convert(found, plainImage), awscall.Explain(err, "search for AMIs")
}

// Parameter uses GetParameters, the action that a launch template's parameter needs too.
func (i images) Parameter(ctx context.Context, name string) (cloud.Parameter, error) {
	out, err := i.getParameters(ctx, &ssm.GetParametersInput{Names: []string{name}})
	switch {
	case err != nil:
		return cloud.Parameter{}, awscall.Explain(err, "read the parameter %s", name)
	case len(out.Parameters) == 0:
		return cloud.Parameter{}, &cloud.Error{
			Doing: "read the parameter " + name, Kind: cloud.ErrNotFound, Reason: "it does not exist",
		}
	case out.Parameters[0].Type == ssmtypes.ParameterTypeSecureString:
		return cloud.Parameter{Secure: true}, nil
	}
	return cloud.Parameter{Value: aws.ToString(out.Parameters[0].Value)}, nil
}

func plainImage(image types.Image) cloud.Image {
	return cloud.Image{
		ID:           aws.ToString(image.ImageId),
		Name:         aws.ToString(image.Name),
		State:        string(image.State),
		RootDevice:   aws.ToString(image.RootDeviceName),
		Architecture: string(image.Architecture),
		Created:      imageTime(image.CreationDate),
		Deprecated:   imageTime(image.DeprecationTime),
	}
}

// imageTime is zero for a date that is absent.
func imageTime(text *string) time.Time {
	at, _ := time.Parse(time.RFC3339, aws.ToString(text))
	return at
}
