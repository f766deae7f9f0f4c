package terraform

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// awaitHealth makes exit 0 true of a configuration that does not wait for the balancer.
func (r *run) awaitHealth(ctx context.Context, p plan, timeout time.Duration) error {
	created := p.of(groupKind).where((*change).creates)
	if len(created) == 0 {
		return r.succeed("applied")
	}
	ctx, stop := r.interruptible(ctx)
	defer stop(nil)
	unknown := func(err error) error {
		return errors.New("the plan was applied, but its groups were not seen healthy: " + err.Error()) // whatever its class was
	}
	s, err := r.pullState(ctx)
	if err != nil {
		return unknown(err)
	}
	deadline := r.Clock.Now().Add(max(timeout, staleFor))
	var serving []string
	for _, o := range s.objects {
		if !isGroup(o.kind) || o.deposed() || created.current(o.address) == nil {
			continue
		}
		g, err := r.awaitGroup(ctx, o, deadline)
		switch {
		case err != nil:
			return unknown(err)
		case g == nil:
			return needsPerson("the plan was applied, but a person is needed", []string{o.address + ": AWS does not show " + o.ID + ". Apply again"}, nil)
		case !g.well() && g.Desired > 0:
			return needsPerson("the plan was applied, but a person is needed", []string{fmt.Sprintf(
				"%s: %s is not healthy, and Terraform has left no earlier group to go back to. Put the old settings back, set min_elb_capacity, and apply again", o.address, g)}, nil)
		}
		serving = append(serving, g.String())
	}
	return r.succeed("applied, and created " + strings.Join(serving, ", "))
}

func (r *run) awaitGroup(ctx context.Context, o *object, deadline time.Time) (*group, error) {
	in, err := r.regionOf(ctx, o.address, o.ARN)
	if err != nil {
		return nil, err
	}
	for {
		groups, err := r.look(ctx, in, o.ID)
		if g := groups[o.ID]; err != nil || g.well() || g != nil && g.Desired == 0 || !r.Clock.Now().Before(deadline) {
			return g, err
		}
		r.emit(orchestrator.Event{Type: orchestrator.EventProgress, Message: "waiting for " + o.ID + " to be healthy", Snapshot: &orchestrator.Snapshot{Until: deadline}})
		if r.Clock.Sleep(ctx, pollEvery) != nil {
			return nil, context.Cause(ctx)
		}
	}
}
