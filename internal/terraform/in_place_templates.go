package terraform

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the first part of an apply in place: the launch templates, and whatever they depend on.

// planTemplates makes that part's plan before the question, so that what it drags in can be refused.
func (s *split) planTemplates(ctx context.Context) (err error) {
	var targets []string
	for _, o := range s.rollouts {
		for _, source := range o.sources {
			targets = append(targets, source.address)
		}
	}
	if len(targets) == 0 {
		return nil
	}
	s.say(orchestrator.EventStep, "plan the launch templates by themselves")
	if s.templates, err = s.makePart(ctx, "templates", planRequest{targets: targets, replace: s.Replace}); err != nil {
		return err
	}
	return refusedWith(s.obstaclesToTheFirstPart())
}

// applyTemplates leaves every group launching what it did, and finds the version that each is to get.
func (s *split) applyTemplates(ctx, forward context.Context) error {
	if err := s.endOutdated(ctx, forward); err != nil {
		return err
	}
	if err := s.openJournals(forward); err != nil {
		return err
	}
	if s.templates != nil {
		if err := s.holdVersions(forward); err != nil {
			return err
		}
		s.say(
			orchestrator.EventStep,
			"apply the launch templates. Terraform warns of its -target, but the rest follows",
		)
		err := s.program.apply(forward, s.templates.file, s.show)
		if neverBegan := errors.Is(err, errLocked) || errors.Is(err, errStale); !neverBegan {
			s.changedAt, s.begun = s.Clock.Now(), true
		}
		if err != nil {
			return err
		}
		applied, err := s.pullState(forward)
		if err != nil {
			return err
		}
		if err := s.checkApplied(s.templates.plan, applied); err != nil {
			return err
		}
	}
	return s.resolveVersions(forward)
}

// resolveVersions asks Terraform for what was not known, and AWS for what an alias names now.
func (s *split) resolveVersions(ctx context.Context) error {
	var unknown []string
	for _, o := range s.rollouts {
		if !isWhole(o.asked) {
			unknown = append(unknown, o.address)
		}
	}
	if len(unknown) > 0 {
		s.say(orchestrator.EventStep, "plan again, to learn which version the configuration now names")
		next, err := s.makePart(ctx, "versions", planRequest{targets: unknown})
		if err != nil {
			return err
		}
		for _, o := range s.rollouts {
			if c := next.current(o.address); c != nil && !isWhole(o.asked) {
				o.takeAsked(c)
			}
		}
	}
	if err := s.awaitConsistency(ctx); err != nil {
		return err
	}
	for _, o := range s.rollouts {
		if !isWhole(o.asked) {
			return fmt.Errorf("what %s is to launch is still not known. %s", o.group.Name, changesEveryTime)
		}
		template, err := s.template(ctx, o.in, o.asked)
		if err != nil {
			return err
		} else if template.Ref.ID == "" {
			return orchestrator.Refuse("%s is to launch %s, which AWS does not have", o.group.Name, o.asked)
		}
		o.version = template.Ref
	}
	return nil
}

const changesEveryTime = "Its launch template changes with every plan, as it does if it uses timestamp(): " +
	"give it values that stay"

// takeAsked fills in the parts that were not known. The others may by now show a pin.
func (o *rollout) takeAsked(c *change) {
	now := c.askedTemplate()
	if o.asked.ID == "" {
		o.asked.ID = now.ID
	}
	if o.asked.Version == "" {
		o.asked.Version = now.Version
	}
}

// awaitConsistency returns once no read can show the time before the latest change.
func (s *split) awaitConsistency(ctx context.Context) error {
	until := s.changedAt.Add(consistencyWindow)
	if !s.Clock.Now().Before(until) {
		return context.Cause(ctx)
	}
	s.emit(orchestrator.Event{
		Type:     orchestrator.EventProgress,
		Message:  "waiting for AWS to show the changes to every reader",
		Snapshot: &orchestrator.Snapshot{Until: until},
	})
	_ = s.Clock.Sleep(ctx, until.Sub(s.Clock.Now())) // the cause says more
	return context.Cause(ctx)
}

// stopEarly ends an apply that did not get as far as a release.
func (s *split) stopEarly(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return s.unfinishedApply(context.Cause(ctx))
	}
	if errors.Is(cause, orchestrator.ErrNeedsPerson) || errors.Is(cause, orchestrator.ErrBusy) {
		return cause // an earlier release could not be ended
	}
	if s.interrupted() {
		cause = errInterrupted
	}
	if err := s.liftHolds(ctx); err != nil {
		return s.unfinishedApply(errors.Join(cause, err))
	}
	if !s.begun {
		return unchanged(cause)
	}
	message := fmt.Sprintf("the apply stopped before any release, and no instance was replaced.\nCause: %v\n%s",
		cause, s.whatNext(s.rollouts))
	if errors.Is(cause, errInterrupted) || errors.Is(cause, orchestrator.ErrRefused) {
		return s.endRolledBack(message, outcome{})
	}
	return errors.New(message)
}

func (s *split) unfinishedApply(cause error) error {
	if !errors.Is(cause, orchestrator.ErrBusy) {
		cause = retry.Unclassified(cause)
	}
	return fmt.Errorf("the apply is unfinished: %w\nRun the same command again to finish it, or undo it with `%s`. "+
		"Run no plain apply before that", cause, s.RepairCommand)
}

// deletesWhatItRuns reports whether the first part deletes a template that the group or an instance of it is on.
func (s *split) deletesWhatItRuns(g *group) bool {
	return slices.ContainsFunc(s.templates.of(templateKind), func(c *change) bool {
		isOnIt := func(i cloud.Instance) bool { return i.Template.ID == c.was().ID }
		return c.deletes() && (g.Template.ID == c.was().ID || slices.ContainsFunc(g.Instances, isOnIt))
	})
}
