package sim

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Template is a launch template.
type Template struct {
	ID, Name string
	Tags     map[string]string
	// Default is the number of the version that $Default stands for.
	Default int

	versions []*version
	created  time.Time
	deleted  bool
	// configuration is the description of a launch configuration, if it is one.
	configuration *node
}

type version struct {
	data                     *node
	description, clientToken string
}

func newVersion(in *node) *version {
	return &version{
		data:        branch("", in.get("LaunchTemplateData").items()...),
		description: in.str("VersionDescription"),
		clientToken: in.str("ClientToken"),
	}
}

func (t *Template) data(number int) *node { return t.versions[number-1].data }

// AddTemplate adds a template with no version yet.
func (w *World) AddTemplate(name string) *Template {
	t := &Template{ID: w.newID("lt-"), Name: name, Tags: map[string]string{}, Default: 1}
	w.Templates = append(w.Templates, t)
	return t
}

// Launch is what a version sets beside its image.
type Launch struct {
	Type                  string `default:"t3.micro"`
	KeyPair               string
	Profile               string
	TerminationProtection bool
	SecurityGroup         string `default:"sg-0000000a"`
	Interface             bool   `help:"Put the security group on a network interface."`
	InterfaceID           string `name:"interface-id" help:"An existing network interface, which only one instance can hold."`
	Device                string `default:"/dev/sdf" help:"The name of its second disk."`
	Address               string `help:"A fixed private address, which only one instance can hold."`
	Root                  string `help:"The name of a disk of 80 GiB that is encrypted, and meant as the root."`

	InstanceTag    map[string]string
	TagsInMetadata bool
}

// AddVersion adds a version with that image: an id, or resolve:ssm:PARAMETER.
func (t *Template) AddVersion(image string, launch Launch) {
	securityGroup := "SecurityGroupId.1"
	if launch.Interface || launch.InterfaceID+launch.Address != "" {
		securityGroup = "NetworkInterface.1.SecurityGroupId.1"
	}
	fields := map[string]string{
		"ImageId": image, "InstanceType": launch.Type, securityGroup: launch.SecurityGroup, "UserData": UserData,
		"KeyName": launch.KeyPair, "IamInstanceProfile.Name": launch.Profile,
		"NetworkInterface.1.NetworkInterfaceId": launch.InterfaceID,
		"NetworkInterface.1.PrivateIpAddress":   launch.Address,
		"BlockDeviceMapping.1.DeviceName":       launch.Device, "BlockDeviceMapping.1.Ebs.SnapshotId": "snap-0000000a",
	}
	if launch.TerminationProtection {
		fields["DisableApiTermination"] = "true"
	}
	if launch.Root != "" {
		fields["BlockDeviceMapping.2.DeviceName"] = launch.Root
		fields["BlockDeviceMapping.2.Ebs.VolumeSize"], fields["BlockDeviceMapping.2.Ebs.Encrypted"] = "80", "true"
	}
	for i, key := range sortedKeys(launch.InstanceTag) {
		tag := "TagSpecification.1.Tag." + strconv.Itoa(i+1)
		fields["TagSpecification.1.ResourceType"] = "instance"
		fields[tag+".Key"], fields[tag+".Value"] = key, launch.InstanceTag[key]
	}
	if launch.TagsInMetadata {
		fields["MetadataOptions.InstanceMetadataTags"] = "enabled"
	}
	t.versions = append(t.versions, &version{data: parseForm(fields)})
}

func (i *Image) rootDevice() string { return cmp.Or(i.RootDevice, "/dev/xvda") }

// RootDiskSize is what the group's template sets for its image's root device, or "".
// A mapping of any other name only adds a disk.
func (w *World) RootDiskSize(g *Group) string {
	image := w.Images[w.LaunchesImage(g)]
	if image == nil {
		return ""
	}
	isRoot := func(mapping *node) bool { return mapping.str("DeviceName") == image.rootDevice() }
	return find(g.launchData().get("BlockDeviceMapping").items(), isRoot).str("Ebs", "VolumeSize")
}

func securityGroupsOf(data *node) []string {
	return append(data.strs("SecurityGroupId"), data.strs("NetworkInterface", "1", "SecurityGroupId")...)
}

// UserData is in every version that AddVersion makes. It stands for a secret.
const UserData = "cGFzc3dvcmQ9aHVudGVyMg=="

// Versions is the number of the template's versions.
func (t *Template) Versions() int { return len(t.versions) }

