package fleet

import (
	"context"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/aws/headroom"
	"github.com/cutover/cutover/internal/aws/ratelimit"
	"github.com/cutover/cutover/orchestrator"
)

// playbook is the usual one, with plans that leave the headroom to the run, and steps that poll less often.
type playbook struct {
	orchestrator.Playbook
	orchestrator.FailureKeeper
	worker *worker
}

func newPlaybook(w *worker) playbook {
	c := w.site.reads.ForSteps()
	c.Routing, c.Instances = countedRouting{c.Routing, &w.poll}, countedInstances{c.Instances, &w.poll}
	usual := app.Playbook(c)
	return playbook{usual, usual.(orchestrator.FailureKeeper), w}
}

func (p playbook) Plan(
	ctx context.Context,
	record *orchestrator.Record,
	spec orchestrator.Spec,
	clock orchestrator.Clock,
) (*orchestrator.Draft, error) {
	draft, err := p.planner().Plan(ratelimit.With(ctx, ratelimit.Patient), record, spec, queueingClock{clock})
	if err == nil && len(draft.Plan.Steps) > 0 && p.worker.rollBackReason.Load() != nil {
		return nil, errNotBegun
	}
	return p.admitted(draft, err)
}

func (p playbook) PlanRollback(
	ctx context.Context,
	record *orchestrator.Record,
	made *orchestrator.Release,
	clock orchestrator.Clock,
) (*orchestrator.Draft, error) {
	return p.admitted(
		p.planner().PlanRollback(ratelimit.With(ctx, ratelimit.Urgent), record, made, queueingClock{clock}),
	)
}

func (p playbook) planner() orchestrator.Playbook {
	w := p.worker
	c := w.site.reads.ForPlans(len(w.member.Spec.Shift) > 0)
	if w.inPreflight {
		c = w.site.reads.ForSurveys()
	}
	c.Inventory, w.need, w.planned = sharedInventory{c.Inventory, w}, headroom.Need{}, true
	return app.Playbook(c)
}

// admitted sends a release back to the queue if its group has grown since preflight.
func (p playbook) admitted(draft *orchestrator.Draft, err error) (*orchestrator.Draft, error) {
	if w := p.worker; err == nil && !w.inPreflight && !w.need.Within(w.member.Need) {
		return nil, errOutgrown
	}
	return draft, err
}

// sharedInventory spares each plan the reads that the run makes once for all.
type sharedInventory struct {
	cloud.Inventory
	worker *worker
}

var _ headroom.Keeper = sharedInventory{}

func (k sharedInventory) Keep(need headroom.Need) { k.worker.need = need }

func (k sharedInventory) Caller(context.Context) (account, region string, err error) {
	return k.worker.site.place.Account, k.worker.site.place.Region, nil
}

func (sharedInventory) GroupLimit(context.Context) (used, limit int, err error) { return 0, 0, nil }
func (sharedInventory) VCPULimit(context.Context, cloud.Quota) (int, error)     { return 0, nil }
func (sharedInventory) VCPUsInUse(context.Context) (map[cloud.Quota]int, error) { return nil, nil }

// queueingClock gives preflight's checks time to queue, which on their own they do not have.
type queueingClock struct{ orchestrator.Clock }

func (c queueingClock) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return c.Clock.WithTimeout(ctx, d+time.Minute)
}

func (p playbook) Step(name string) (orchestrator.Step, bool) {
	step, known := p.Playbook.Step(name)
	return orchestrator.Step{Do: p.worker.throttled(step.Do), Undo: p.worker.throttled(step.Undo)}, known
}

// These note the reads that cost a call for each release.
type (
	countedRouting struct {
		cloud.Routing
		poll *poll
	}
	countedInstances struct {
		cloud.Instances
		poll *poll
	}
)

func (c countedRouting) Targets(ctx context.Context, arn string) ([]cloud.Target, error) {
	c.poll.costly = true
	return c.Routing.Targets(ctx, arn)
}

func (c countedInstances) Passing(ctx context.Context, ids []string) ([]string, error) {
	c.poll.costly = true
	return c.Instances.Passing(ctx, ids)
}
