package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
)

// Shape is what cutover's copy of a launch template has other than the owner's, apart from the AMI.
// A part that is empty is as the owner has it.
type Shape struct {
	Type string `json:"type,omitempty"`
	// Tags is all that the copy gives its instances, the owner's among them.
	Tags map[string]string `json:"tags,omitempty"`
}

// ShapeOf is zero for an owner's template.
func ShapeOf(t cloud.Template) (s Shape) {
	changed := strings.Fields(t.Tags[tags.Changed])
	if slices.Contains(changed, tags.ChangedType) {
		s.Type = t.Type
	}
	if slices.Contains(changed, tags.ChangedTags) {
		s.Tags = t.InstanceTags
	}
	return s
}

// Changed is the value of the tag by which ShapeOf knows a copy, and "" for a zero Shape.
func (s Shape) Changed() string {
	var parts []string
	if s.Type != "" {
		parts = append(parts, tags.ChangedType)
	}
	if len(s.Tags) > 0 {
		parts = append(parts, tags.ChangedTags)
	}
	return strings.Join(parts, " ")
}

// CanBecome reports whether a copy with this shape still has all that the other leaves as the owner had it.
func (s Shape) CanBecome(other Shape) bool {
	return (s.Type == "" || other.Type != "") && (len(s.Tags) == 0 || len(other.Tags) > 0)
}

// Equal goes by what the two set.
func (s Shape) Equal(other Shape) bool { return s.Type == other.Type && maps.Equal(s.Tags, other.Tags) }

// On returns the template as a copy with this shape would have it.
func (s Shape) On(t cloud.Template) cloud.Template {
	if s.Changed() == "" {
		return t
	}
	labels := map[string]string{}
	maps.Copy(labels, t.Tags)
	labels[tags.Changed] = s.Changed()
	t.Tags = labels
	return t.With(s.Type, s.Tags)
}

// Describe says what the copy has other than its source, as in "ami-1 and the instance type m7i.large".
func (c *TemplateCopy) Describe() string {
	parts := []string{c.Image}
	if c.Shape.Type != "" {
		parts = append(parts, "the instance type "+c.Shape.Type)
	}
	if len(c.Shape.Tags) > 0 {
		parts = append(parts, "added tags")
	}
	return strings.Join(parts, " and ")
}

// SameShape reports whether two templates launch the same type, with the same tags.
func SameShape(a, b cloud.Template) bool {
	return a.Type == b.Type && maps.Equal(a.InstanceTags, b.InstanceTags)
}

// Retag is a tag in which green's group differs from blue's. Nil is a group without it.
type Retag struct {
	Key   string    `json:"key"`
	Blue  *TagValue `json:"blue,omitempty"`
	Green *TagValue `json:"green,omitempty"`
}

// TagValue is a group's tag without its key.
type TagValue struct {
	Value     string `json:"value"`
	Propagate bool   `json:"propagate,omitempty"`
}

// IsRetagged reports whether green does not take the tag from blue.
func IsRetagged(retags []Retag, key string) bool {
	return slices.ContainsFunc(retags, func(r Retag) bool { return r.Key == key })
}
