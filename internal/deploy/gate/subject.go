package gate

import (
	"context"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/metric"
)

// SubjectOf is env.Blue or env.Green as a definition's queries see it. It has no
// instances if the side has none in service, and is empty for a nil side.
func SubjectOf(
	ctx context.Context,
	env *step.Env,
	obs *observe.Observation,
	side *state.Side,
	d metric.Definition,
) (metric.Subject, error) {
	if d.Uses(metric.Addresses) {
		env.Calls++
	}
	subject, err := Sides{Cloud: env.Cloud, State: env.State, Observed: obs}.Subject(ctx, side, d)
	return subject, step.RetryIfInstanceLeft(err)
}

// Sides describes a release's sides to queries. A step has SubjectOf for that.
type Sides struct {
	Cloud    cloud.Cloud
	State    *state.State
	Observed *observe.Observation
}

// Subject asks AWS only for what the definition's queries use.
func (s Sides) Subject(ctx context.Context, side *state.Side, d metric.Definition) (metric.Subject, error) {
	if side == nil {
		return metric.Subject{}, nil
	}
	subject := metric.Subject{
		Instances:    s.atWork(side),
		TargetGroups: slices.DeleteFunc(slices.Clone(side.TargetGroups), state.IsClassic),
	}
	if side.Part == nil {
		subject.Group = side.Name
	}
	var err error
	if d.Uses(metric.Addresses) {
		subject.Addresses, err = s.addresses(ctx, subject.Instances)
	}
	if err == nil && d.Uses(metric.LoadBalancer) {
		subject.LoadBalancers, err = s.loadBalancers(ctx)
	}
	return subject, err
}

// atWork leaves out the instances that are still booting, unless none is healthy: a load balancer then uses them all.
func (s Sides) atWork(side *state.Side) []string {
	g := s.Observed.Group(side)
	if g == nil {
		return nil
	}
	ids := observe.InstancesWhere(g, func(i cloud.Instance) bool { return s.Observed.Passes(i, side.TargetGroups) })
	if len(ids) == 0 {
		ids = observe.InstancesIn(g, cloud.InService)
	}
	return sets.Union(ids)
}

func (s Sides) addresses(ctx context.Context, ids []string) ([]string, error) {
	byInstance, err := s.Cloud.Instances.Addresses(ctx, ids)
	var addresses []string
	for _, id := range ids {
		if address := byInstance[id]; address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses, err
}

// loadBalancers are the same for both sides. The record has only the Application Load Balancers.
func (s Sides) loadBalancers(ctx context.Context) ([]string, error) {
	var arns []string
	for _, arn := range sets.Union(s.State.BlueTargetGroups(), s.State.Green.TargetGroups) {
		stored := s.State.TargetGroup(arn)
		if !stored.Network {
			arns = append(arns, stored.Balancer)
			continue
		}
		tg, err := s.Cloud.Routing.TargetGroup(ctx, arn)
		if err != nil {
			return nil, err
		}
		arns = append(arns, tg.Balancer)
	}
	return sets.Without(sets.Union(arns), []string{""}), nil
}
