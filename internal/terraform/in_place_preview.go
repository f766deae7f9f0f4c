package terraform

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// This file plans each release before any change, on an account that seems to have the new version already.

// request is the releases, each of the version that its group is to get.
func (s *split) request(rollouts ...*rollout) (fleet.Request, error) {
	var names []string
	for _, o := range rollouts {
		if i := slices.Index(names, o.service); i >= 0 {
			return fleet.Request{}, refuseNamesakes(rollouts[i], o)
		}
		names = append(names, o.service)
	}
	request, err := s.Request(names)
	if err != nil {
		return request, err
	}
	for i, o := range rollouts {
		service := &request.Services[i]
		service.Place.Region, service.Place.Account = o.in.config.Region, o.in.account
		service.Spec.From, service.Spec.InPlace = o.group.Name, new(true)
		service.Spec.LaunchTemplate = o.version.String()
		service.Spec.OwnersVersion = cmp.Or(o.asked.Version, o.version.Version)
	}
	return request, request.Check()
}

// refuseNamesakes is for a service that the file has in several regions.
func refuseNamesakes(a, b *rollout) error {
	return orchestrator.Refuse("%s in %s and %s in %s are both the service %s, and one apply releases a service "+
		"in one region only: apply them in turn with --target, or give each a service of its own in the file",
		a.address, a.in.config.Region, b.address, b.in.config.Region, a.service)
}

func (s *split) previewReleases(ctx context.Context) (err error) {
	var refusals []string
	var passed []*rollout
	for _, o := range s.rollouts {
		if o.hasUnfinishedApply() {
			if locked := o.record.CheckUnlocked(s.Clock.Now()); locked != nil && len(o.sources) > 0 {
				refusals = append(refusals, o.address+": "+locked.Error())
			}
			continue // it is planned once that has ended
		}
		switch o.preview, err = s.previewOf(ctx, o); {
		case errors.Is(err, orchestrator.ErrRefused):
			refusals = append(refusals, o.address+": "+err.Error())
			continue
		case err != nil:
			return err
		case len(s.rollouts) > 1: // only one release is shown whole
			for _, warning := range o.preview.Plan.Warnings {
				s.say(EventWarning, "%s: %s", o.address, warning)
			}
		}
		passed = append(passed, o)
	}
	if len(s.rollouts) > 0 && len(refusals) == 0 {
		_, err = s.request(s.rollouts...)
		return err
	}
	return refusedBeside(refusals, passed)
}

func (s *split) previewOf(ctx context.Context, o *rollout) (*orchestrator.Proposal, error) {
	account := s.records(o.in)
	o.version = o.asked
	if len(o.sources) > 0 {
		coming, err := s.foresee(ctx, o)
		if err != nil {
			return nil, err
		}
		o.version = coming.template.Ref
		account.Cloud.Templates = foreseenTemplates{account.Cloud.Templates, coming}
		account.Cloud.Inventory = foreseenInventory{account.Cloud.Inventory, coming}
	}
	request, err := s.request(o)
	if err != nil {
		return nil, err
	}
	proposal, err := s.engine(account).Plan(ctx, request.Services[0].Spec)
	if err == nil {
		proposal.Plan.Differences = nil // Terraform has shown them
	}
	return proposal, err
}

// foreseen is a version of a launch template that the first part will make.
type foreseen struct {
	template cloud.Template
	// like exists, and differs from it in the AMI alone. It is empty if none does.
	like cloud.TemplateRef
}

// unknownImage stands for an AMI that the plan does not name.
const unknownImage = "a new AMI"

// notLaunchSettings are the attributes of a launch template that make no difference to an instance, and the AMI.
var notLaunchSettings = []string{
	"arn", "default_version", "description", "id", "image_id", "latest_version",
	"name", "name_prefix", "tags", "tags_all", "update_default_version",
}

func (s *split) foresee(ctx context.Context, o *rollout) (foreseen, error) {
	source := o.sources[0]
	before, after := decode[templateValues](source.before), decode[templateValues](source.after)
	latest, err := s.template(ctx, o.in, cloud.TemplateRef{ID: before.ID, Version: cloud.Latest})
	if err != nil {
		return foreseen{}, err
	}
	if choosesOld := o.asked.Version == cloud.Default && !source.creates() && after.Default > 0; choosesOld {
		chosen, err := s.template(ctx, o.in, cloud.TemplateRef{ID: before.ID, Version: strconv.Itoa(after.Default)})
		if err != nil || chosen.Ref.ID != "" {
			return foreseen{template: chosen, like: chosen.Ref}, err
		}
	}
	coming := foreseen{template: s.templates.plannedTemplate(source)}
	t := &coming.template
	t.Fields = map[string]string{"settings": "as planned"}
	t.ByAttributes = len(partsOf(decode[fields](source.after)["instance_requirements"])) > 0
	if source.isUnknown("instance_type") {
		t.Type = latest.Type
	}
	isSetting := func(attribute string) bool { return !slices.Contains(notLaunchSettings, attribute) }
	if latest.Ref.ID != "" && !slices.ContainsFunc(source.changedAttributes(), isSetting) {
		t.Fields, coming.like = latest.Fields, latest.Ref
	}
	if !source.changes("image_id") {
		t.Image = latest.Image
	}
	if t.Image == "" || len(o.sources) > 1 {
		t.Image, coming.like = unknownImage, cloud.TemplateRef{}
	}
	t.Name = cmp.Or(after.Name, source.address)
	t.Ref = cloud.TemplateRef{ID: before.ID, Version: strconv.Itoa(before.Latest + 1)}
	if source.creates() {
		t.Ref = cloud.TemplateRef{ID: "planned", Version: "1"}
	}
	return coming, nil
}

type foreseenTemplates struct {
	cloud.Templates
	coming foreseen
}

func (f foreseenTemplates) Template(ctx context.Context, nameOrID, version string) (cloud.Template, error) {
	if (cloud.TemplateRef{ID: nameOrID, Version: version}) == f.coming.template.Ref {
		return f.coming.template, nil
	}
	return f.Templates.Template(ctx, nameOrID, version)
}

func (f foreseenTemplates) Image(ctx context.Context, id string) (cloud.Image, error) {
	if id == unknownImage {
		return cloud.Image{ID: id, State: "available"}, nil // the release itself checks it
	}
	return f.Templates.Image(ctx, id)
}

type foreseenInventory struct {
	cloud.Inventory
	coming foreseen
}

// DryRun tries the nearest launch that exists. With none, that is left to the release itself.
func (f foreseenInventory) DryRun(ctx context.Context, launch cloud.Launch) error {
	if f.coming.like.ID == "" {
		return nil
	}
	launch.Template, launch.Image = f.coming.like, f.coming.template.Image
	return f.Inventory.DryRun(ctx, launch)
}
