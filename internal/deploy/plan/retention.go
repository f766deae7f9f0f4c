package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// chooseRetained keeps nothing where green's own template can stand in, or keeps the owner's in use.
func (p *planner) chooseRetained() {
	st, service := &p.State, p.Spec.Service
	if p.Plan.Kind != orchestrator.KindDeploy || p.Running.Ref.ID == "" || p.Source.Ref.ID == "" {
		return
	}
	greenRunsCopy := st.Copy != nil || state.OwnsTemplate(service, p.Source)
	sameSource := state.Origin(p.Running) == state.Origin(p.Source) && st.Shape.CanBecome(st.WasShape)
	switch {
	case greenRunsCopy && sameSource:
	case state.OwnsTemplate(service, p.Running):
		st.Retain = &state.Retention{Source: p.Running.Ref}
	case greenRunsCopy || p.Running.Ref.ID != p.Source.Ref.ID:
		st.Retain = &state.Retention{
			Source: p.Running.Ref,
			Copy:   state.CopyOf(p.Running, p.Running.Image),
		}
	}
}

// earlierTemplate is the owner's template that blue ran or, if that is gone, a copy of it.
func earlierTemplate(
	ctx context.Context,
	account observe.Account,
	made *state.State,
	live *cloud.Group,
) (string, error) {
	exists := func(ref string) (cloud.Template, bool, error) {
		id, version, _ := strings.Cut(ref, ":")
		template, err := account.Cloud.Templates.Template(ctx, id, version)
		return template, err == nil, observe.IgnoreNotFound(err)
	}
	candidates := []string{made.Was.Template}
	if kept := made.Retain.Ref(); kept.ID != "" {
		candidates = append(candidates, kept.String())
	}
	if live != nil && live.Template.ID != "" {
		candidates = append(candidates, live.Template.String())
	}
	for _, ref := range candidates {
		template, found, err := exists(ref)
		if err != nil {
			return "", err
		}
		standsIn := template.Tags[tags.Source] == made.Was.Template && state.ShapeOf(template).CanBecome(made.WasShape)
		if found && (ref == made.Was.Template || standsIn) {
			return ref, nil
		}
	}
	return "", orchestrator.Refuse(
		"the launch template %s, which the earlier version ran, has been deleted, and cutover has no copy of it: "+
			"deploy %s with a --launch-template that exists",
		made.Was.Template,
		made.Was.Image,
	)
}

// earlierSubnets is nil unless the release changed them, and nobody has since.
func earlierSubnets(made *state.State, live *cloud.Group) []string {
	if made.Before == nil || slices.Equal(made.Before.Subnets, sets.Union(made.Subnets)) {
		return nil
	}
	if live != nil && !slices.Equal(sets.Union(live.Subnets), sets.Union(made.Subnets)) {
		return nil
	}
	return made.Before.Subnets
}

// earlierCapacity takes back each size that the release changed, unless an owner
// or the load has changed it since. It is nil if that leaves the sizes as they are.
func earlierCapacity(before, released, now orchestrator.Capacity) *orchestrator.Capacity {
	back := now
	if now.Min == released.Min {
		back.Min = before.Min
	}
	if now.Max == released.Max {
		back.Max = before.Max
	}
	// A release that left the desired capacity alone may still have moved it, through its limits.
	if released.Desired == 0 {
		released.Desired = min(max(before.Desired, released.Min), released.Max)
	}
	switch {
	case now.Desired == released.Desired, now.Desired < released.Desired && now.Desired > back.Max:
		back.Desired = min(before.Desired, back.Max)
	case now.Desired > released.Desired:
		back.Max = max(back.Max, now.Desired) // the load has asked for that
	}
	back.Max = max(back.Max, back.Min)
	if back.Desired = min(max(back.Desired, back.Min), back.Max); back == now {
		return nil
	}
	return &back
}

// restoreSizes has the rollback ask for the earlier sizes, given the live group's present ones.
func (p *planner) restoreSizes(release *orchestrator.Release, made *state.State, now orchestrator.Capacity) {
	if made.Before == nil || release.Spec.Capacity == nil {
		return
	}
	before := made.Before.Capacity
	p.Spec.Capacity = earlierCapacity(before, made.Final, now)
	if now.Max == made.Final.Max && now.Desired > max(before.Max, made.Final.Desired) {
		p.Warn("the load has asked for %d since, so the maximum does not go back to %d: lower it once that is safe",
			now.Desired, before.Max)
	}
}
