package story

import (
	"bytes"
	"context"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/command"
	"github.com/cutover/cutover/internal/planfile"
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
	runDeploy struct{ command.Deploy }
	runPlan   struct{ command.Deploy }
	// runApply applies the latest plan.
	runApply   struct{}
	runResume  struct{ onService }
	runAbort   struct{ onService }
	runDestroy struct{ onService }
)

func (v *runDeploy) act(s *stage) error  { return s.runInForeground(v) }
func (v *runPlan) act(s *stage) error    { return s.runInForeground(v) }
func (v *runApply) act(s *stage) error   { return s.runInForeground(v) }
func (v *runResume) act(s *stage) error  { return s.runInForeground(v) }
func (v *runAbort) act(s *stage) error   { return s.runInForeground(v) }
func (v *runDestroy) act(s *stage) error { return s.runInForeground(v) }

func (v *runDeploy) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	spec, err := v.Spec()
	if err != nil {
		return nil, err
	}
	return c.Deploy(ctx, spec)
}

func (v *runResume) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	return c.Resume(ctx, v.Service)
}

func (v *runAbort) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	return c.Abort(ctx, v.Service)
}

func (v *runDestroy) run(ctx context.Context, _ *stage, c *cutover.Client) (*cutover.Release, error) {
	return c.Destroy(ctx, v.Service)
}

func (v *runPlan) run(ctx context.Context, s *stage, c *cutover.Client) (*cutover.Release, error) {
	spec, err := v.Spec()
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
