package launchtemplate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

// Name holds the release's id, so a template of this name is this release's.
func Name(env *step.Env) string { return "cutover-" + env.Spec.Service + "-" + env.Run.Release.ID }

// keptName is that of the copy of what blue runs.
func keptName(env *step.Env) string { return Name(env) + "-kept" }

// Copy makes a template of cutover's own, and notes it in c. It can be repeated.
func Copy(ctx context.Context, env *step.Env, name string, source cloud.TemplateRef, c *state.TemplateCopy) error {
	c.Tried = env.Now()
	labels := map[string]string{tags.Service: env.Spec.Service, tags.Release: env.Run.Release.ID, tags.Source: c.Origin}
	if plan := env.Run.Release.Plan; plan.InPlace {
		labels[tags.Group] = plan.Green
	}
	if changed := c.Shape.Changed(); changed != "" {
		labels[tags.Changed] = changed
	}
	maps.Copy(labels, c.Tags)
	message := fmt.Sprintf("created launch template %s with %s", name, c.Image)
	err := env.Write(ctx, message, func(ctx context.Context) (err error) {
		c.Ref, err = env.Cloud.Templates.CopyTemplate(ctx, cloud.TemplateCopy{
			Source:       source,
			Name:         name,
			Image:        c.Image,
			RootDevice:   c.RootDevice,
			FormerRoot:   c.FormerRoot,
			Tags:         labels,
			Type:         c.Shape.Type,
			InstanceTags: c.Shape.Tags,
		})
		return err
	})
	if errors.Is(err, cloud.ErrExists) {
		var made cloud.Template
		made, err = env.Cloud.Templates.Template(ctx, name, "1")
		c.Ref, err = made.Ref, env.RetryIfNotPropagated(c.Tried, err)
	}
	return env.RetryIfNotPropagated(env.Run.Release.Started, err)
}

// CopyKept frees a blue that is to be kept from the user's template,
// which Terraform deletes as soon as the release has succeeded.
func CopyKept(ctx context.Context, env *step.Env, blue *cloud.Group) error {
	if !env.Spec.CopyTemplate || blue == nil || blue.Template.ID == "" {
		return nil
	}
	running, err := env.Cloud.Templates.Template(ctx, blue.Template.ID, blue.Template.Version)
	if err != nil || state.OwnsTemplate(env.Spec.Service, running) {
		return err
	}
	c := state.CopyOf(running, running.Image)
	if env.Retain != nil && env.Retain.Copy != nil {
		c = env.Retain.Copy
	} else if err := Copy(ctx, env, keptName(env), running.Ref, c); err != nil {
		return err
	}
	err = env.Write(ctx, "gave "+blue.Name+" that copy of its launch template", func(ctx context.Context) error {
		return env.Cloud.Groups.Update(ctx, blue.Name, cloud.GroupChange{Template: &c.Ref})
	})
	// Auto Scaling may not know so new a template yet.
	if observe.IsRefusal(err) && !errors.Is(err, cloud.ErrDenied) &&
		!env.Passed(env.Deadline(state.ConsistencyWindow)) {
		return step.Retry(err)
	}
	return err
}

// ownerLaunches reports whether a template was made for an owner's group, which has kept it.
func ownerLaunches(ctx context.Context, env *step.Env, template cloud.Template) (bool, error) {
	name := template.Tags[tags.Group]
	isOfThisRelease := slices.ContainsFunc(env.Sides(), func(s *state.Side) bool { return s.Name == name })
	if name == "" || isOfThisRelease {
		return false, nil
	}
	env.Calls++
	groups, err := env.Cloud.Groups.Named(ctx, name)
	return len(groups) > 0 && !groups[0].Deleting && groups[0].Template.ID == template.Ref.ID, err
}

// Delete deletes a template, if its tags still make it ours and no owner's group depends on it.
func Delete(ctx context.Context, env *step.Env, template cloud.Template) error {
	if !state.OwnsTemplate(env.Spec.Service, template) {
		env.Run.Notice("left launch template " + template.Name + " alone: it no longer has the tags that make it ours")
		return nil
	}
	inUse, err := ownerLaunches(ctx, env, template)
	if err != nil {
		return err
	}
	if inUse {
		env.Report("Launch template %s stays, since %s launches it.", template.Name, template.Tags[tags.Group])
		return nil
	}
	return env.Write(ctx, "deleted launch template "+template.Name, func(ctx context.Context) error {
		return env.Cloud.Templates.DeleteTemplate(ctx, template.Ref.ID)
	})
}

// Retain never stops a release: without it, a rollback still works while the owner's template exists.
func Retain(ctx context.Context, env *step.Env) error {
	keep := env.Retain
	if keep != nil && keep.Copy != nil && keep.Copy.Ref.ID == "" {
		err := Copy(ctx, env, keptName(env), keep.Source, keep.Copy)
		if observe.IsRefusal(err) {
			env.Retain = nil
			env.Report("A rollback will work only as long as the earlier launch template exists: %v", err)
		} else if err != nil {
			return err
		}
	}
	env.Run.Live().Retained = env.Retain.IDs()
	return nil
}
