// Package steps is the orchestrator's Playbook for Auto Scaling groups.
//
// sequence.go has the order of each kind of release. Most other files are one
// step, with its undo. A step says what happens; how it is done is in the
// packages under internal/deploy, which this package may import. It reaches AWS
// only through package cloud.
package steps

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/plan"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/orchestrator"
)

// definition is one step.
type definition struct {
	// name is stored in records, and never changes. A step that runs once for
	// each traffic weight has that after a colon, as in shift:10.
	name string
	// intent says, in a plan, what it will do.
	intent func(outline) string
	// undoing says what its undo does, as in "deleting web-v002". Without it, the intent is quoted.
	undoing func(outline) string
	// do and undo look first, do one bounded piece of work, and return. Any
	// process may call them again. Undo is nil if there is nothing to take back.
	do, undo action
}

type action func(context.Context, *step.Env) (step.Progress, error)

// outline is what has been planned, with the traffic weight that a step is for.
type outline struct {
	*plan.Outline
	percent int
}

// definitions has every step that a record may name.
var definitions = []definition{
	markBlue, clearAway, pinBlue, copyTemplate, copyTemplateMovingRoot,
	makeTargetGroup, joinRules, createGreen, copyScaling, waitHealth,
	matchBlue, addTestRules, shiftTraffic, bake, pause, removeTestRules, drainBlue,
	commit, keepBlue, deleteBlue, deleteGroups, deleteTemplates, deleteAlarms, verify,
	recallKept, detachFailed, restoreRules, bakeCanary, growGreen,
	prepareGroup, endTrial, switchVersion, returnParked, makeRoom, launchCanary, addInstances, endBatch, parkOld,
	endKept, endOld, restoreGroup, leaveInPlace,
	hookBefore, hookHealthy, hookLive, hookRolledBack, hookGoneBack,
}

// sequence is a plan whose steps are being listed.
type sequence struct {
	*plan.Outline
	// steps is shared with the sequence of a trial, whose steps' names have a prefix.
	steps  *[]orchestrator.PlannedStep
	prefix string
}

// trial lists steps that run on the temporary group of a release in place.
func (s sequence) trial() sequence { return sequence{s.ForTrial(), s.steps, state.TrialPrefix} }

func (s sequence) add(steps ...definition) { s.addIf(true, steps...) }

func (s sequence) addIf(needed bool, steps ...definition) {
	for i := 0; needed && i < len(steps); i++ {
		s.list(steps[i].name, steps[i], -1)
	}
}

func (s sequence) addAt(percent int, needed bool, d definition) {
	if needed {
		s.list(fmt.Sprint(d.name, ":", percent), d, percent)
	}
}

// addHooks lists nothing for a version that the instances run already.
func (s sequence) addHooks(stage orchestrator.HookStage, d definition) {
	s.addIf(s.HasHooks(stage) && !s.Repoints, d)
}

func (s sequence) list(name string, d definition, percent int) {
	o := outline{s.At(percent), percent}
	planned := orchestrator.PlannedStep{Name: s.prefix + name, Intent: d.intent(o)}
	if d.undoing != nil {
		planned.Undoing = d.undoing(o)
	}
	*s.steps = append(*s.steps, planned)
}

// lambdaMayRunTheRest marks the steps so far as ones that the Lambda has no permission for.
func (s sequence) lambdaMayRunTheRest() { s.Draft.Plan.Attended = len(s.Draft.Plan.Steps) }

// noAbortFromHere lets only a failure undo the release from here on.
func (s sequence) noAbortFromHere() { s.Draft.Plan.NoAbort = len(s.Draft.Plan.Steps) }

// pointOfNoReturn ends the steps that can be undone.
func (s sequence) pointOfNoReturn() { s.Draft.Plan.NoReturn = len(s.Draft.Plan.Steps) }

// drafted returns a function that gives a planner's outline its steps.
func drafted(order func(sequence)) func(*plan.Outline, error) (*orchestrator.Draft, error) {
	return func(o *plan.Outline, err error) (*orchestrator.Draft, error) {
		if err != nil {
			return nil, err
		}
		if !o.NothingToDo() {
			order(sequence{Outline: o, steps: &o.Draft.Plan.Steps})
			o.Draft.Work, o.Draft.BootLimit = o.Encode(), o.Boot.Limit
		}
		return &o.Draft, nil
	}
}

// New returns the Playbook.
func New(c cloud.Cloud) orchestrator.Playbook { return playbook{c} }

type playbook struct{ cloud cloud.Cloud }

func (p playbook) account(clock orchestrator.Clock) observe.Account {
	return observe.Account{Cloud: p.cloud, Clock: clock}
}

func (p playbook) Plan(
	ctx context.Context,
	record *orchestrator.Record,
	spec orchestrator.Spec,
	clock orchestrator.Clock,
) (*orchestrator.Draft, error) {
	return drafted(deploy)(plan.Deploy(ctx, p.account(clock), record, spec))
}

func (p playbook) PlanRollback(
	ctx context.Context,
	record *orchestrator.Record,
	made *orchestrator.Release,
	clock orchestrator.Clock,
) (*orchestrator.Draft, error) {
	return drafted(rollBack)(plan.Rollback(ctx, p.account(clock), record, made))
}

func (p playbook) PlanDestroy(
	ctx context.Context,
	record *orchestrator.Record,
	clock orchestrator.Clock,
) (*orchestrator.Draft, error) {
	return drafted(destroy)(plan.Destroy(ctx, p.account(clock), record))
}

func (p playbook) PlanRetire(
	ctx context.Context,
	record *orchestrator.Record,
	clock orchestrator.Clock,
) (*orchestrator.Draft, error) {
	return drafted(retire)(plan.Retire(ctx, p.account(clock), record))
}

func (p playbook) Same(
	ctx context.Context,
	release *orchestrator.Release,
	spec orchestrator.Spec,
	clock orchestrator.Clock,
) (bool, error) {
	return plan.Same(ctx, p.account(clock), release, spec)
}

func (p playbook) Inspect(ctx context.Context, record *orchestrator.Record) (*orchestrator.Snapshot, error) {
	return p.account(nil).Inspect(ctx, record)
}

func (p playbook) Services(ctx context.Context) ([]string, error) {
	return p.account(nil).Services(ctx)
}

func (p playbook) Step(name string) (orchestrator.Step, bool) { return p.find(definitions, name) }

func (p playbook) find(known []definition, name string) (orchestrator.Step, bool) {
	name, weight, _ := strings.Cut(name, ":")
	name, isTrial := strings.CutPrefix(name, state.TrialPrefix)
	for _, d := range known {
		if d.name == name {
			if isTrial {
				d = inTrial(d)
			}
			found := orchestrator.Step{
				Do:    p.bind(d.do),
				Undo:  p.bind(d.undo),
				Gated: strings.HasPrefix(name, bake.name),
			}
			if percent, err := strconv.Atoi(weight); err == nil && name == pause.name {
				found.PausesAt = &percent
			}
			return found, true
		}
	}
	return orchestrator.Step{}, false
}

// bind has an action run on the release's stored state.
func (p playbook) bind(act action) func(context.Context, *orchestrator.Run) (step.Progress, error) {
	if act == nil {
		return nil
	}
	return func(ctx context.Context, run *orchestrator.Run) (step.Progress, error) {
		env, err := step.Open(run, p.cloud)
		if err != nil {
			return step.Again, orchestrator.AskPerson(err)
		}
		defer env.Close()
		next, err := act(ctx, env)
		next.Moved = trafficHasMoved(env)
		return next, err
	}
}
