package state

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// This file works out the versions of past releases from what was stored with them.

// VersionOf takes a launch template as ID:VERSION.
func VersionOf(template, image string) *orchestrator.Version {
	id, number, _ := strings.Cut(template, ":")
	return &orchestrator.Version{TemplateID: id, TemplateVersion: number, AMI: image}
}

// TemplateOf is the version's launch template as ID:VERSION.
func TemplateOf(v *orchestrator.Version) string { return v.TemplateID + ":" + v.TemplateVersion }

// FillVersions gives the releases of older builds their Runs, and lets all share the names that any knows.
func FillVersions(history []*orchestrator.Release) {
	origins := map[string]string{}
	templateNames, imageNames := map[string]string{}, map[string]string{}
	for _, release := range slices.Backward(history) {
		if st, err := Decode(release); err == nil {
			st.noteCopies(origins)
			if release.Runs == nil {
				release.Runs = st.olderVersion(release, origins)
			}
		}
		if v := release.Runs; v != nil {
			templateNames[v.TemplateID] = cmp.Or(v.TemplateName, templateNames[v.TemplateID])
			imageNames[v.AMI] = cmp.Or(v.AMIName, imageNames[v.AMI])
		}
	}
	for _, release := range history {
		if v := release.Runs; v != nil {
			v.TemplateName, v.AMIName = templateNames[v.TemplateID], imageNames[v.AMI]
		}
	}
}

// noteCopies adds, for each template that the release made, the owner's that it stands for.
func (st *State) noteCopies(origins map[string]string) {
	copies := []*TemplateCopy{st.Copy}
	if st.Retain != nil {
		copies = append(copies, st.Retain.Copy)
	}
	if st.InPlace != nil {
		copies = append(copies, st.InPlace.OldCopy)
	}
	for _, c := range copies {
		if c != nil && c.Ref.ID != "" {
			origins[c.Ref.String()] = c.Origin
		}
	}
}

// olderLabel is Plan.Version as the builds before Release.Runs stored it. For some of
// their releases, it is the only record of the AMI and of the template's name.
var olderLabel = regexp.MustCompile(`^(ami-\S+)(?: \(template (\S+):\d+\))?`)

func (st *State) olderVersion(release *orchestrator.Release, origins map[string]string) *orchestrator.Version {
	var template string
	image := cmp.Or(st.GreenImage, release.Spec.AMI)
	switch kind := release.Plan.Kind; {
	case kind != orchestrator.KindDeploy && kind != orchestrator.KindRollback:
		return nil
	case st.Copy != nil:
		template, image = st.Copy.Origin, st.Copy.Image
	case st.Source.ID == "": // it went back to a kept group
		template = release.Spec.LaunchTemplate
	case release.Spec.LaunchTemplate == "" && st.InPlace == nil: // green got what blue ran
		template = st.Was.Template
	default:
		template = st.Source.String()
	}
	v := VersionOf(cmp.Or(origins[template], template), image)
	if label := olderLabel.FindStringSubmatch(release.Plan.Version); label != nil {
		v.AMI, v.TemplateName = cmp.Or(v.AMI, label[1]), label[2]
	}
	if v.TemplateID == "" && v.AMI == "" {
		return nil
	}
	return v
}
