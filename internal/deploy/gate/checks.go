package gate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/orchestrator"
)

// checks is --check: commands and URLs, which the engine runs beside the step.
type checks struct{}

func (checks) Name() string { return "the checks" }

func (checks) Continuous() bool { return false }

// longestCheckGap is the longest time without a check's evidence that still counts as watched.
const longestCheckGap = time.Minute

func (checks) Evaluate(ctx context.Context, env *step.Env, window Window) (Result, error) {
	gaps := &env.Baking.Checks
	subject := func(ctx context.Context) (orchestrator.Subject, error) {
		return describeGreen(ctx, env, window.Observed)
	}
	closing := env.Passed(window.Ends.Add(gaps.Owed))
	passed, err := env.Run.Check(ctx, closing, subject)
	if errors.Is(err, orchestrator.ErrRolledBack) {
		headline, _, _ := strings.Cut(err.Error(), "\n")
		env.Run.Gauge("checks", timeline.Failed, headline)
		return failed("%v", err), nil
	}
	waiting := Result{Verdict: Pending, Reason: "waiting for the checks"}
	if err != nil {
		return waiting, err
	}
	standing := env.Run.CheckStanding()
	noteCheckGap(env, window, standing)
	switch madeUp := window.Ends.Add(gaps.Owed); {
	case !standing.AllRan:
		return waiting, nil
	case standing.Unsure != "":
		lack := standing.Unsure + " has no evidence"
		env.Run.Gauge("checks", timeline.Undecided, lack)
		return awaitCheckEvidence(env, window, lack, checkEvidenceLimit(env, window)), nil
	case gaps.Owed > 0 && !env.Passed(madeUp):
		lack := fmt.Sprintf("the checks had no evidence for %s", describe.Duration(gaps.Owed.Round(time.Second)))
		env.Run.Gauge("checks", timeline.Passing, "all passed")
		return awaitCheckEvidence(env, window, lack, madeUp), nil
	case !passed:
		return waiting, nil
	}
	env.Run.Gauge("checks", timeline.Passing, "all passed")
	return Result{Verdict: Pass}, nil
}

// noteCheckGap opens a gap when a check is unsure, and closes it once all have passed again.
func noteCheckGap(env *step.Env, window Window, standing orchestrator.CheckStanding) {
	switch gaps, unsure := &env.Baking.Checks, standing.Unsure != ""; {
	case unsure && gaps.Open == nil:
		gaps.Open, gaps.Since = new(standing.Since.Sub(window.Ends)), standing.Since
	case !unsure && standing.AllRan && gaps.Open != nil:
		if env.Passed(gaps.Since.Add(longestCheckGap)) {
			gaps.Owed += max(env.Now().Sub(window.Ends.Add(*gaps.Open)), 0)
		}
		gaps.Open, gaps.Since = nil, time.Time{}
	}
}

// checkEvidenceLimit gives a process that has just taken over all of the time, rather than one run.
func checkEvidenceLimit(env *step.Env, window Window) time.Time {
	return evidenceLimit(env.Spec, Window{Ends: state.Later(window.Ends, env.Run.Release.TakenOver)})
}

// awaitCheckEvidence keeps the bake open for as long as it may be, and then lets --no-evidence decide.
func awaitCheckEvidence(env *step.Env, window Window, lack string, until time.Time) Result {
	switch limit := checkEvidenceLimit(env, window); {
	case !env.Passed(limit):
		if limit.Before(until) {
			until = limit
		}
		return Result{Verdict: Pending, Reason: lack + ", so the bake goes on", Until: until}
	case env.Spec.NoEvidence != orchestrator.NoEvidenceProceeds:
		env.Run.Gauge("checks", timeline.Failed, lack)
		return failed("%s, and the bake is %s over its time. Mend what the check reads, or give another --no-evidence",
			lack, describe.Duration(limit.Sub(window.Ends).Round(time.Second)))
	case !env.Baking.Checks.Waived:
		env.Baking.Checks.Waived = true
		env.Report("Warning: %s, and --no-evidence says to proceed.", lack)
	}
	return Result{Verdict: Pass}
}

func describeGreen(ctx context.Context, env *step.Env, obs *observe.Observation) (orchestrator.Subject, error) {
	subject, err := DescribeHealthy(ctx, env, obs)
	switch {
	case obs.Group(env.Green) == nil:
		return subject, fmt.Errorf("AWS does not show %s", env.Green.Name)
	case len(subject.Instances) == 0:
		return subject, fmt.Errorf("AWS shows no healthy instance of %s to check", env.Green.Name)
	}
	return subject, err
}
