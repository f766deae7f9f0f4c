package sim

import (
	"maps"
	"slices"
	"strings"
)

// This file has the calls that change a launch template once it exists, which only its owner makes.

var templateVersionActions = map[string]queryAction{
	"CreateLaunchTemplateVersion": onTemplate(createVersion),
	"ModifyLaunchTemplate":        onTemplate(setDefaultVersion),

	"CreateTags": createTags,
	"DeleteTags": onTemplateTags(func(tags map[string]string, tag *node) {
		maps.DeleteFunc(tags, func(key, value string) bool {
			return key == tag.str("Key") && (tag.get("Value") == nil || value == tag.str("Value"))
		})
	}),
}

func onTemplate(action func(*World, *Template, *node) ([]*node, *fault)) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		t, failed := w.visibleTemplate(in.str("LaunchTemplateId"), in.str("LaunchTemplateName"))
		if failed != nil {
			return nil, failed
		}
		return action(w, t, in)
	}
}

func noVersion(t *Template, version string) *fault {
	return refuse("InvalidLaunchTemplateId.VersionNotFound",
		"Could not find launch template version %s for template %s.", version, t.ID)
}

// createVersion inherits nothing, unless the call names a source version.
func createVersion(_ *World, t *Template, in *node) ([]*node, *fault) {
	token := in.str("ClientToken")
	repeated := slices.IndexFunc(t.versions, func(v *version) bool { return token != "" && v.clientToken == token })
	if repeated >= 0 {
		return []*node{describeVersion("launchTemplateVersion", t, repeated+1)}, nil
	}
	created := newVersion(in)
	if source := in.str("SourceVersion"); source != "" {
		if !t.HasVersion(source) {
			return nil, noVersion(t, source)
		}
		for _, field := range t.data(t.resolve(source)).children {
			if created.data.get(field.name) == nil {
				created.data.put(field)
			}
		}
	}
	t.versions = append(t.versions, created)
	return []*node{describeVersion("launchTemplateVersion", t, len(t.versions))}, nil
}

func setDefaultVersion(_ *World, t *Template, in *node) ([]*node, *fault) {
	asked := in.str("SetDefaultVersion")
	if !t.HasVersion(asked) {
		return nil, noVersion(t, asked)
	}
	t.Default = t.resolve(asked)
	return []*node{describeTemplate("launchTemplate", t)}, nil
}

func onTemplateTags(change func(tags map[string]string, tag *node)) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		t, failed := w.visibleTemplate(in.str("ResourceId", "1"), "")
		if failed != nil {
			return nil, failed
		}
		tags := in.get("Tag").items()
		if slices.ContainsFunc(tags, isReservedTag) {
			return nil, reservedTag()
		}
		for _, tag := range tags {
			change(t.Tags, tag)
		}
		return []*node{leaf("return", true)}, nil
	}
}

func isReservedTag(tag *node) bool { return strings.HasPrefix(tag.str("Key"), "aws:") }

func reservedTag() *fault {
	return refuse("InvalidParameterValue", "Tag keys starting with 'aws:' are reserved for internal use")
}
