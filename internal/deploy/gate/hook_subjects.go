package gate

import (
	"cmp"
	"context"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// This file has what a check or a hook is told of the release.

// DescribeRelease has no instances, and reads nothing.
func DescribeRelease(_ context.Context, env *step.Env) (orchestrator.Subject, error) {
	return subjectOfRelease(env), nil
}

func subjectOfRelease(env *step.Env) orchestrator.Subject {
	subject := orchestrator.Subject{Service: env.Spec.Service, Group: env.Green.Name, Share: env.StepPercent()}
	subject.AMI, subject.Release = cmp.Or(env.GreenImage, env.Spec.AMI), env.Run.Release.Number
	subject.Blue = env.Run.Release.Plan.Blue
	if env.Shift != nil {
		subject.TestHeader = env.Shift.Header
	}
	return subject
}

// DescribeHealthy has green's healthy instances, of which a group that is scaled to zero has none.
func DescribeHealthy(ctx context.Context, env *step.Env, obs *observe.Observation) (orchestrator.Subject, error) {
	subject := subjectOfRelease(env)
	if green := obs.Group(env.Green); green != nil {
		// One that is still booting after a scale-out would fail any check.
		subject.Instances = observe.InstancesWhere(green, func(i cloud.Instance) bool {
			return obs.Passes(i, env.Green.TargetGroups)
		})
	}
	if len(subject.Instances) == 0 {
		return subject, nil
	}
	env.Calls++
	addresses, err := env.Cloud.Instances.Addresses(ctx, subject.Instances)
	for _, id := range subject.Instances {
		subject.Addresses = append(subject.Addresses, addresses[id])
	}
	return subject, step.RetryIfInstanceLeft(err)
}

// DescribeLive is DescribeHealthy for a step that has not looked at the groups.
func DescribeLive(ctx context.Context, env *step.Env) (orchestrator.Subject, error) {
	obs, err := env.Observe(ctx)
	if err != nil {
		return orchestrator.Subject{}, err
	}
	return DescribeHealthy(ctx, env, obs)
}

// DescribeUndone is for the end of a rollback that is a release of its own. It swaps the
// colours back, so that green is the version that has gone, as after any other rollback.
func DescribeUndone(_ context.Context, env *step.Env) (orchestrator.Subject, error) {
	subject := subjectOfRelease(env)
	subject.Blue, subject.Group, subject.AMI = subject.Group, subject.Blue, env.Was.Image
	return subject, nil
}