// Template returns the one with that name or id, or nil.
func (w *World) Template(nameOrID string) *Template {
	return find(w.Templates, func(t *Template) bool { return t.Name == nameOrID || t.ID == nameOrID })
}

// DeleteTemplate deletes it even while a group uses it, as AWS does.
func (w *World) DeleteTemplate(t *Template) {
	w.tell(Happening{Kind: TemplateDeleting, Template: t})
	t.deleted = true
	w.Templates = slices.DeleteFunc(w.Templates, func(other *Template) bool { return other == t })
}

// LaunchesImage is the image that the group would launch now, or "" if its template is gone.
func (w *World) LaunchesImage(g *Group) string {
	template, version := g.Launches()
	if template.deleted {
		return ""
	}
	return w.imageOf(template, version)
}

// resolve returns 0 for a version that does not exist.
func (t *Template) resolve(version string) int {
	switch n, _ := strconv.Atoi(version); {
	case version == "$Latest":
		return len(t.versions)
	case version == "$Default", version == "":
		return t.Default
	case n >= 1 && n <= len(t.versions):
		return n
	default:
		return 0
	}
}

// HasVersion reports whether a version number or alias exists.
func (t *Template) HasVersion(version string) bool { return t.resolve(version) > 0 }

func (w *World) imageOf(t *Template, version int) string {
	image := t.data(version).str("ImageId")
	if parameter, isAlias := strings.CutPrefix(image, "resolve:ssm:"); isAlias {
		return w.Parameters[parameter]
	}
	return image
}

// visibleTemplate hides a new template from stale reads.
func (w *World) visibleTemplate(id, name string) (*Template, *fault) {
	if id != "" && name != "" {
		return nil, refuse("InvalidParameterCombination",
			"Specify either the launch template ID or its name, not both.")
	}
	t := find(w.Templates, func(t *Template) bool { return t.ID == id || t.Name == name })
	switch {
	case t != nil && w.recall(templateKey+t.ID, func() *node { return &node{} }) != nil:
		return t, nil
	case id != "":
		return nil, refuse(
			"InvalidLaunchTemplateId.NotFound",
			"The specified launch template, with template ID %s, does not exist.",
			id,
		)
	default:
		return nil, refuse(
			"InvalidLaunchTemplateName.NotFoundException",
			"The specified launch template, with template name %s, does not exist.",
			name,
		)
	}
}

func describeTemplate(name string, t *Template) *node {
	return branch(
		name,
		leaf("launchTemplateId", t.ID),
		leaf("launchTemplateName", t.Name),
		leaf("createTime", t.created),
		leaf("defaultVersionNumber", t.Default),
		leaf("latestVersionNumber", len(t.versions)),
		list("tagSet", slices.Sorted(maps.Keys(t.Tags)), func(key string) *node {
			return member(leaf("key", key), leaf("value", t.Tags[key]))
		}),
	)
}

// asResponse renames a request's fields as EC2's responses have them: imageId
// for ImageId, and securityGroupIdSet for the list SecurityGroupId.
func asResponse(n *node) *node {
	name := strings.ToLower(n.name[:1]) + n.name[1:]
	if len(n.children) > 0 && n.children[0].isItem() {
		name += "Set"
	}
	response := list(name, n.children, asResponse)
	if groups := response.get("securityGroupIdSet"); groups != nil && n.isItem() {
		groups.name = "groupSet" // a network interface's
		for _, id := range groups.children {
			id.name = "groupId"
		}
	}
	response.text = n.text
	return response
}

var templateName = regexp.MustCompile(`^[a-zA-Z0-9().\-/_]{3,128}$`)

var (
	templateFilters = filters{"launch-template-name": "launchTemplateName"}.tagged()
	versionFilters  = filters{
		"image-id": "launchTemplateData/imageId", "instance-type": "launchTemplateData/instanceType",
		"is-default-version": "defaultVersion",
	}
)

