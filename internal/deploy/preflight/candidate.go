package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// Candidate is a release that is being planned: what has been chosen for it, and what has been found wrong.
type Candidate struct {
	observe.Account
	Spec orchestrator.Spec
	Now  time.Time
	// Blue is nil for a service's first group, and for a group that another tool is about to make.
	Blue *cloud.Group
	// Replaces says that green takes the place of a group, which has OwnMix and OwnSubnets.
	Replaces   bool
	OwnMix     cloud.Mix
	OwnSubnets []string
	// Running is what blue runs, if that still exists; Source is what was asked for.
	Running, Source cloud.Template
	TargetGroups    []cloud.TargetGroup
	// Spared names the service's other groups that the release leaves alone.
	Spared []string

	State state.State
	Plan  orchestrator.Plan
	Facts facts
	// Refusals are gathered, so that one run shows them all.
	Refusals []string
}

func (c *Candidate) refuseFor(err error) {
	c.Refusals = sets.InOrder(append(c.Refusals, observe.ReasonsOf(err)...))
}

// Gather goes on past a refusal, and stops at an error that a retry may mend.
func (c *Candidate) Gather(ctx context.Context, parts ...func(context.Context) error) error {
	for _, part := range parts {
		if err := part(ctx); errors.Is(err, orchestrator.ErrRefused) || observe.IsRefusal(err) {
			c.refuseFor(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Refuse adds a reason for which the release must not begin.
func (c *Candidate) Refuse(format string, args ...any) {
	c.Refusals = sets.InOrder(append(c.Refusals, fmt.Sprintf(format, args...)))
}

// Refusal has all the reasons, and the warnings too.
func (c *Candidate) Refusal() error {
	text := "Nothing was changed, because of this:"
	if len(c.Refusals) > 1 {
		text = fmt.Sprintf("Nothing was changed, because of these %d findings:", len(c.Refusals))
	}
	text += observe.NextFinding + strings.Join(c.Refusals, observe.NextFinding)
	if len(c.Plan.Warnings) > 0 {
		text += "\nWarnings, which alone would not stop it:" + observe.NextFinding + strings.Join(c.Plan.Warnings,
			observe.NextFinding)
	}
	return orchestrator.Refuse("preflight refused to release %s. %s", c.Spec.Service, text)
}

func (c *Candidate) Note(format string, args ...any) {
	c.Plan.Notes = append(c.Plan.Notes, fmt.Sprintf(format, args...))
}

func (c *Candidate) Warn(format string, args ...any) {
	c.Plan.Warnings = append(c.Plan.Warnings, fmt.Sprintf(format, args...))
}

// Image is green's AMI.
func (c *Candidate) Image() string { return cmp.Or(c.Spec.AMI, c.Source.Image) }

// Green is Source with green's instance type and tags.
func (c *Candidate) Green() cloud.Template { return c.State.Shape.On(c.Source) }

// ImageName is the name of green's AMI, once Check has read it.
func (c *Candidate) ImageName() string { return c.Facts.image.Name }

// Keeps reports whether blue is to be kept for a rollback.
func (c *Candidate) Keeps() bool { return c.Blue != nil && c.Spec.KeepOld > 0 }

// extra is the capacity that the release launches beside what runs now.
func (c *Candidate) extra() int {
	if c.State.InPlace != nil {
		return min(c.State.Surge(c.Spec), c.State.RequiredCapacity)
	}
	return c.State.RequiredCapacity
}

// pooled is the size of the warm pool that green gets beside blue's.
func (c *Candidate) pooled() int {
	if c.Blue == nil || c.State.InPlace != nil {
		return 0
	}
	return c.Blue.Pooled
}

// makesGroup reports whether the release creates a group, if only for a while.
func (c *Candidate) makesGroup() bool { return c.State.InPlace == nil || c.State.Trial != nil }
