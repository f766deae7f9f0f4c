package plan

import (
	"context"
	"errors"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/launchtemplate"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// This file finds out whether a past release's version can still be launched.

// CheckVersion refuses a release whose launch template is gone, or something that it names.
func CheckVersion(ctx context.Context, account observe.Account, target *orchestrator.Release) error {
	_, err := launchable(ctx, account, target)
	return err
}

// launchable returns the template from which to launch the release's version.
func launchable(ctx context.Context, account observe.Account, target *orchestrator.Release) (cloud.Template, error) {
	service, runs := target.Spec.Service, target.Runs
	then, err := state.Decode(target)
	if err != nil {
		return cloud.Template{}, err
	}
	template, err := templateOrCopy(ctx, account, service, runs, then.Shape)
	if errors.Is(err, cloud.ErrNotFound) {
		return template, orchestrator.Refuse(
			"release %d of %s ran the launch template %s, which has been deleted, and cutover has no copy of it: "+
				"choose another release, or deploy %s with a --launch-template that exists",
			target.Number, service, runs.Template(), runs.AMI)
	} else if err != nil {
		return template, err
	}
	version := template
	version.Image = runs.AMI
	found, err := launchtemplate.Inspect(ctx, account.Cloud, version)
	if found.Lacks != "" {
		return template, orchestrator.Refuse(
			"release %d of %s can no longer launch, since %s: choose another from `cutover history %[2]s`",
			target.Number, service, found.Lacks)
	}
	if observe.IsRefusal(err) {
		return template, nil // preflight warns of what it may not read
	}
	return template, err
}

// templateOrCopy is the owner's template or, if that is gone, any copy of it that cutover still has.
func templateOrCopy(
	ctx context.Context,
	account observe.Account,
	service string,
	runs *orchestrator.Version,
	shape state.Shape,
) (cloud.Template, error) {
	owners, missing := account.Cloud.Templates.Template(ctx, runs.TemplateID, runs.TemplateVersion)
	if !errors.Is(missing, cloud.ErrNotFound) {
		return owners, missing
	}
	copies, err := account.OwnCopies(ctx, service)
	if err != nil {
		return cloud.Template{}, err
	}
	copies = slices.DeleteFunc(copies, func(c cloud.Template) bool {
		return state.Origin(c) != state.TemplateOf(runs) || !state.ShapeOf(c).CanBecome(shape)
	})
	if len(copies) == 0 {
		return cloud.Template{}, missing
	}
	withImage := slices.IndexFunc(copies, func(c cloud.Template) bool { return c.Image == runs.AMI })
	return copies[max(withImage, 0)], nil
}
