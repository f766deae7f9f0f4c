// Package tags names the tags by which cutover knows a resource. They are a stored format.
//
// It is an adapter, and may import only orchestrator, cloud, other adapters and the packages that
// import nothing.
package tags

import "github.com/cutover/cutover/cloud"

// The tags that cutover sets.
const (
	// Service and Release say who owns a resource.
	Service = cloud.TagPrefix + "service"
	Release = cloud.TagPrefix + "release"
	// Source is the user's template and version, or target group, that a copy came from.
	Source = cloud.TagPrefix + "source"
	// Changed lists what a copy has other than its source, apart from the AMI: ChangedType, ChangedTags or both.
	Changed = cloud.TagPrefix + "changed"
	// Group is the owner's group that a template was made for, and that may launch it after the service is forgotten.
	Group = cloud.TagPrefix + "group"
	// HandedOver lets the stack, whose permissions rest on tags, change a group given with --from.
	HandedOver = cloud.TagPrefix + "handed-over"
	// Failed names the service that keeps an instance for --keep-failed. IAM lets cutover terminate no other.
	Failed = cloud.TagPrefix + "failed"
)

// The words in the value of Changed.
const (
	ChangedType = "instance-type"
	ChangedTags = "tags"
)

// Spare is the value of Release on a copy that was made before any release, of a template that was about to be deleted.
const Spare = "spare"

// The tags that users set, on groups that cutover does not create.
const (
	Family        = cloud.TagPrefix + "family"
	HealthTimeout = cloud.TagPrefix + "health-timeout"
	Retired       = cloud.TagPrefix + "retired"
)
