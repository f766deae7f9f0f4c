package gate

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/diagnose"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// Gate is something that green must pass for the whole of each bake.
type Gate interface {
	// Name is how a plan speaks of it.
	Name() string
	// Continuous gates are also watched during a pause, and while green has no healthy instance.
	Continuous() bool
	// Evaluate is called at every look. An error means unknown: it is retried, and is never a verdict.
	Evaluate(ctx context.Context, env *step.Env, window Window) (Result, error)
}

// For lists a release's gates. A new kind of gate is added here.
func For(spec orchestrator.Spec, st *state.State) []Gate {
	var gates []Gate
	if len(spec.Alarms) > 0 {
		gates = append(gates, alarms{spec.Alarms})
	}
	// A canary at weight 0 has no requests to measure.
	if limited := withLimits(spec.Metrics); len(limited) > 0 && (st.Shift == nil || !st.BakesCanary()) {
		gates = append(gates, metrics{limited})
	}
	if len(spec.CheckIDs) > 0 {
		gates = append(gates, checks{})
	}
	gates = append(gates, comparisons(spec, st)...)
	for _, name := range spec.GateNames {
		gates = append(gates, own{name})
	}
	return gates
}

// Window is the bake that is being judged. A pause has no times.
type Window struct {
	Observed    *observe.Observation
	Began, Ends time.Time
}

// Verdict is a gate's answer so far.
type Verdict int

// The verdicts. Pending keeps a bake open past its end.
const (
	Pending Verdict = iota
	Pass
	Fail
)

// Result is a verdict with its reason, for people. A Pass needs none.
type Result struct {
	Verdict Verdict
	Reason  string
	// Until is how long a gate that is Pending may take, if that is known.
	Until time.Time
}

func failed(format string, args ...any) Result {
	return Result{Verdict: Fail, Reason: fmt.Sprintf(format, args...)}
}

// evidenceLimit is how long a gate may stay Pending before --no-evidence decides.
func evidenceLimit(spec orchestrator.Spec, window Window) time.Time {
	if spec.NoEvidence == orchestrator.NoEvidenceWaits {
		return window.Ends.Add(max(spec.PauseTimeout, EvidenceWait))
	}
	return window.Ends.Add(EvidenceWait)
}

// Partition tells the continuous gates from the others.
func Partition(gates []Gate) (continuous, others []Gate) {
	for _, g := range gates {
		if g.Continuous() {
			continuous = append(continuous, g)
		} else {
			others = append(others, g)
		}
	}
	return continuous, others
}

// Evaluate asks each gate in turn. The first Fail fails the release, and keeps the evidence.
func Evaluate(ctx context.Context, env *step.Env, gates []Gate, window Window) ([]Result, error) {
	var results []Result
	for _, g := range gates {
		result, err := g.Evaluate(ctx, env, window)
		if err != nil {
			return nil, err
		}
		if result.Verdict == Fail {
			diagnose.BlameGate(env, window.Observed)
			return nil, orchestrator.Fail("%s", result.Reason)
		}
		results = append(results, result)
	}
	return results, nil
}
