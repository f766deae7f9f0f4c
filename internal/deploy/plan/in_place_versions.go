package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// This file finds out which instances of the owner's group are old, and how to launch such again.

// chooseOwnersVersion takes green from the flags or, with none, from what the group itself launches.
func (p *planner) chooseOwnersVersion(ctx context.Context) (err error) {
	st, own := &p.State, p.State.InPlace
	if own.Owners.ID == "" {
		return nil // the reason has been given
	}
	p.launches, err = p.Cloud.Templates.Template(ctx, own.Owners.ID, own.Owners.Version)
	if errors.Is(err, cloud.ErrNotFound) && p.Spec.LaunchTemplate == "" {
		return orchestrator.Refuse("%w. Say what %s should run with --launch-template", err, p.Blue.Name)
	} else if observe.IgnoreNotFound(err) != nil {
		return err
	}
	p.Running = p.launches
	if err := p.chooseVersion(ctx); err != nil || st.Source.ID == "" {
		return err
	}
	service, copied := p.Spec.Service, state.OwnsTemplate(p.Spec.Service, p.launches)
	switch {
	case st.Copy == nil:
	case p.Spec.AMI == "" && !p.Spec.CopyTemplate && !p.reshapes():
		st.Copy = nil // a copy that only pins a parameter would be drift
	case copied && p.isCopyAsked(p.launches):
		p.Source, st.Source, st.Copy = p.launches, p.launches.Ref, nil
	}
	if version := p.Spec.OwnersVersion; version != "" {
		own.Owners = cloud.TemplateRef{ID: st.Source.ID, Version: version}
		return nil
	}
	// A rollback may have pinned what the owner had left floating.
	before := p.EarlierInPlace
	wasFloating := before != nil && before.InPlace.Owners.Floats()
	stillPinned := wasFloating && own.Owners == before.InPlace.Setting() && !own.Owners.Floats()
	if !stillPinned {
		return nil
	}
	floating := before.InPlace.Owners
	if p.Spec.LaunchTemplate+p.Spec.AMI == "" {
		p.standingWarnings = append(p.standingWarnings, fmt.Sprintf(
			"%s followed %s until release %d pinned it. To release what that names now: cutover deploy %s --launch-template %s",
			p.Blue.Name,
			floating.Version,
			p.Record.Release.Number,
			service,
			shell.Quote(floating.String()),
		))
		return nil
	}
	next, err := p.Cloud.Templates.Template(ctx, floating.ID, floating.Version)
	if err == nil && next.Ref == st.GreenTemplate() {
		own.Owners = floating
	}
	return observe.IgnoreNotFound(err)
}

// sortInstances compares versions by their content: blue is every instance that runs something else.
func (p *planner) sortInstances(ctx context.Context) error {
	g, st, own := p.Blue, &p.State, p.State.InPlace
	if st.Source.ID == "" {
		return nil // the reason has been given
	}
	versions, images, err := p.readVersions(ctx)
	if err != nil {
		return err
	}
	green := p.Green()
	runsGreen := func(i cloud.Instance) bool {
		version, known := versions[i.Template]
		sameSource := state.Origin(version) == state.Origin(green) && state.SameShape(version, green)
		sameSettings := sameSource || maps.Equal(version.Fields, green.Fields)
		return known && sameSettings && images[i.ID] == p.Image()
	}
	parked, isIll := p.ourParked(), !p.IsWell(g)
	// With no other version to go back to, one that is still booting is all that blue has.
	isOld := func(i cloud.Instance) bool { return state.IsActive(i) && !runsGreen(i) }
	hasOld := slices.ContainsFunc(g.Instances, isOld)
	var earlier []string
	for _, instance := range g.Instances {
		hadItsChance := instance.Lifecycle == cloud.InService || !hasOld && len(p.recalled) == 0
		failsNow := isIll && hadItsChance && !p.Observed.Passes(instance, g.TargetGroups)
		side := st.Blue
		switch {
		case slices.Contains(p.recalled, instance.ID):
			side = st.Green
		case slices.Contains(parked, instance.ID), !state.IsActive(instance):
			earlier = append(earlier, instance.ID)
			continue
		case runsGreen(instance) && !p.Spec.Force && !failsNow:
			side = st.Green
		default:
			own.BlueVersions = append(own.BlueVersions, instance.Template)
		}
		side.Part.Instances = append(side.Part.Instances, instance.ID)
	}
	if own.Parked = parked; len(earlier) > 0 {
		st.Leftovers = []*state.Side{partOf(g, p.Now, earlier...)}
		st.Leftovers[0].Kept = len(parked) > len(p.recalled)
	}
	own.BlueVersions = append(own.BlueVersions, p.launches.Ref)
	slices.SortFunc(own.BlueVersions, func(a, b cloud.TemplateRef) int { return cmp.Compare(a.String(), b.String()) })
	own.BlueVersions = slices.Compact(own.BlueVersions)
	p.takeOldVersion(versions, images)
	return nil
}

