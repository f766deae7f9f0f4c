package awscloud

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
)

type templates struct{ api *computeAPI }

// A name such as lt-web is legal, so the prefix alone does not make an id.
var templateID = regexp.MustCompile(`^lt-[0-9a-f]{8,}$`)

const parameterPrefix = "resolve:ssm:"

func (t templates) Template(ctx context.Context, nameOrID, version string) (cloud.Template, error) {
	input := &ec2.DescribeLaunchTemplatesInput{LaunchTemplateNames: []string{nameOrID}}
	if templateID.MatchString(nameOrID) {
		input = &ec2.DescribeLaunchTemplatesInput{LaunchTemplateIds: []string{nameOrID}}
	}
	out, err := t.api.DescribeLaunchTemplates(ctx, input)
	if err != nil {
		return cloud.Template{}, awscall.Explain(err, "read launch template %s", nameOrID)
	}
	if len(out.LaunchTemplates) == 0 {
		return cloud.Template{}, &cloud.Error{
			Doing:  "read launch template " + nameOrID,
			Kind:   cloud.ErrNotFound,
			Reason: "it does not exist",
		}
	}
	found := out.LaunchTemplates[0]
	switch version {
	case cloud.Latest:
		version = strconv.FormatInt(aws.ToInt64(found.LatestVersionNumber), 10)
	case cloud.Default:
		version = strconv.FormatInt(aws.ToInt64(found.DefaultVersionNumber), 10)
	}
	if n, _ := strconv.ParseInt(version, 10, 64); n > aws.ToInt64(found.LatestVersionNumber) &&
		found.LatestVersionNumber != nil {
		return cloud.Template{}, &cloud.Error{
			Doing:  "read launch template " + nameOrID + ":" + version,
			Kind:   cloud.ErrNotFound,
			Reason: fmt.Sprintf("its latest version is %d", *found.LatestVersionNumber),
		}
	}
	template := plainTemplate(found)
	template.Ref.Version = version
	data, err := t.data(ctx, template.Ref, false)
	if err != nil {
		return cloud.Template{}, err
	}
	// Resolving needs a permission that only users of parameters have.
	if parameter, isAlias := strings.CutPrefix(aws.ToString(data.ImageId), parameterPrefix); isAlias {
		template.Parameter = parameter
		if data, err = t.data(ctx, template.Ref, true); err != nil {
			return cloud.Template{}, explainUnresolved(err, parameter)
		}
	}
	describeLaunch(&template, data)
	return template, nil
}

// explainUnresolved does not go by the error's code, since AWS documents none for a parameter that may not be read.
func explainUnresolved(err error, parameter string) error {
	if !errors.Is(err, cloud.ErrDenied) && !errors.Is(err, cloud.ErrRejected) {
		return err
	}
	return fmt.Errorf("%w. Its AMI comes from the parameter %s, on which the role needs ssm:GetParameters: "+
		"name it in `cutover iam --parameters`, or for the Lambda in its stack's ImageParameters", err, parameter)
}

func describeLaunch(t *cloud.Template, data *types.ResponseLaunchTemplateData) {
	t.Image, t.Type, t.KeyPair = aws.ToString(data.ImageId), string(data.InstanceType), aws.ToString(data.KeyName)
	t.Spot = data.InstanceMarketOptions != nil && data.InstanceMarketOptions.MarketType == types.MarketTypeSpot
	t.ByAttributes = data.InstanceRequirements != nil
	t.TerminationProtected = aws.ToBool(data.DisableApiTermination)
	t.SecurityGroups = slices.Concat(data.SecurityGroupIds, data.SecurityGroups)
	for _, card := range data.NetworkInterfaces {
		t.SecurityGroups = append(t.SecurityGroups, card.Groups...)
	}
	if profile := data.IamInstanceProfile; profile != nil {
		name := cmp.Or(aws.ToString(profile.Name), aws.ToString(profile.Arn))
		t.Profile = name[strings.LastIndex(name, "/")+1:]
	}
	t.Disks, t.Exclusive = convert(data.BlockDeviceMappings, plainDisk), exclusiveOf(data)
	if options := data.MetadataOptions; options != nil {
		t.TagsInMetadata = options.InstanceMetadataTags == types.LaunchTemplateInstanceMetadataTagsStateEnabled
	}
	instanceTags, rest := splitInstanceTags(*data)
	t.Fields = fieldsOf(rest)
	*t = t.With(t.Type, instanceTags)
	delete(t.Fields, "ImageId")
	if userData, has := t.Fields[cloud.UserData]; has {
		t.Fields[cloud.UserData] = fmt.Sprintf("%x", sha256.Sum256([]byte(userData)))
	}
}

func plainDisk(mapping types.LaunchTemplateBlockDeviceMapping) cloud.Disk {
	disk := cloud.Disk{Device: aws.ToString(mapping.DeviceName)}
	if mapping.Ebs != nil {
		disk.Snapshot = aws.ToString(mapping.Ebs.SnapshotId)
	}
	return disk
}

func exclusiveOf(data *types.ResponseLaunchTemplateData) (named []string) {
	add := func(name *string) {
		if aws.ToString(name) != "" && !slices.Contains(named, *name) {
			named = append(named, *name)
		}
	}
	for _, card := range data.NetworkInterfaces {
		add(card.NetworkInterfaceId)
		add(card.PrivateIpAddress)
		for _, address := range card.PrivateIpAddresses {
			add(address.PrivateIpAddress)
		}
		for _, address := range card.Ipv6Addresses {
			add(address.Ipv6Address)
		}
		for _, prefix := range card.Ipv4Prefixes {
			add(prefix.Ipv4Prefix)
		}
		for _, prefix := range card.Ipv6Prefixes {
			add(prefix.Ipv6Prefix)
		}
	}
	for _, card := range data.SecondaryInterfaces {
		for _, address := range card.PrivateIpAddresses {
			add(address.PrivateIpAddress)
		}
	}
	return named
}

