package terraform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"

	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// Apply checks a plan, applies it, and rolls its groups back if that fails.
// With no saved plan it makes one. The new groups have healthTimeout to become
// healthy after an apply that did not wait for that.
func Apply(ctx context.Context, options Options, savedPlan string, healthTimeout time.Duration) error {
	return with(ctx, options, func(r *run) error { return r.apply(ctx, savedPlan, healthTimeout) })
}

// application is a plan that has been checked.
type application struct {
	*review
	file string
	// variables is set for a saved plan.
	variables map[string]*tfjson.PlanVariable
	// empty is for a saved plan, which is applied all the same: only that tells whether it is stale.
	empty bool
}

func (r *run) apply(ctx context.Context, savedPlan string, healthTimeout time.Duration) error {
	forward, stop := r.interruptible(ctx)
	defer stop(nil)
	a, err := r.prepare(forward, savedPlan)
	if err != nil {
		return unchanged(err)
	} else if a == nil {
		return r.checkServing(forward, healthTimeout)
	}
	return r.carryOut(ctx, a, healthTimeout)
}

// wholePlan is the one that the command line asks for.
func (r *run) wholePlan(file string) planRequest {
	return planRequest{file: file, targets: r.Targets, replace: r.Replace}
}

// carryOut applies a plan that the user has agreed to, and ends the command.
func (r *run) carryOut(ctx context.Context, a *application, healthTimeout time.Duration) error {
	forward, stop := r.interruptible(ctx)
	defer stop(nil)
	refreshes, err := r.expectRefreshes(forward, a.review)
	if err != nil {
		return unchanged(err)
	}
	w, err := r.startWatch(forward, a.plan, stop)
	if err != nil {
		return unchanged(err)
	}
	err = r.program.apply(forward, a.file, func(line string) {
		w.read(line)
		r.show(line)
	})
	w.stop()
	var applied *state
	if err == nil {
		if applied, err = r.pullState(ctx); err != nil {
			err = fmt.Errorf("the plan was applied, but its outcome was not seen: %w", retry.Unclassified(err))
			return r.mentionRefreshes(ctx, refreshes, err)
		}
		err = r.checkApplied(a.plan, applied)
	}
	switch {
	case err == nil && a.empty:
		return r.checkServing(forward, healthTimeout)
	case err == nil:
		return r.awaitOutcome(ctx, a.review, applied, refreshes, healthTimeout)
	case errors.Is(err, errLocked), errors.Is(err, errStale), errors.Is(err, errNoVariable):
		return unchanged(err)
	case ctx.Err() != nil:
		return r.mentionRefreshes(ctx, refreshes, r.unfinished("the apply", context.Cause(ctx)))
	default:
		return r.mentionRefreshes(ctx, refreshes, r.rollBack(ctx, a, w.earlier, err))
	}
}

// prepare returns nil if there is nothing to apply.
func (r *run) prepare(ctx context.Context, savedPlan string) (*application, error) {
	// A state that could not be repaired afterwards is refused before.
	if _, err := r.pullState(ctx); err != nil {
		return nil, err
	}
	a, err := r.readWhole(ctx, savedPlan)
	if err != nil || a.needsNoApply() {
		return nil, err
	}
	if a.review, err = r.review(ctx, a.review); err != nil {
		return nil, err
	}
	return a, r.agree(ctx, a.review)
}

func (a *application) needsNoApply() bool { return a.empty && !a.saved }

// readWhole makes the plan unless it was saved, and shows it.
func (r *run) readWhole(ctx context.Context, savedPlan string) (*application, error) {
	a, lines := &application{file: filepath.Join(r.scratch, "checked.tfplan")}, r.show
	if savedPlan != "" {
		// What is applied is this copy, whatever happens to the file meanwhile.
		data, err := os.ReadFile(r.inDir(savedPlan))
		if err != nil {
			return nil, fmt.Errorf("%w. Give a file from `%s plan -out FILE`", err, r.program.commandLine())
		}
		if err := os.WriteFile(a.file, data, 0o600); err != nil {
			return nil, err
		}
	} else if err := r.program.plan(ctx, r.wholePlan(a.file), r.show); err != nil {
		return nil, err
	} else {
		lines = nil // it has been shown
	}
	shown, err := r.program.read(ctx, a.file, lines)
	if err != nil {
		return nil, err
	}
	a.review, a.empty = &review{plan: readPlan(shown), saved: savedPlan != ""}, r.isEmpty(shown)
	if a.saved {
		a.variables = shown.Variables
	}
	return a, r.checkAddresses(shown)
}

