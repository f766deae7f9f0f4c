package scenario

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/planfile"
	"github.com/cutover/cutover/internal/controller"
)

// commandLine is a line that runs cutover.
type commandLine interface {
	verb
	run(context.Context, *stage, *cutover.Client) (*cutover.Release, error)
}

type onService struct {
	Service string `arg:""`
}

type (
	runDeploy struct {
		command.Deploy
		command.Detaching
		command.Returning
	}
	runPlan struct{ command.Deploy }
	// runApply applies the latest plan.
	runApply struct {
		command.Returning
		givenHooks
	}
	runPromote struct {
		onService
		command.Approving
		command.Returning
		command.Checks
		givenHooks
	}
	runRollback struct {
		onService
		command.Numbered
		To int
		givenHooks
	}
	// runSweep sweeps again and again, until nothing is left waiting.
	runSweep struct {
		Every time.Duration `default:"10s"`
	}
	runResume struct {
		onService
		command.Returning
		givenHooks
	}
	// runFollow is status --follow.
	runFollow struct {
		onService
		// untilPause is for one that stands in for a killed deploy with --return-at-pause.
		untilPause bool
	}
	runAbort struct {
		onService
		command.Numbered
		givenHooks
	}
	runDestroy struct{ onService }
)

func (v *runDeploy) act(s *stage) error   { return s.runInForeground(v) }
func (v *runPlan) act(s *stage) error     { return s.runInForeground(v) }
func (v *runApply) act(s *stage) error    { return s.runInForeground(v) }
func (v *runPromote) act(s *stage) error  { return s.runInForeground(v) }
func (v *runRollback) act(s *stage) error { return s.runInForeground(v) }
func (v *runSweep) act(s *stage) error    { return s.runInForeground(v) }
func (v *runResume) act(s *stage) error   { return s.runInForeground(v) }
func (v *runFollow) act(s *stage) error   { return s.runInForeground(v) }
func (v *runAbort) act(s *stage) error    { return s.runInForeground(v) }
func (v *runDestroy) act(s *stage) error  { return s.runInForeground(v) }

func (v *runDeploy) run(ctx context.Context, s *stage, c *cutover.Client) (*cutover.Release, error) {
	spec, err := v.Spec(s.metrics...)
	if err != nil {
		return nil, err
	}
	return c.Deploy(ctx, spec)
}

func (v *runResume) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	return c.Resume(ctx, v.Service)
}

func (v *runFollow) run(ctx context.Context, s *stage, c *cutover.Client) (*cutover.Release, error) {
	for clock := s.latest.clock; v.untilPause; {
		status, err := c.Status(ctx, v.Service)
		if err != nil || !status.Release.Ended.IsZero() {
			break // Follow reports either
		}
		if status.Release.Pause != nil {
			return status.Release, nil
		}
		if err := clock.Sleep(ctx, 10*time.Second); err != nil {
			return nil, err
		}
	}
	return c.Follow(ctx, v.Service)
}

func (v *runAbort) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	if v.Release != 0 {
		return c.AbortRelease(ctx, v.Service, int(v.Release))
	}
	return c.Abort(ctx, v.Service)
}

func (v *runDestroy) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	return c.Destroy(ctx, v.Service)
}

func (v *runPlan) run(ctx context.Context, s *stage, c *cutover.Client) (*cutover.Release, error) {
	spec, err := v.Spec(s.metrics...)
	if err != nil {
		return nil, err
	}
	proposal, err := c.Plan(ctx, spec)
	if err == nil {
		s.savedPlan = planfile.Encode(proposal)
		s.checker.checkNoSecretIn("a saved plan", string(s.savedPlan))
	}
	return nil, err
}

func (*runApply) run(ctx context.Context, s *stage, c *cutover.Client) (*cutover.Release, error) {
	proposal, err := planfile.Read("the latest plan", bytes.NewReader(s.savedPlan))
	if err != nil {
		return nil, err
	}
	return c.Apply(ctx, proposal)
}

func (v *runPromote) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	switch {
	case v.At != nil:
		return c.PromoteAt(ctx, v.Service, int(v.Release), int(*v.At))
	case v.Release != 0:
		return c.PromoteRelease(ctx, v.Service, int(v.Release))
	}
	return c.Promote(ctx, v.Service)
}

func (v *runRollback) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	if v.To != 0 {
		return c.RollbackTo(ctx, v.Service, v.To)
	}
	if v.Release != 0 {
		return c.RollbackRelease(ctx, v.Service, int(v.Release))
	}
	return c.Rollback(ctx, v.Service)
}

func (v *runSweep) run(ctx context.Context, s *stage, _ *cutover.Client) (*cutover.Release, error) {
	p := s.latest
	sweeper := controller.New(p.config(ctx), controller.Options{Table: "cutover", Clock: p.clock, OnEvent: p.onEvent})
	for {
		waiting, err := sweeper.Sweep(ctx)
		if err == nil && len(waiting) == 0 && !s.world.Now().Before(s.checker.lease.Expires) {
			return nil, nil
		}
		if err := errors.Join(err, s.narrator.Sleep(ctx, max(v.Every, time.Second))); err != nil {
			return nil, err
		}
	}
}
