package plan

import (
	"slices"
	"time"

	"github.com/cutover/cutover/internal/deploy/gate"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// Outline is a release with all decided but the list of its steps, which package steps makes from it.
type Outline struct {
	// State is nil if there is nothing to do.
	*state.State
	Draft orchestrator.Draft
	Spec  orchestrator.Spec
	// SourceName is the launch template that was asked for, for people.
	SourceName string
	// MarksBlue says that blue needs a tag before the Lambda may touch it.
	MarksBlue bool
	// ScalesWhileBooting says that green gets blue's policies before it is healthy.
	ScalesWhileBooting bool
	// Recalls says that green is a kept group, or kept instances.
	Recalls bool
	// Repoints says that the instances run the version already, so that only the group's setting changes.
	Repoints bool
	// Supersedes says that the service's latest release is unfinished.
	Supersedes bool
}

// NothingToDo reports whether the plan is to have no steps.
func (o *Outline) NothingToDo() bool { return o.State == nil }

// Weighted reports whether a load balancer's weights move the traffic.
func (o *Outline) Weighted() bool { return o.Shift != nil }

// PinsBlue reports whether blue has a version to pin or a minimum size to hold.
func (o *Outline) PinsBlue() bool {
	holdsMinimum := o.Blue != nil && !o.Retiring
	return o.Pin != nil || holdsMinimum
}

// KeepsBlue reports whether blue stays for a rollback.
func (o *Outline) KeepsBlue() bool { return o.Blue != nil && o.Spec.KeepOld > 0 }

// DeletesBlue reports whether there is a blue that is to go.
func (o *Outline) DeletesBlue() bool { return o.Blue != nil && !o.Blue.Gone && !o.KeepsBlue() }

// Bakes reports whether there is time to watch or a gate to pass.
func (o *Outline) Bakes() bool { return o.Spec.Bake > 0 || len(gate.For(o.Spec, o.At(100).State)) > 0 }

// PausesAt reports whether a person must promote the release at that traffic weight.
func (o *Outline) PausesAt(percent int) bool { return slices.Contains(o.Spec.PauseAt, percent) }

// PausesOnce is for a release without weights. If --shift had to be left out, any of its pauses counts.
func (o *Outline) PausesOnce() bool {
	replacesShift := o.Blue != nil && o.Trial == nil && len(o.Spec.Shift) > 0 && len(o.Spec.PauseAt) > 0
	return o.PausesAt(100) || replacesShift
}

// RoutingLingers is how long requests may reach a target group after the weights have left it.
func (o *Outline) RoutingLingers() time.Duration {
	if o.Weighted() && o.Shift.Sticky() > 0 {
		return o.Shift.Sticky() + 2*o.Spec.Settle
	}
	return o.Spec.Settle
}

// LeavingEarly names the leftovers that must leave their target groups before green comes.
func (o *Outline) LeavingEarly() []string {
	var names []string
	for _, s := range o.Leftovers {
		if s.Early {
			names = append(names, s.Name)
		}
	}
	return names
}

// HasCanary reports whether green must pass a bake at a small size first.
func (o *Outline) HasCanary() bool { return o.Spec.Canary != nil && o.Trial == nil }

// GrowsWithWeights reports whether green is only as large as its traffic needs.
func (o *Outline) GrowsWithWeights() bool { return o.Stage != nil }

// EndsOldFirst reports whether there is no room for a new instance until an old one is gone.
func (o *Outline) EndsOldFirst() bool { return o.Surge(o.Spec) == 0 }

// EndsKept reports whether an earlier release has left instances in standby.
func (o *Outline) EndsKept() bool { return len(o.Leftovers) > 0 && o.Leftovers[0].Kept }

// At is the outline as it will be once green has grown for that traffic weight.
func (o *Outline) At(percent int) *Outline {
	if o.Stage == nil || percent <= 0 {
		return o
	}
	then, st := *o, *o.State
	then.State, st.Stage = &st, &state.Stage{Least: o.Stage.Least, Percent: percent}
	return &then
}
