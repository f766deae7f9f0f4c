package preflight

import (
	"context"
	"errors"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/ami"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// This file warns of a release that ships something older than its author may think.

// latestChecks read the owner's latest version, if green builds on blue's without having been told to.
func (c *Candidate) latestChecks() []check {
	if c.State.Copy == nil || c.Spec.LaunchTemplate != "" {
		return nil
	}
	id, _, _ := strings.Cut(state.Origin(c.Source), ":")
	return []check{{"whether the launch template has a newer version", func(ctx context.Context) error {
		latest, err := c.Cloud.Templates.Template(ctx, id, cloud.Latest)
		if c.Facts.latest = latest; errors.Is(err, cloud.ErrNotFound) {
			return nil // its owner has deleted it
		}
		return err
	}}}
}

// OwnersTemplateName is that of the template that green runs, or runs a copy of. It is "" if that was not read.
func (c *Candidate) OwnersTemplateName() string {
	if state.Origin(c.Source) == c.Source.Ref.String() {
		return c.Source.Name
	}
	return c.Facts.latest.Name
}

func (c *Candidate) judgeLatest() {
	latest, origin := c.Facts.latest, state.Origin(c.Source)
	_, version, _ := strings.Cut(origin, ":")
	if latest.Ref.ID == "" || latest.Ref.String() == origin {
		return
	}
	c.Warn("this release builds on version %s of launch template %s, whose latest is %s. "+
		"To build on that, add --launch-template %s", version, latest.Name, latest.Ref.Version, shell.Quote(latest.Name))
}

func (c *Candidate) judgeImageAge() {
	green, blue := c.Facts.image, c.Facts.running.Image
	isOlder := !green.Created.IsZero() && green.Created.Before(blue.Created)
	if isOlder && c.Plan.Kind == orchestrator.KindDeploy {
		c.Warn("this release goes back to an older AMI: from %s to %s", ami.Describe(blue), ami.Describe(green))
	}
}
