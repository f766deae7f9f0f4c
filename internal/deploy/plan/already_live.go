package plan

import (
	"maps"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

// alreadyLive reports whether the service's own group runs just what is asked
// for, and is healthy.
func (p *planner) alreadyLive() bool {
	blue, st := p.Blue, &p.State
	switch {
	case blue == nil, st.Blue.HandedOver != "", p.Spec.Force, p.ReleaseIsUnfinished():
		return false
	case !observe.RunsOnly(blue, p.Running.Ref), !p.runsAskedVersion(), len(st.Retags) > 0:
		return false
	case p.capacityIsNew() && *p.Spec.Capacity != state.CapacityOf(blue):
		return false
	}
	samePlace := sets.SameOrUnset(st.Subnets, blue.Subnets) &&
		sets.SameOrUnset(st.Green.TargetGroups, blue.TargetGroups)
	return samePlace && p.IsWell(blue)
}

func (p *planner) runsAskedVersion() bool {
	st, running := &p.State, p.Running
	// A copy does not care which template it came from.
	sameContent := running.Image == p.Image() && maps.Equal(running.Fields, p.Green().Fields)
	switch {
	case p.Spec.CopyTemplate && state.OwnsTemplate(p.Spec.Service, running) && sameContent:
		return true
	case st.Copy != nil:
		return p.isCopyAsked(running)
	default:
		return st.Source == running.Ref
	}
}

// isCopyAsked reports whether a template is just the copy that the release would make.
func (p *planner) isCopyAsked(t cloud.Template) bool {
	c := p.State.Copy
	return t.Tags[tags.Source] == c.Origin && t.Image == c.Image && state.SameShape(t, p.Green())
}
