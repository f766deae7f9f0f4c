package keepfailed

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// Conclude comes once the rest of green is gone. It looks whether the instance has
// outlived that, tells the user either way, and starts the instance's time.
func Conclude(ctx context.Context, env *step.Env) step.Progress {
	if !Open(env) {
		return step.Done
	}
	k := env.Keeping()
	if k.Instance == "" {
		reportNone(env, whyNoneWasDetached(k))
		return step.Done
	}
	kept := entry(env)
	fate, err := fateOf(ctx, env, kept)
	unknown := err != nil || fate == orchestrator.FateUnsure
	if unknown && !observe.IsRefusal(err) && !env.Passed(concludeBy(env)) {
		return env.WaitUnobserved("making sure that " + k.Instance + " is kept")
	}
	switch {
	case fate == orchestrator.FateKept:
		reportKept(env, kept)
	case unknown:
		env.Run.KeepFailed(kept)
		env.Report("AWS has not confirmed that the failed instance %s was kept: see `cutover status %s`. "+
			"If it was, it stays until %s UTC.", kept.ID, env.Spec.Service, kept.Until.UTC().Format(time.DateTime))
		k.Concluded = true
	default:
		env.Run.ForgetFailed(k.Instance)
		reportNone(env, cmp.Or(k.WhyNot, k.Instance+" was terminated or taken over before the rollback ended"))
	}
	return step.Done
}

func whyNoneWasDetached(k *state.Keeping) string {
	switch {
	case k.WhyNot != "":
		return k.WhyNot
	case len(k.Refused) > 0:
		return "AWS refused to tag or detach " + describe.List(k.Refused) + ", and no other was still in service"
	default:
		return "none of its instances was in service, and AWS detaches no other"
	}
}

func concludeBy(env *step.Env) time.Time {
	k := env.Keeping()
	if k.ConcludeBy.IsZero() {
		k.ConcludeBy = env.Now().Add(state.ConsistencyWindow + patience)
	}
	return k.ConcludeBy
}

func reportNone(env *step.Env, why string) {
	env.Report("No instance of the failed version was kept: %s.", why)
	env.Keeping().Concluded = true
}

func reportKept(env *step.Env, kept orchestrator.FailedInstance) {
	env.Run.KeepFailed(kept)
	env.Run.Release.FailedInstance, env.Keeping().Concluded = &kept, true
	which := "the failed instance " + kept.ID
	if len(env.Rejected) > 0 && !slices.Contains(env.Rejected, kept.ID) {
		which = kept.ID + " (those that failed their health checks were gone)"
	}
	env.Report("Kept %s until %s UTC, in no group and out of all traffic.", which,
		kept.Until.UTC().Format(time.DateTime))
}

func fateOf(ctx context.Context, env *step.Env, instance orchestrator.FailedInstance) (orchestrator.Fate, error) {
	ctx, cancel := env.Run.Clock().WithTimeout(ctx, callWithin)
	defer cancel()
	env.Calls += 2
	return FateOf(ctx, env.Cloud, env.Spec.Service, instance, env.Now())
}
