// Package steps is the orchestrator's Playbook for Auto Scaling groups: the
// planning of a release, and a file for each step with its undo.
package steps

import (
	"context"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// The names of the steps, in the order in which they run. Records hold them.
const (
	stepPinBlue         = "pin-blue"
	stepCopyTemplate    = "copy-template"
	stepCreateGreen     = "create-green"
	stepCopyScaling     = "copy-scaling"
	stepWaitHealth      = "wait-health"
	stepBake            = "bake"
	stepMatchBlue       = "match-blue"
	stepDrainBlue       = "drain-blue"
	stepCommit          = "commit" // the first past the point of no return
	stepDeleteBlue      = "delete-blue"
	stepDeleteGroups    = "delete-groups"
	stepDeleteTemplates = "delete-templates"
	stepDeleteAlarms    = "delete-alarms"
	stepVerify          = "verify"
)

type (
	progress = orchestrator.Progress
	action   func(*release, context.Context) (progress, error)
)

var actions = map[string]struct{ do, undo action }{
	stepPinBlue:         {(*release).pinBlue, (*release).restoreBlueMinimum},
	stepCopyTemplate:    {(*release).copyTemplate, (*release).deleteCopy},
	stepCreateGreen:     {(*release).createGreen, (*release).removeGreen},
	stepCopyScaling:     {(*release).copyScaling, nil},
	stepWaitHealth:      {(*release).waitHealth, nil},
	stepBake:            {(*release).bake, nil},
	stepMatchBlue:       {(*release).matchBlue, nil},
	stepDrainBlue:       {(*release).drainBlue, (*release).bringBlueBack},
	stepCommit:          {(*release).commit, nil},
	stepDeleteBlue:      {(*release).deleteBlue, nil},
	stepDeleteGroups:    {(*release).deleteGroups, nil},
	stepDeleteTemplates: {(*release).deleteTemplates, nil},
	stepDeleteAlarms:    {(*release).deleteOldAlarms, nil},
	stepVerify:          {(*release).verify, nil},
}

// New returns the Playbook for releases that share blue's target groups.
func New(c cloud.Cloud) orchestrator.Playbook { return playbook{cloud: c} }

type playbook struct {
	cloud cloud.Cloud
	// clock is set for the length of a call that was given one.
	clock orchestrator.Clock
}

func (p playbook) Step(name string) (orchestrator.Step, bool) {
	step, known := actions[name]
	return orchestrator.Step{Do: p.bind(step.do), Undo: p.bind(step.undo)}, known
}

func (p playbook) bind(act action) func(context.Context, *orchestrator.Run) (progress, error) {
	if act == nil {
		return nil
	}
	return func(ctx context.Context, run *orchestrator.Run) (progress, error) {
		w, err := decodeWork(run.Release)
		if err != nil {
			return progress{}, orchestrator.AskPerson(err)
		}
		r := &release{work: w, run: run, cloud: p.cloud, spec: run.Release.Spec}
		defer r.close()
		return act(r, ctx)
	}
}