// readVersions returns the versions that the instances run and that can still be read, and each instance's AMI.
func (p *planner) readVersions(ctx context.Context) (map[cloud.TemplateRef]cloud.Template, map[string]string, error) {
	versions, images := map[cloud.TemplateRef]cloud.Template{
		p.launches.Ref: p.launches,
		p.Source.Ref:   p.Source,
	}, map[string]string{}
	delete(versions, cloud.TemplateRef{})
	var asked []cloud.TemplateRef
	var unknown []string
	for _, instance := range p.Blue.Instances {
		ref := instance.Template
		if _, read := versions[ref]; !read && ref.ID != "" && !slices.Contains(asked, ref) {
			asked = append(asked, ref)
			version, err := p.Cloud.Templates.Template(ctx, ref.ID, ref.Version)
			if err == nil {
				versions[ref] = version
			} else if !errors.Is(err, cloud.ErrNotFound) {
				return nil, nil, err
			}
		}
		// A parameter names another AMI from time to time, within one version.
		if version, exists := versions[ref]; exists && version.Parameter == "" {
			images[instance.ID] = version.Image
		} else if !state.IsLeaving(instance) {
			unknown = append(unknown, instance.ID)
		}
	}
	if len(unknown) == 0 {
		return versions, images, nil
	}
	found, err := p.Cloud.Members.Images(ctx, unknown)
	if maps.Copy(images, found); err != nil {
		return nil, nil, err
	}
	return versions, images, p.addStandIns(ctx, versions, images)
}

// addStandIns lets cutover's copies speak for the versions that their owner has deleted.
func (p *planner) addStandIns(
	ctx context.Context,
	versions map[cloud.TemplateRef]cloud.Template,
	images map[string]string,
) error {
	lacksVersion := func(i cloud.Instance) bool { return versions[i.Template].Ref.ID == "" }
	if !slices.ContainsFunc(p.Blue.Instances, lacksVersion) {
		return nil
	}
	copies, err := p.OwnCopies(ctx, p.Spec.Service)
	for _, instance := range p.Blue.Instances {
		standIn, found := observe.StandIn(copies, instance.Template, images[instance.ID])
		if found && lacksVersion(instance) {
			versions[instance.Template] = standIn
		}
	}
	return err
}

// takeOldVersion makes the version that most of blue runs the one to go back to.
func (p *planner) takeOldVersion(versions map[cloud.TemplateRef]cloud.Template, images map[string]string) {
	st, own := &p.State, p.State.InPlace
	blue := p.Observed.Narrow(st.Blue)
	st.BlueHealthy = p.Observed.Healthy(blue, blue.TargetGroups)
	if st.Load.Lacked = blue.Desired - st.BlueHealthy; st.Load.Lacked > 0 {
		p.Warn("the old instances of %s have %d of %d healthy", blue.Name, st.BlueHealthy, blue.Desired)
	}
	ref, image := p.launches.Ref, p.launches.Image
	if len(blue.Instances) > 0 {
		ref = p.Observed.CommonestVersion(blue)
		image = images[observe.InstancesWhere(blue, func(i cloud.Instance) bool { return i.Template == ref })[0]]
	}
	old, exists := versions[ref]
	p.Running, st.WasShape = old, state.ShapeOf(old)
	st.Was = state.Version{Template: ref.String(), Image: image, Label: cmp.Or(image, "the earlier version")}
	if !exists || image == "" {
		return
	}
	own.Old, st.Was.Template, st.Was.Label = old.Ref, state.Origin(old), describe.Version(old, image)
	if p.Running.Image = image; image != old.Image {
		own.OldCopy = state.CopyOf(old, image)
	}
}

// checkWayBack finds out whether the old version can still be launched.
func (p *planner) checkWayBack(ctx context.Context) error {
	own := p.State.InPlace
	if p.State.Source.ID == "" {
		return nil // the reason has been given
	}
	why := "its launch template is gone"
	if own.Old.ID != "" {
		old, _ := p.InspectRunning(ctx) // what cannot be read is not known to be gone
		if old.Lacks == "" {
			if own.OldCopy != nil {
				own.OldCopy.RootDevice = old.Image.RootDevice
			}
			return nil
		}
		why, own.Old, own.OldCopy = old.Lacks, cloud.TemplateRef{}, nil
	}
	endsOldEarly := p.Plan.Batches > 1 || p.State.Surge(p.Spec) == 0
	if endsOldEarly && p.State.BlueHealthy > 0 {
		advice := "leave out --surge"
		if len(p.HeldByBlue()) > 0 {
			advice = "to go on with no way back, give the group the new version and terminate its instance yourself"
		}
		return orchestrator.Refuse(
			"%s cannot launch its old version again, since %s, and --surge %s ends old instances before the new ones have passed: %s",
			p.Blue.Name,
			why,
			p.Spec.Surge,
			advice,
		)
	}
	p.Warn(
		"%s cannot launch its old version again, since %s. A rollback keeps the old instances, but cannot replace one",
		p.Blue.Name, why)
	return nil
}