func describeTemplates(w *World, in *node) ([]*node, *fault) {
	ids, names := in.strs("LaunchTemplateId"), in.strs("LaunchTemplateName")
	var asked []*Template
	for i := range max(len(ids), len(names)) {
		item := strconv.Itoa(i + 1)
		t, failed := w.visibleTemplate(in.str("LaunchTemplateId", item), in.str("LaunchTemplateName", item))
		if failed != nil {
			return nil, failed
		}
		asked = append(asked, t)
	}
	if asked == nil {
		// A first filter by tag spares a large account the describing of them all.
		key, byTag := strings.CutPrefix(in.str("Filter", "1", "Name"), "tag:")
		isWanted := anyOf(in.strs("Filter", "1", "Value"))
		asked = slices.DeleteFunc(slices.Clone(w.Templates), func(t *Template) bool {
			return byTag && !isWanted(t.Tags[key]) || w.recall(templateKey+t.ID, func() *node { return in }) == nil
		})
	}
	described := list("", asked, func(t *Template) *node { return describeTemplate("member", t) })
	return w.filteredPage("launchTemplates", described.children, templateFilters, in, 200)
}

var templateActions = map[string]queryAction{
	"DescribeLaunchTemplates":        describeTemplates,
	"DescribeLaunchTemplateVersions": versionFilters.on(onTemplate(describeVersions)),

	"CreateLaunchTemplate": func(w *World, in *node) ([]*node, *fault) {
		name, token := in.str("LaunchTemplateName"), in.str("ClientToken")
		t, tags := w.Template(name), in.get("TagSpecification", "1", "Tag").items()
		switch {
		case !templateName.MatchString(name):
			return nil, refuse(
				"InvalidLaunchTemplateName.MalformedException",
				"A launch template name must be between 3 and 128 characters, and may contain letters, numbers, and the following characters: - ( ) . / _.",
			)
		case len(token) > 128:
			return nil, refuse("InvalidParameterValue", "The client token is longer than 128 characters.")
		case t != nil && (token == "" || token != t.versions[0].clientToken):
			return nil, refuse(
				"InvalidLaunchTemplateName.AlreadyExistsException",
				"Launch template name already in use.",
			)
		case len(tags) > 50:
			return nil, refuse("TagLimitExceeded", "The maximum number of Tags for a resource has been reached.")
		case slices.ContainsFunc(tags, isReservedTag):
			return nil, reservedTag()
		case t == nil:
			t = w.AddTemplate(name)
			t.versions, t.created = []*version{newVersion(in)}, w.now
			for _, tag := range tags {
				t.Tags[tag.str("Key")] = tag.str("Value")
			}
			w.remember(templateKey+t.ID, nil)
		}
		return []*node{describeTemplate("launchTemplate", t)}, nil
	},

	"DeleteLaunchTemplate": onTemplate(func(w *World, t *Template, _ *node) ([]*node, *fault) {
		w.DeleteTemplate(t)
		return []*node{describeTemplate("launchTemplate", t)}, nil
	}),
}

func describeVersion(name string, t *Template, number int) *node {
	description := t.versions[number-1].description
	return branch(name, leaf("launchTemplateId", t.ID), leaf("launchTemplateName", t.Name),
		leaf("versionNumber", number), leaf("defaultVersion", number == t.Default),
		when(description != "", leaf("versionDescription", description)),
		list("launchTemplateData", t.data(number).children, asResponse))
}

// describeVersions gives those that are named, or else all, the newest first.
func describeVersions(w *World, t *Template, in *node) ([]*node, *fault) {
	var all []string
	for number := len(t.versions); number > 0; number-- {
		all = append(all, strconv.Itoa(number))
	}
	var found []*node
	for _, asked := range orAll(in.strs("LaunchTemplateVersion"), all...) {
		if !t.HasVersion(asked) {
			return nil, noVersion(t, asked)
		}
		described := describeVersion("member", t, t.resolve(asked))
		if in.str("ResolveAlias") == "true" {
			described.get("launchTemplateData").put(leaf("imageId", w.imageOf(t, t.resolve(asked))))
		}
		found = append(found, described)
	}
	found, next, failed := w.page(found, in, "MaxResults", 200, 200)
	return []*node{
		branch("launchTemplateVersionSet", found...), when(next != nil, leaf("nextToken", next.str())),
	}, failed
}

// ImageOfVersion is the image of NAME or NAME:VERSION, or "" if there is none.
func (w *World) ImageOfVersion(nameAndVersion string) string {
	name, version, hasVersion := strings.Cut(nameAndVersion, ":")
	switch alias := strings.ToLower(strings.TrimPrefix(version, "$")); {
	case !hasVersion, alias == "latest":
		version = "$Latest"
	case alias == "default":
		version = "$Default"
	}
	if t := w.Template(name); t != nil && t.HasVersion(version) {
		return w.imageOf(t, t.resolve(version))
	}
	return ""
}
