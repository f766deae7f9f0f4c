package plan

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
)

// This file decides green's instance type and, in place, its tags. Both go into cutover's copy of the template.

// wayBack is what a rollback restores beside the template and the AMI.
type wayBack struct {
	shape state.Shape
	// since has the states of the releases that it takes back, the newest first.
	since []*state.State
}

// goBackTo has a rollback restore an earlier instance type and earlier tags.
func (p *planner) goBackTo(shape state.Shape, since ...*state.State) { p.back = &wayBack{shape, since} }

func (p *planner) chooseShape(ctx context.Context) error {
	if p.back != nil {
		p.State.Shape = p.back.shape
		return nil
	}
	shape, err := p.inheritedShape(ctx)
	if err != nil {
		return err
	}
	shape.Type = cmp.Or(p.askedType(), shape.Type)
	if p.Plan.InPlace && len(p.Spec.Tags) > 0 {
		shape.Tags = merged(shape.On(p.Source).InstanceTags, p.Spec.TagValues())
	}
	// What the owner's template has anyway is no change.
	own := state.ShapeOf(p.Source)
	if shape.Type == p.Source.Type {
		shape.Type = own.Type
	}
	if maps.Equal(shape.Tags, p.Source.InstanceTags) {
		shape.Tags = own.Tags
	}
	p.State.Shape = shape
	for _, misfit := range misfits(p.Source, shape.Type) {
		p.Warn("%s sets %s. To change that too, make a version of the template and give --launch-template",
			p.describeSource(), misfit)
	}
	return nil
}

// reshapes reports whether green's type or tags need a copy of the template.
func (p *planner) reshapes() bool { return !state.SameShape(p.Green(), p.Source) }

// askedType is --instance-type, where it is the template that decides the type.
func (p *planner) askedType() string {
	asked, listed := p.Spec.InstanceType, p.OwnMix.TypeNames()
	switch {
	case asked == "", slices.Equal(listed, []string{asked}):
	case len(listed) > 0:
		p.Refuse("the mixed instances policy of %s chooses among %s, so --instance-type would have no effect: "+
			"change the policy's types, and deploy with --force", p.Plan.Blue, describe.List(listed))
	case p.OwnMix.ByAttributes || p.Source.ByAttributes:
		p.Refuse("the instance types of %s are chosen by their attributes, which --instance-type cannot replace: "+
			"change the attributes, or leave it out", p.Spec.Service)
	default:
		return asked
	}
	return ""
}

// inheritedShape carries blue's changes over to another template, but for those that its owner has made too.
func (p *planner) inheritedShape(ctx context.Context) (state.Shape, error) {
	shape, blues := state.ShapeOf(p.Source), state.ShapeOf(p.Running)
	if blues.Changed() == "" || p.Source.Ref == p.Running.Ref || p.Spec.OwnersVersion != "" {
		return shape, nil
	}
	id, version, _ := strings.Cut(state.Origin(p.Running), ":")
	origin, err := p.Cloud.Templates.Template(ctx, id, version)
	if observe.IgnoreNotFound(err) != nil {
		return shape, err
	} else if err != nil {
		origin = p.Source // nothing shows that its owner has changed anything
	}
	if blues.Type != "" && origin.Type == p.Source.Type && !p.Source.ByAttributes {
		shape.Type = blues.Type
	}
	for key, value := range blues.Tags {
		was, had := origin.InstanceTags[key]
		if added := !had || was != value; added && was == p.Source.InstanceTags[key] {
			shape.Tags = merged(shape.On(p.Source).InstanceTags, map[string]string{key: value})
		}
	}
	return shape, nil
}

func merged(base, over map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// markReshaped keeps an older build, which would skip the type or the tags, from the release and from its rollback.
func (p *planner) markReshaped() {
	st := &p.State
	p.Plan.Reshaped = st.Shape.Changed()+st.WasShape.Changed() != "" || len(st.Retags) > 0
}