func plainTemplate(t types.LaunchTemplate) cloud.Template {
	tags := map[string]string{}
	for _, tag := range t.Tags {
		tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	return cloud.Template{
		Ref:  cloud.TemplateRef{ID: aws.ToString(t.LaunchTemplateId)},
		Name: aws.ToString(t.LaunchTemplateName),
		Tags: tags,
	}
}

func (t templates) data(
	ctx context.Context,
	ref cloud.TemplateRef,
	resolveAlias bool,
) (*types.ResponseLaunchTemplateData, error) {
	version, err := t.version(ctx, ref, resolveAlias)
	return version.LaunchTemplateData, err
}

func (t templates) version(
	ctx context.Context,
	ref cloud.TemplateRef,
	resolveAlias bool,
) (none types.LaunchTemplateVersion, err error) {
	out, err := t.api.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
		LaunchTemplateId: &ref.ID, Versions: []string{ref.Version}, ResolveAlias: &resolveAlias,
	})
	if err != nil {
		return none, awscall.Explain(err, "read launch template %s", ref)
	}
	if len(out.LaunchTemplateVersions) == 0 || out.LaunchTemplateVersions[0].LaunchTemplateData == nil {
		return none, &cloud.Error{
			Doing:  "read launch template " + ref.String(),
			Kind:   cloud.ErrNotFound,
			Reason: "it has no such version",
		}
	}
	return out.LaunchTemplateVersions[0], nil
}

func (t templates) TaggedTemplates(ctx context.Context, key, value string) ([]cloud.Template, error) {
	input := &ec2.DescribeLaunchTemplatesInput{
		Filters:    []types.Filter{{Name: new("tag:" + key), Values: []string{value}}},
		MaxResults: new(int32(200)),
	}
	found, err := all(ctx, ec2.NewDescribeLaunchTemplatesPaginator(t.api, input),
		func(page *ec2.DescribeLaunchTemplatesOutput) []types.LaunchTemplate { return page.LaunchTemplates })
	return convert(found, plainTemplate), awscall.Explain(err, "list the launch templates tagged %s=%s", key, value)
}

func (t templates) CopyTemplate(ctx context.Context, spec cloud.TemplateCopy) (cloud.TemplateRef, error) {
	source, err := t.version(ctx, spec.Source, false)
	if err != nil {
		return cloud.TemplateRef{}, err
	}
	data, err := withImage(source.LaunchTemplateData, spec)
	if err != nil {
		return cloud.TemplateRef{}, &cloud.Error{
			Doing:  "copy launch template " + spec.Source.String(),
			Kind:   cloud.ErrRejected,
			Reason: err.Error(),
			Cause:  err,
		}
	}
	tags := computeTags(spec.Tags)
	out, err := t.api.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{
		LaunchTemplateName: &spec.Name,
		LaunchTemplateData: data,
		ClientToken:        &spec.Name,
		VersionDescription: optional(aws.ToString(source.VersionDescription)),
		TagSpecifications:  []types.TagSpecification{{ResourceType: types.ResourceTypeLaunchTemplate, Tags: tags}},
	})
	if err != nil {
		return cloud.TemplateRef{}, awscall.Explain(err, "create launch template %s", spec.Name)
	}
	return cloud.TemplateRef{ID: aws.ToString(out.LaunchTemplate.LaunchTemplateId), Version: "1"}, nil
}

// withImage relies on EC2's response and request types having the same field
// names at every depth, which a test holds the SDK to.
func withImage(
	source *types.ResponseLaunchTemplateData,
	spec cloud.TemplateCopy,
) (*types.RequestLaunchTemplateData, error) {
	encoded, err := json.Marshal(source)
	if err != nil {
		return nil, err
	}
	var data types.RequestLaunchTemplateData
	if err := json.Unmarshal(encoded, &data); err != nil {
		return nil, err
	}
	data.ImageId, data.Operator = &spec.Image, nil
	if spec.Type != "" {
		data.InstanceType = types.InstanceType(spec.Type)
	}
	if len(spec.InstanceTags) > 0 {
		setInstanceTags(&data, spec.InstanceTags)
	}
	for i := range data.BlockDeviceMappings {
		mapping := &data.BlockDeviceMappings[i]
		if spec.FormerRoot != "" && aws.ToString(mapping.DeviceName) == spec.FormerRoot {
			mapping.DeviceName = &spec.RootDevice
		}
		if mapping.Ebs != nil && aws.ToString(mapping.DeviceName) == spec.RootDevice {
			mapping.Ebs.SnapshotId = nil
		}
	}
	return &data, nil
}

func (t templates) DeleteTemplate(ctx context.Context, id string) error {
	_, err := t.api.DeleteLaunchTemplate(ctx, &ec2.DeleteLaunchTemplateInput{LaunchTemplateId: &id})
	return awscall.Explain(err, "delete launch template %s", id)
}

func (t templates) Image(ctx context.Context, id string) (cloud.Image, error) {
	out, err := t.api.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{id}})
	if err != nil {
		return cloud.Image{}, awscall.Explain(err, "read AMI %s", id)
	}
	if len(out.Images) == 0 {
		return cloud.Image{}, &cloud.Error{
			Doing:  "read AMI " + id,
			Kind:   cloud.ErrNotFound,
			Reason: "it does not exist",
		}
	}
	return plainImage(out.Images[0]), nil
}
