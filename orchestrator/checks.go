package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

// Subject is what a check is told of green.
type Subject struct {
	Service, Group string
	// Share is green's part of the traffic in percent, or -1 if it shares blue's target groups.
	Share int
	// Instances and Addresses are in the same order.
	Instances, Addresses []string
	// TestHeader is the Spec's.
	TestHeader string
	// Blue is the old version's group, or "" for a service's first. AMI is green's.
	Blue, AMI string
	// Release is the release's number.
	Release int
	// Show takes what a run has printed, for the user to see. It is not stored. It is set only for
	// Config.RunCheck, which may call it before it returns, with text that has no secret in it.
	Show func(output string) `json:"-"`
}

const (
	// checkEvery is the time from the end of one run of a check to the next.
	checkEvery = 10 * time.Second
	// In a bake, a check's output is shown once in outputEvery at most, or in
	// changeEvery if the check has lost its evidence or found it again.
	outputEvery, changeEvery = 5 * time.Minute, time.Minute
)

// checkRun is a check's state in this process and this step. It is never
// stored, so a pass cannot be inherited.
type checkRun struct {
	// passed and unsure say how the latest run ended. With neither, none has yet.
	passed, unsure bool
	// evidenceAt is the end of the latest run that passed, or else the start of the first.
	evidenceAt time.Time
	next       time.Time
	// shown is the output that the user saw last, of a run that was shownUnsure or not.
	shown       string
	shownAt     time.Time
	shownUnsure bool
	// stop is nil between runs. The outcome is set when one has ended.
	stop    func()
	outcome atomic.Pointer[checkOutcome]
}

type checkOutcome struct {
	// err is nil for a run that passed, or that was unsure.
	err    error
	unsure bool
	output string
}

// check finds the text of a check among those that this process was given.
func (h *holder) check(id string) string {
	i := slices.IndexFunc(h.Checks, func(check string) bool { return checkID(check) == id })
	if i >= 0 && h.RunCheck != nil {
		return h.Checks[i]
	}
	return ""
}

func (h *holder) lacksCheck(spec Spec) bool {
	return slices.ContainsFunc(spec.CheckIDs, func(id string) bool { return h.check(id) == "" })
}

func (h *holder) stopChecks() {
	for _, run := range h.checks {
		if run.stop != nil {
			run.stop()
		}
	}
	h.checks, h.gateResults = nil, nil
}

// RestartChecks forgets what the checks have found in this step, and ends those that are running.
func (r *Run) RestartChecks() { r.holder.stopChecks() }

// Check keeps the release's checks running beside the step, which never waits
// for one. It reports whether each has passed during this step and none is
// running. When closing, a check that has passed is not started again. A check
// that fails, or that this process was not given, is a Fail. One that has
// no evidence has not passed: see CheckStanding.
func (r *Run) Check(
	ctx context.Context,
	closing bool,
	describe func(context.Context) (Subject, error),
) (passed bool, err error) {
	h := r.holder
	passed = true
	for i, id := range r.Release.Spec.CheckIDs {
		if h.check(id) == "" {
			r.Release.Inconclusive = true
			return false, Fail(
				"%s could not be run: the process that took over was not given it, and checks are never stored",
				whichCheck(i, len(r.Release.Spec.CheckIDs)))
		}
		if h.checks == nil {
			h.checks = map[string]*checkRun{}
		}
		if h.checks[id] == nil {
			h.checks[id] = &checkRun{evidenceAt: r.Now()}
		}
		run := h.checks[id]
		if outcome := run.outcome.Load(); outcome != nil && outcome.err != nil {
			if name := checkName(h.check(id)); name != "" {
				r.Notice(fmt.Sprintf("check %q failed", name))
			}
			return false, Fail("%s failed: %v", whichCheck(i, len(r.Release.Spec.CheckIDs)), outcome.err)
		} else if outcome != nil {
			run.stop()
			run.outcome.Store(nil)
			run.passed, run.unsure, run.stop, run.next = !outcome.unsure, outcome.unsure, nil, r.Now().Add(checkEvery)
			if run.passed {
				run.evidenceAt = r.Now()
			}
			r.showOutput(run, whichCheck(i, len(r.Release.Spec.CheckIDs)), outcome.output)
		}
		due, settled := run.stop == nil && !r.Now().Before(run.next), closing && run.passed
		if due && !settled {
			subject, err := describe(ctx)
			if err != nil {
				return false, err
			}
			h.startCheck(ctx, run, h.check(id), subject, r.Release.Spec.Gates)
		}
		passed = passed && run.passed && run.stop == nil
	}
	return passed, nil
}

// CheckStanding is how the latest runs of a release's checks have ended, in this process and this step.
type CheckStanding struct {
	// AllRan says that each check has ended a run.
	AllRan bool
	// Unsure names the one that has been without evidence the longest, if any, and Since says from when.
	Unsure string
	Since  time.Time
}

// CheckStanding goes after Check.
func (r *Run) CheckStanding() CheckStanding {
	standing, ids := CheckStanding{AllRan: true}, r.Release.Spec.CheckIDs
	for i, id := range ids {
		switch run := r.holder.checks[id]; {
		case run == nil || !run.passed && !run.unsure:
			standing.AllRan = false
		case run.unsure && (standing.Unsure == "" || run.evidenceAt.Before(standing.Since)):
			standing.Unsure, standing.Since = whichCheck(i, len(ids)), run.evidenceAt
		}
	}
	return standing
}

// showOutput shows a bake's first run, and then some of what is new.
func (r *Run) showOutput(run *checkRun, which, output string) {
	since := r.holder.since(run.shownAt)
	hasChanged := run.unsure != run.shownUnsure && since >= changeEvery
	if saysMore := output != run.shown && since >= outputEvery; !hasChanged && !saysMore {
		return
	}
	run.shown, run.shownUnsure, run.shownAt = output, run.unsure, r.Now()
	message := which + " passed"
	if run.unsure {
		message = which + " has no evidence, and will be run again"
	}
	if output != "" {
		// The bar keeps a CI service from taking a line for a command.
		message += ":\n  | " + strings.ReplaceAll(output, "\n", "\n  | ")
	}
	r.holder.emit(Event{Type: EventOutput, Step: r.Release.StepName(), Message: message})
}

// exitError is an error that has a command's exit code, as an *exec.ExitError does.
type exitError interface {
	error
	ExitCode() int
}

func (h *holder) startCheck(ctx context.Context, run *checkRun, check string, subject Subject, gates Gates) {
	ctx, cancel := h.Clock.WithTimeout(ctx, gates.CheckTimeout)
	wait := h.Clock.Go(func() {
		var outcome checkOutcome
		subject.Show = func(output string) { outcome.output = output }
		err := h.RunCheck(ctx, check, subject)
		switch exit, exited := errors.AsType[exitError](err); {
		case err != nil && ctx.Err() != nil:
			outcome.err = errors.Join(fmt.Errorf("it did not end within %s", gates.CheckTimeout), err)
		case exited && gates.CheckNoEvidence != 0 && exit.ExitCode() == gates.CheckNoEvidence:
			outcome.unsure = true
		default:
			outcome.err = err
		}
		run.outcome.Store(&outcome)
	})
	run.stop = func() {
		cancel()
		wait()
	}
}
