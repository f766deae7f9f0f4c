package orchestrator

import (
	"cmp"
	"context"
	"slices"
)

// Version is what a release runs. A part that was not recorded, as by an older build, is empty.
type Version struct {
	// The launch template is its owner's, even where green runs cutover's copy of it.
	TemplateID      string `json:"template_id,omitempty"`
	TemplateName    string `json:"template_name,omitempty"`
	TemplateVersion string `json:"template_version,omitempty"`
	AMI             string `json:"ami,omitempty"`
	AMIName         string `json:"ami_name,omitempty"`
	// InstanceType is the launch template's, or the one that --instance-type has put in its place.
	InstanceType string `json:"instance_type,omitempty"`
	// MixedTypes are those of a mixed instances policy, which go before InstanceType.
	MixedTypes []string `json:"mixed_types,omitempty"`
}

// Template is NAME:VERSION, or ID:VERSION if the name is not known, or "" if neither is.
func (v *Version) Template() string {
	if v == nil || v.TemplateID == "" {
		return ""
	}
	return cmp.Or(v.TemplateName, v.TemplateID) + ":" + v.TemplateVersion
}

// complete reports whether enough is known to launch the version again.
func (v *Version) complete() bool { return v != nil && v.TemplateID != "" && v.AMI != "" }

// sameAs leaves out the names, which only some releases know.
func (v *Version) sameAs(other *Version) bool {
	if !v.complete() || !other.complete() {
		return false
	}
	sameTemplate := v.TemplateID == other.TemplateID && v.TemplateVersion == other.TemplateVersion
	sameTypes := v.InstanceType == other.InstanceType && slices.Equal(v.MixedTypes, other.MixedTypes)
	return sameTemplate && v.AMI == other.AMI && sameTypes
}

// Historian is a Playbook that can go back to any release on record. Its methods only read.
type Historian interface {
	// FillVersions adds to each release's Runs what the history, newest first, can tell of it.
	FillVersions(history []*Release)
	// CheckVersion refuses a release whose version has lost something that it needs to launch.
	CheckVersion(ctx context.Context, target *Release, clock Clock) error
	// PlanRollbackTo is PlanRollback for another goal than the version before the live one.
	PlanRollbackTo(ctx context.Context, record *Record, way WayBack, clock Clock) (*Draft, error)
}

// WayBack is the releases that lie between what serves and what is to serve again.
type WayBack struct {
	// Target is the release to go back to, and Made the one that brought in the live group.
	Target, Made *Release
	// Since holds those that went live after Target, newest first.
	Since []*Release
}
