package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the middle of an apply in place, and says what a failure there leaves.

// outcome is how the releases ended.
type outcome struct {
	err error
	// behind holds the groups that did not get their new version.
	behind   []*rollout
	evidence *orchestrator.Evidence
	advice   []orchestrator.Advice
}

// release returns nil once every group serves its new version.
func (s *split) release(ctx context.Context) error {
	request, err := s.request(s.rollouts...)
	if err != nil {
		return s.stopEarly(ctx, err)
	}
	var end outcome
	if len(s.rollouts) == 1 {
		s.Actor.Message = cmp.Or(request.Services[0].Reason, s.Actor.Message)
		end = s.releaseOne(ctx, request.Services[0].Spec)
	} else {
		end = s.releaseFleet(ctx, request)
	}
	switch err := end.err; {
	case err == nil:
		s.changedAt, s.begun = s.Clock.Now(), true
		return nil
	case ctx.Err() != nil:
		return s.unfinishedApply(context.Cause(ctx))
	case errors.Is(err, orchestrator.ErrRefused):
		return s.stopEarly(ctx, err)
	case errors.Is(err, orchestrator.ErrRolledBack):
		return s.endRolledBack(err.Error()+"\n"+s.whatNext(end.behind), end)
	case errors.Is(err, orchestrator.ErrNeedsPerson):
		return fmt.Errorf("%w\nThe rest of the plan was not applied. Run no plain apply until that is settled", err)
	default:
		return s.unfinishedApply(err)
	}
}

func (s *split) releaseOne(ctx context.Context, spec orchestrator.Spec) outcome {
	account := s.records(s.rollouts[0].in)
	account.Receivers = s.Receivers
	release, err := s.engine(account).Deploy(ctx, spec)
	end := outcome{err: err, behind: s.rollouts}
	switch {
	case release == nil && err == nil:
		s.done = append(s.done, spec.From+" already serves that version")
	case release == nil:
	case err == nil:
		s.done = append(s.done, release.Ending(s.Clock.Now()).Message)
	default:
		end.evidence = release.Evidence
		if kept := release.FailedInstance; kept != nil {
			end.advice = []orchestrator.Advice{kept.Session()}
		}
	}
	return end
}

func (s *split) releaseFleet(ctx context.Context, request fleet.Request) outcome {
	run, err := s.Fleet(ctx, request)
	end := outcome{err: err, behind: s.rollouts}
	if run == nil {
		return end
	}
	end.behind = slices.DeleteFunc(slices.Clone(s.rollouts), func(o *rollout) bool {
		isLive := func(m *fleet.Member) bool { return m.Name() == o.service && m.State.Good() }
		return slices.ContainsFunc(run.Members, isLive)
	})
	if err == nil {
		s.done = append(s.done, "The releases ended with "+run.Summary())
	} else if errors.Is(err, orchestrator.ErrRefused) {
		end.err = orchestrator.Refuse("no release began: %s", run.Summary()) // the templates have changed
	}
	return end
}

func (s *split) endRolledBack(message string, end outcome) error {
	s.emit(orchestrator.Event{
		Type: orchestrator.EventFinished, State: orchestrator.StateRolledBack, Message: message,
		Evidence: end.evidence, Advice: end.advice,
	})
	return orchestrator.Fail("%s", message)
}

// whatNext is the last lines after a failure.
func (s *split) whatNext(behind []*rollout) string {
	var refreshed, others []*rollout
	for _, o := range behind {
		if o.change.hasRefreshBlock() {
			refreshed = append(refreshed, o)
		} else {
			others = append(others, o)
		}
	}
	var ways []string
	if len(refreshed) > 0 {
		ways = append(ways, "to "+groupNames(refreshed)+" at once, by an instance refresh")
	}
	if len(others) > 0 {
		ways = append(ways, "to "+groupNames(others)+" at the next scale-out")
	}
	lines := []string{
		"The rest of the plan was not applied.",
		fmt.Sprintf("A plain `%s apply` would now roll the new version out with no gate: %s.",
			s.program.commandLine(), strings.Join(ways, ", and ")),
	}
	if hiding := slices.DeleteFunc(slices.Clone(behind), (*rollout).namesItsVersion); len(hiding) > 0 {
		lines = append(lines, "Or, if the configuration leaves the version of "+groupNames(hiding)+
			" out, it would keep the old one for good.")
	}
	lines = append(lines, "Put the old AMI and settings back, or correct them, and run this command again. "+
		"With the old ones, it replaces no instance.")
	return strings.Join(lines, "\n")
}

// namesItsVersion is false where the configuration may name none, so that no plan would lift a pin.
func (o *rollout) namesItsVersion() bool { return o.asked.Version != cloud.Default }
