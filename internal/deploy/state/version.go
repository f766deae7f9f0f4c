package state

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/orchestrator"
)

// Versions is what each side runs.
type Versions struct {
	// Source is the template that was asked for. Green runs it, or Copy of it.
	Source cloud.TemplateRef `json:"source,omitzero"`
	Copy   *TemplateCopy     `json:"copy,omitempty"`
	// GreenImage is the AMI that green runs. Older records lack it.
	GreenImage string `json:"green_image,omitempty"`
	// Pin is the numbered version for a blue whose version floats.
	Pin *cloud.TemplateRef `json:"pin,omitempty"`
	// Followed is blue's own setting, if that floated when the release began.
	Followed cloud.TemplateRef `json:"followed,omitzero"`
	// Was is what blue runs, for a rollback to release again.
	Was Version `json:"was,omitzero"`
	// Shape is green's, and WasShape blue's. Retags is empty in place, where the group stays as it is.
	Shape    Shape   `json:"shape,omitzero"`
	WasShape Shape   `json:"was_shape,omitzero"`
	Retags   []Retag `json:"retags,omitempty"`
	// Before is what else blue had, and Retain the template that is kept, both for a rollback.
	Before *EarlierSettings `json:"before,omitempty"`
	Retain *Retention       `json:"retain,omitempty"`
}

// OwnsTemplate reports whether cutover made the template for the service.
func OwnsTemplate(service string, template cloud.Template) bool {
	return template.Tags[tags.Service] == service && template.Tags[tags.Release] != ""
}

// IsSpare reports whether cutover made the template because its owner was about to delete theirs.
func IsSpare(template cloud.Template) bool { return template.Tags[tags.Release] == tags.Spare }

// This file keeps what the latest release needs to be undone, and undoes it with that.

// EarlierSettings is what blue had of the settings that a release can change.
type EarlierSettings struct {
	Capacity orchestrator.Capacity `json:"capacity"`
	Subnets  []string              `json:"subnets,omitempty"`
}

// Retention is a launch template of cutover's own with what blue runs, in case
// the owner deletes theirs. The next good release deletes it.
type Retention struct {
	// Source is what blue runs. Copy is nil if that is already cutover's.
	Source cloud.TemplateRef `json:"source"`
	Copy   *TemplateCopy     `json:"copy,omitempty"`
}

func (k *Retention) Ref() cloud.TemplateRef {
	switch {
	case k == nil:
		return cloud.TemplateRef{}
	case k.Copy != nil:
		return k.Copy.Ref
	default:
		return k.Source
	}
}

func (k *Retention) IDs() []string { return sets.Without([]string{k.Ref().ID}, []string{""}) }

// Origin is the user's template and version that a template is, or is a copy of.
func Origin(t cloud.Template) string { return cmp.Or(t.Tags[tags.Source], t.Ref.String()) }

// Version is the user's template as ID:VERSION, an image, and both for people.
type Version struct {
	Template string `json:"template"`
	Image    string `json:"image"`
	Label    string `json:"label"`
}

// TemplateCopy is a launch template that cutover makes.
type TemplateCopy struct {
	Image      string `json:"image"`
	RootDevice string `json:"root_device,omitempty"`
	// FormerRoot names the mapping that becomes RootDevice's, if the image has another root device.
	FormerRoot string `json:"former_root,omitempty"`
	Origin     string `json:"origin"`
	Shape      Shape  `json:"shape,omitzero"`
	// Tags are the owner's.
	Tags map[string]string `json:"tags,omitempty"`
	// Tried is set before the copy is made and Ref after it.
	Tried time.Time         `json:"tried,omitzero"`
	Ref   cloud.TemplateRef `json:"ref,omitzero"`
}

// CopyOf describes a copy of a template, with that image.
func CopyOf(t cloud.Template, image string) *TemplateCopy {
	c := &TemplateCopy{Image: image, Origin: Origin(t), Shape: ShapeOf(t), Tags: map[string]string{}}
	copied, _ := OwnersTags(t)
	for _, key := range copied {
		c.Tags[key] = t.Tags[key]
	}
	return c
}

// ownTemplateTags is the most tags that cutover gives a template, apart from tags.Changed.
const ownTemplateTags = 4

// OwnersTags lists the keys of the tags that a copy gets, and of those that it has no room for.
func OwnersTags(t cloud.Template) (copied, surplus []string) {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(t.Tags)), func(key string) bool {
		return strings.HasPrefix(key, "aws:") || strings.HasPrefix(key, cloud.TagPrefix)
	})
	room := cloud.TagsPerTemplate - ownTemplateTags
	if t.Tags[tags.Changed] != "" {
		room--
	}
	room = min(room, len(keys))
	return keys[:room], keys[room:]
}

// GreenTemplate is the version that green launches from.
func (st *State) GreenTemplate() cloud.TemplateRef {
	if st.Copy != nil {
		return st.Copy.Ref
	}
	return st.Source
}
