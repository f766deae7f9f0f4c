package awscloud

import (
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// This file has the tags that a launch template gives its instances.

// splitInstanceTags also returns the data without those tags.
func splitInstanceTags(data types.ResponseLaunchTemplateData) (map[string]string, *types.ResponseLaunchTemplateData) {
	tags := map[string]string{}
	var others []types.LaunchTemplateTagSpecification
	for _, specification := range data.TagSpecifications {
		if specification.ResourceType != types.ResourceTypeInstance {
			others = append(others, specification)
			continue
		}
		for _, tag := range specification.Tags {
			tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
		}
	}
	data.TagSpecifications = others
	return tags, &data
}

func setInstanceTags(data *types.RequestLaunchTemplateData, tags map[string]string) {
	others := slices.DeleteFunc(data.TagSpecifications, func(s types.LaunchTemplateTagSpecificationRequest) bool {
		return s.ResourceType == types.ResourceTypeInstance
	})
	data.TagSpecifications = append(others,
		types.LaunchTemplateTagSpecificationRequest{ResourceType: types.ResourceTypeInstance, Tags: computeTags(tags)})
}

func computeTags(tags map[string]string) []types.Tag {
	return convert(slices.Sorted(maps.Keys(tags)), func(key string) types.Tag {
		return types.Tag{Key: &key, Value: new(tags[key])}
	})
}