func (r *run) agree(ctx context.Context, v *review) error {
	refusals, err := r.preflight(ctx, v)
	if err != nil {
		return err
	}
	refusals = append(refusals, r.checkLocks(ctx, v)...)
	for _, warning := range slices.Concat(v.cautions, v.hazards) {
		r.say(EventWarning, "%s", warning)
	}
	if len(refusals) > 0 {
		return fmt.Errorf("preflight refused the plan, and nothing was changed:\n- %s", strings.Join(refusals, "\n- "))
	}
	question := "Apply this plan?"
	if len(v.hazards) > 0 {
		question = "This plan can take down a group that serves. Apply it all the same?"
	}
	if err := r.Confirm(ctx, question); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// rollBack needs no second consent: the user has agreed to an apply that rolls back.
func (r *run) rollBack(ctx context.Context, a *application, earlier map[*region][]string, cause error) error {
	if !a.touches(groupKind) {
		return fmt.Errorf("%w\nThe plan changed no group, so there was nothing to roll back", cause)
	}
	r.say(orchestrator.EventRollingBack, "%v", cause)
	m, err := r.planRepair(ctx, a.plan, earlier, nil)
	if err != nil {
		return r.unfinished("the rollback", err)
	}
	var removal *orchestrator.Release
	if m.announce("Plan for the rollback") {
		if err = m.rewrite(ctx); err == nil {
			removal, err = m.clear(ctx)
		}
	}
	if err != nil {
		return r.unfinished("the rollback", err)
	}
	report, troubles := m.conclude(ctx, a.variables, a.hazards)
	ahead, lost, wentBack := m.compareWith(a.review)
	report = append(report, "Cause: "+cause.Error())
	end := orchestrator.Event{Type: orchestrator.EventFinished}
	if removal != nil && !errors.Is(cause, errInterrupted) {
		end.Evidence = removal.Evidence
		end.Evidence.LikelyCause = inTerraformTerms(end.Evidence.LikelyCause)
		report = append(report, removal.Cause, "Likely cause: "+end.Evidence.LikelyCause)
	}
	switch troubles = append(troubles, lost...); {
	case len(troubles) > 0:
		end.State = orchestrator.StateNeedsPerson
		err = needsPerson("the apply failed, and a person is needed", troubles, report)
	case len(ahead) > 0 && !wentBack:
		return fmt.Errorf("the apply is unfinished. %s Apply again to finish it.\n%s", strings.Join(ahead, " "),
			strings.Join(report, "\n"))
	default:
		end.State = orchestrator.StateRolledBack
		err = orchestrator.Fail("the apply was rolled back%s. Other resources are as the apply left them.\n%s",
			m.standing(), strings.Join(append(ahead, report...), "\n"))
	}
	end.Message = err.Error()
	r.emit(end)
	return err
}

// compareWith finds the addresses that are not as before the apply: those that
// have gone ahead, and those that have lost what served. It also reports whether
// any is without the new group that it was to get.
func (m *repairPlan) compareWith(before *review) (ahead, lost []string, wentBack bool) {
	for _, c := range before.of(groupKind).where(func(c *change) bool { return c.acts() && !c.deposed }) {
		l := m.lineageWhere(func(l *lineage) bool { return l.address == c.address })
		if l == nil {
			l = &lineage{}
		}
		isNew := l.keep.group != nil &&
			len(before.where(func(old *change) bool { return old.was().ARN == l.keep.group.ARN })) == 0
		if c.creates() && !isNew {
			wentBack = true
		}
		served := before.groups[c].serves()
		lostItsTargetGroups := func() bool { return !isNew && !l.keep.group.isIn(before.groups[c].TargetGroups) }
		stoppedServing := func() bool { return !l.keep.group.serves() || lostItsTargetGroups() }
		switch {
		case l.trouble != "":
		case served && c.creates() && stoppedServing():
			lost = append(
				lost,
				fmt.Sprintf(
					"%s: %s served before the apply, and no group does so now. Put the old settings back, and apply again",
					c.address,
					c.was().ID,
				),
			)
		case isNew:
			ahead = append(ahead, fmt.Sprintf("%s has its new group, %s, which is kept.", c.address, l.keep.group))
		case c.actions.Update():
			ahead = append(ahead, fmt.Sprintf("%s may have been updated in place, which is not taken back.", c.address))
		case !c.creates():
			ahead = append(ahead, fmt.Sprintf("%s may be gone, as was planned.", c.address))
		}
	}
	return ahead, lost, wentBack
}
