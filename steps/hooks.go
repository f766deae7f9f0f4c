package steps

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/gate"
	"github.com/cutover/cutover/internal/deploy/health"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the steps of --hook. The engine runs the commands, and remembers which have ended.

var hookBefore = definition{
	name: "hook-before", do: runHooks(orchestrator.HookBefore, gate.DescribeRelease),
	intent: func(o outline) string { return hookIntent(o, orchestrator.HookBefore) },
}

var hookHealthy = definition{
	name: "hook-healthy", do: doHookHealthy,
	intent: func(o outline) string {
		if repeats := o.InPlace != nil && o.Draft.Plan.Batches > 1 && !o.HasCanary(); repeats {
			return "in the first batch only, " + hookIntent(o, orchestrator.HookHealthy)
		}
		return hookIntent(o, orchestrator.HookHealthy)
	},
}

var hookLive = definition{
	name: "hook-live", do: runHooksLast(orchestrator.HookLive, gate.DescribeLive),
	intent: func(o outline) string { return hookIntent(o, orchestrator.HookLive) },
}

// hookRolledBack is a release's first step, so that its undo is the last thing that a rollback does.
var hookRolledBack = definition{
	name: "hook-rolled-back",
	do:   func(context.Context, *step.Env) (step.Progress, error) { return step.Done, nil },
	undo: runHooks(orchestrator.HookRolledBack, gate.DescribeRelease),
	intent: func(o outline) string {
		return "keep " + hookNames(o, orchestrator.HookRolledBack) + " for the end of a rollback, if there is one"
	},
	undoing: func(o outline) string { return "finishing with " + hookNames(o, orchestrator.HookRolledBack) },
}

// hookGoneBack runs the same hooks at the end of `cutover rollback`.
var hookGoneBack = definition{
	name: "hook-gone-back", do: runHooksLast(orchestrator.HookRolledBack, gate.DescribeUndone),
	intent: func(o outline) string { return hookIntent(o, orchestrator.HookRolledBack) },
}

func hookNames(o outline, stage orchestrator.HookStage) string {
	if count := len(o.Spec.HooksAt(stage)); count > 1 {
		return fmt.Sprintf("the %d %s hooks", count, stage)
	}
	return fmt.Sprintf("the %s hook", stage)
}

func hookIntent(o outline, stage orchestrator.HookStage) string {
	intent := fmt.Sprintf("run %s, for up to %s", hookNames(o, stage), describe.Duration(o.Spec.HookLimit()))
	if len(o.Spec.HooksAt(stage)) > 1 {
		intent += " each"
	}
	return intent
}

type describer func(context.Context, *step.Env) (orchestrator.Subject, error)

// runHooks is for a stage at which there is no green to watch.
func runHooks(stage orchestrator.HookStage, subject describer) action {
	return func(ctx context.Context, env *step.Env) (step.Progress, error) {
		if env.Run.HooksDone(stage) {
			return step.Done, nil
		}
		waiting, err := env.Run.RunHook(ctx, stage, func(ctx context.Context) (orchestrator.Subject, error) {
			return subject(ctx, env)
		})
		if err != nil || waiting == "" {
			return step.Again, err
		}
		return env.WaitUnobserved(waiting), nil
	}
}

// runHooksLast looks at green again afterwards, since a hook may take long and exit 0 must be true.
func runHooksLast(stage orchestrator.HookStage, subject describer) action {
	return func(ctx context.Context, env *step.Env) (step.Progress, error) {
		if env.Run.HooksDone(stage) {
			return doVerify(ctx, env)
		}
		return runHooks(stage, subject)(ctx, env)
	}
}

// doHookHealthy watches green meanwhile, as a pause does.
func doHookHealthy(ctx context.Context, env *step.Env) (step.Progress, error) {
	const stage = orchestrator.HookHealthy
	if env.Run.HooksDone(stage) {
		return step.Done, nil
	}
	now, err := followGreenAndGates(ctx, env)
	switch {
	case err != nil || !now.Shown():
		return now.AwaitShown(env), err
	case health.Ready(env, now):
		env.ClearDeadline()
	case !env.Run.HookIsRunning():
		return health.AwaitCapacity(ctx, env, now)
	}
	if s := env.Shift; s != nil && !s.TestTried.IsZero() {
		// Until then, a request with the header may still reach blue, and pass.
		if applied := s.TestTried.Add(env.Spec.Settle); !env.Passed(applied) {
			const waiting = "waiting for the load balancer to apply the rule for testers"
			return env.Wait(now.Observation, applied, waiting), nil
		}
	}
	waiting, err := env.Run.RunHook(ctx, stage, func(ctx context.Context) (orchestrator.Subject, error) {
		return gate.DescribeHealthy(ctx, env, now.Observation)
	})
	if err != nil || waiting == "" {
		return step.Again, err
	}
	return env.Wait(now.Observation, time.Time{}, "%s", waiting), nil
}
