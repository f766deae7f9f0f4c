package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// This file says what a release runs, in history.

// shortVersion is the AMI, by its name if that is known.
func shortVersion(r *orchestrator.Release) string {
	if r.Runs == nil {
		return r.Plan.Version
	}
	return cmp.Or(r.Runs.AMIName, r.Runs.AMI, r.Plan.Version)
}

// versionLines has the whole version, as far as it was recorded.
func versionLines(r *orchestrator.Release) []string {
	v := r.Runs
	if v == nil {
		return nil
	}
	image, template := v.AMI, ""
	if v.AMIName != "" {
		image = fmt.Sprintf("%s (%s)", v.AMI, v.AMIName)
	}
	if v.Template() != "" {
		template = "launch template " + v.Template()
	}
	parts := []string{image, template, cmp.Or(strings.Join(v.MixedTypes, " or "), v.InstanceType)}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return []string{"Version: " + strings.Join(parts, ", ")}
}
