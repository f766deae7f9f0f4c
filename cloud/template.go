package cloud

import (
	"cmp"
	"maps"
	"strconv"
	"time"
)

// TemplateRef names one version of a launch template.
type TemplateRef struct {
	ID      string `json:"id"`
	Version string `json:"version"`
}

func (r TemplateRef) String() string { return r.ID + ":" + r.Version }

// The versions that AWS resolves anew at each launch.
const (
	Latest  = "$Latest"
	Default = "$Default"
)

// Floats reports whether the version can change under the group that uses it.
func (r TemplateRef) Floats() bool { return r.Version == Latest || r.Version == Default }

// Template is a numbered version of a launch template.
type Template struct {
	Ref   TemplateRef
	Name  string
	Tags  map[string]string
	Image string
	// Parameter is the Systems Manager parameter that Image was read from, if
	// the template names one.
	Parameter string

	Type, KeyPair string
	// Profile is the instance profile's name.
	Profile string
	// SecurityGroups holds ids, or names in a default VPC.
	SecurityGroups []string
	Spot           bool
	// ByAttributes is set when it has requirements in place of a type.
	ByAttributes bool
	// Disks are its block device mappings.
	Disks []Disk
	// Exclusive lists the network interfaces, addresses and prefixes that it
	// names, each of which only one instance can hold.
	Exclusive []string
	// TerminationProtected holds against EC2's own TerminateInstances, and not against Auto Scaling.
	TerminationProtected bool
	// InstanceTags are those that it gives its instances. TagsInMetadata says that they can read their own.
	InstanceTags   map[string]string
	TagsInMetadata bool
	// Fields is every setting but the image, as text to compare. UserData is
	// only a digest, and must not be shown or stored.
	Fields map[string]string
}

// With returns the template with another instance type and other instance tags. Either may be empty.
func (t Template) With(instanceType string, instanceTags map[string]string) Template {
	fields := map[string]string{}
	maps.Copy(fields, t.Fields)
	if t.Type = cmp.Or(instanceType, t.Type); t.Type != "" {
		fields["InstanceType"] = t.Type
	}
	if len(instanceTags) > 0 {
		for key := range t.InstanceTags {
			delete(fields, instanceTagField+key)
		}
		t.InstanceTags = instanceTags
	}
	for key, value := range t.InstanceTags {
		fields[instanceTagField+key] = strconv.Quote(value)
	}
	t.Fields = fields
	return t
}

// instanceTagField and a tag's key make a key of Template.Fields.
const instanceTagField = "instance tag "

// Disk is a block device mapping. Snapshot may be empty.
type Disk struct{ Device, Snapshot string }

// AWS's limits on tags.
const (
	TagsPerTemplate = 50
	TagsPerInstance = 50
)

// UserData is the key of the user data in Template.Fields.
const UserData = "UserData"

// NetworkInterfaces is the key of the network interfaces in Template.Fields.
const NetworkInterfaces = "NetworkInterfaces"

// TemplateCopy describes a new template that is Source with another image.
type TemplateCopy struct {
	Source TemplateRef
	Name   string
	Image  string
	// RootDevice is the image's root device. A snapshot that Source sets for
	// it belongs to the old image, and is left out.
	RootDevice string
	// FormerRoot, if set, names the mapping of Source that becomes RootDevice's.
	FormerRoot string
	Tags       map[string]string
	// Type and InstanceTags, unless they are empty, take the place of Source's.
	Type         string
	InstanceTags map[string]string
}

// Image is a machine image.
type Image struct {
	ID, State, RootDevice, Architecture string
	Name                                string
	// Deprecated is zero unless its owner has set a time for that.
	Created, Deprecated time.Time
}
