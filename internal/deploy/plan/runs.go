package plan

import (
	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the version that a release records for history.

// runs is green's whole version. It comes after preflight, which reads the AMI.
func (p *planner) runs() *orchestrator.Version {
	v := state.VersionOf(state.Origin(p.Source), p.Image())
	v.AMIName, v.InstanceType, v.MixedTypes = p.ImageName(), p.Green().Type, p.OwnMix.TypeNames()
	v.TemplateName = p.OwnersTemplateName()
	return v
}

// keptRuns is what can be told of a kept group's version without another read.
func keptRuns(kept *cloud.Group, entry *state.KeptGroup) *orchestrator.Version {
	v := state.VersionOf(entry.Runs.Template, entry.Runs.Image)
	if v.MixedTypes = kept.Mix.TypeNames(); len(v.MixedTypes) == 0 && !kept.Mix.ByAttributes {
		var types []string
		for _, instance := range kept.Instances {
			types = append(types, instance.Type)
		}
		if types = sets.Union(types); len(types) == 1 {
			v.InstanceType = types[0]
		}
	}
	return v
}
