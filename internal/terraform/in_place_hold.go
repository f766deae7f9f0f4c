package terraform

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// This file keeps a group on its version while its launch template changes, and lets go again if no release follows.

// holdIntent is "" for a group whose setting names a version that stays.
func (s *split) holdIntent(o *rollout) string {
	switch {
	case s.templates == nil:
		return ""
	case s.deletesWhatItRuns(o.group):
		return "give " + o.group.Name + " a copy of the launch template that it runs, since Terraform deletes that"
	case s.templates.moves(o.group.Template):
		return fmt.Sprintf("pin %s to the version that %s names now, until its release", o.group.Name,
			o.group.Template.Version)
	}
	return ""
}

func (s *split) holdVersions(ctx context.Context) error {
	for _, o := range s.rollouts {
		if s.holdIntent(o) == "" || o.hasUnfinishedApply() {
			continue
		}
		if err := s.hold(ctx, o); retry.Permanent(err) && s.cannotLaunch(ctx, o.in, o.group.Template) {
			// The plan has warned of that. The new version is all that the group could launch.
			s.say(EventWarning, "%s cannot be held to its old version: %v", o.group.Name, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// cannotLaunch reports whether a version, or something that it names, is known to be gone.
func (r *run) cannotLaunch(ctx context.Context, in *region, version cloud.TemplateRef) bool {
	template, err := r.template(ctx, in, version)
	return err == nil && (template.Ref.ID == "" || in.steps.Lacks(ctx, template) != "")
}

// endOutdated ends each unfinished release whose template is about to change again, while its way back still exists.
func (s *split) endOutdated(ctx, forward context.Context) error {
	for _, o := range s.rollouts {
		if o.hasUnfinishedApply() && len(o.sources) > 0 {
			request, err := s.Request([]string{o.service})
			if err != nil {
				return err
			}
			s.begun = true
			if err := s.endUnfinished(ctx, &o.owned, request.Services[0].Spec.Hooks...); err != nil {
				return err
			}
			s.changedAt = s.Clock.Now()
		}
	}
	if err := s.awaitConsistency(forward); err != nil {
		return err
	}
	for _, o := range s.rollouts { // the question may have waited long for its answer, too
		if err := s.reread(forward, &o.owned); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) reread(ctx context.Context, o *owned) error {
	groups, err := r.observe(ctx, o.in, o.group.Name)
	if err == nil && groups[o.group.Name] == nil {
		return fmt.Errorf("AWS no longer shows the group %s: apply again", o.group.Name)
	} else if err == nil {
		o.group = groups[o.group.Name]
	}
	return err
}

func (s *split) hold(ctx context.Context, o *rollout) error {
	var held cloud.Template
	err := s.retry(ctx, func() (err error) {
		if s.deletesWhatItRuns(o.group) {
			s.changedAt = s.Clock.Now()
			held, err = o.in.steps.Spare(ctx, o.service, &o.group.Group)
		} else {
			held, err = o.in.Templates.Template(ctx, o.group.Template.ID, o.group.Template.Version)
		}
		return err
	})
	if err != nil || held.Ref == o.group.Template {
		return err
	}
	err = s.setVersion(ctx, &o.owned, held.Ref)
	if retry.Permanent(err) && !errors.Is(err, cloud.ErrDenied) && s.deletesWhatItRuns(o.group) {
		if err = s.awaitConsistency(ctx); err == nil { // Auto Scaling may not know so new a template yet
			err = s.setVersion(ctx, &o.owned, held.Ref)
		}
	}
	if s.changedAt = s.Clock.Now(); err == nil {
		s.say(orchestrator.EventChange, "set %s to launch %s (template %s:%s) for now", o.group.Name, held.Image,
			held.Name, held.Ref.Version)
	}
	return err
}

func (r *run) setVersion(ctx context.Context, o *owned, version cloud.TemplateRef) error {
	return r.retry(ctx, func() error {
		return o.in.Groups.Update(ctx, o.group.Name, cloud.GroupChange{Template: &version})
	})
}

// liftHolds gives each group its own setting again, where that still launches the same.
func (s *split) liftHolds(ctx context.Context) error {
	if err := s.awaitConsistency(ctx); err != nil {
		return err
	}
	for _, o := range s.rollouts {
		err := s.reread(ctx, &o.owned)
		var l lift
		if err == nil {
			l, err = s.planLift(ctx, &o.owned)
		}
		if err == nil {
			err = s.carryOutLift(ctx, l)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// lift is what there is to take back of a hold whose launch template never changed.
type lift struct {
	*owned
	// applies is false if there is no such hold. Restores says that the group gets its own setting again.
	applies, restores bool
	// spares are copies of templates that still exist.
	spares []cloud.Template
}

func (r *run) planLift(ctx context.Context, o *owned) (lift, error) {
	l, was := lift{owned: o}, o.journal
	if !o.isHeld() || o.record.Release.Unfinished() {
		return l, nil
	}
	now, err := r.template(ctx, o.in, was.Setting)
	if err != nil || now.Ref != was.Named {
		return l, err
	}
	var spares []cloud.Template
	err = r.retry(ctx, func() (err error) {
		spares, err = o.in.steps.Spares(ctx, o.service)
		return err
	})
	isOnSpare := false
	for _, spare := range spares {
		isOnSpare = isOnSpare || spare.Ref == o.group.Template
		id, version, _ := strings.Cut(spare.Tags[tags.Source], ":")
		origin, err := r.template(ctx, o.in, cloud.TemplateRef{ID: id, Version: version})
		if err != nil {
			return l, err
		} else if origin.Ref.ID != "" && spare.Ref != was.Setting {
			l.spares = append(l.spares, spare)
		}
	}
	l.applies = true
	l.restores = o.group.Template != was.Setting && (o.group.Template == was.Named || isOnSpare)
	return l, err
}

func (r *run) carryOutLift(ctx context.Context, l lift) error {
	if l.restores {
		switch err := r.setVersion(ctx, l.owned, l.journal.Setting); {
		case err == nil:
			l.group.Template = l.journal.Setting
			r.say(orchestrator.EventChange, "set %s to version %s of its own launch template again", l.group.Name,
				l.journal.Setting.Version)
		case retry.Permanent(err) && r.cannotLaunch(ctx, l.in, l.journal.Setting):
			r.say(EventWarning, "%s cannot be given its own setting again: %v", l.group.Name, err)
			l.spares = slices.DeleteFunc(l.spares, func(t cloud.Template) bool { return t.Ref == l.group.Template })
		default:
			return err
		}
	}
	for _, spare := range l.spares {
		err := r.retry(ctx, func() error { return ignoreNotFound(l.in.Templates.DeleteTemplate(ctx, spare.Ref.ID)) })
		if err != nil {
			return err
		}
		r.say(orchestrator.EventChange, "deleted launch template %s", spare.Name)
	}
	// A replacement that is still owed keeps the journal open.
	if !l.applies || len(l.journal.Replace) > 0 {
		return nil
	}
	return r.closeJournal(ctx, l.owned)
}
