package steps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// layOutSteps fixes the order of the release's steps, and says what each will do.
func (p *planner) layOutSteps() {
	w, plan := &p.work, &p.plan
	add := func(name, format string, args ...any) {
		plan.Steps = append(plan.Steps, orchestrator.PlannedStep{Name: name, Intent: fmt.Sprintf(format, args...)})
	}
	balanced := len(w.Green.TargetGroups) > 0

	switch {
	case w.Pin != nil:
		add(stepPinBlue, "pin %s to template version %s, and keep it from scaling in", plan.Blue, w.Pin.Version)
		p.note("%s follows %s. It stays pinned to version %s, which its instances run, even after a rollback.", plan.Blue, p.blue.Template.Version, w.Pin.Version)
	case p.blue != nil:
		add(stepPinBlue, "keep %s from scaling in", plan.Blue)
	}
	if w.Copy != nil {
		add(stepCopyTemplate, "copy %s, with %s", p.describeSource(), w.Copy.Image)
	}
	if p.blue != nil {
		add(stepCreateGreen, "create %s like %s, at capacity %d", plan.Green, plan.Blue, w.Needed)
	} else {
		add(stepCreateGreen, "create %s in %s, at capacity %d", plan.Green, strings.Join(w.Subnets, ", "), w.Needed)
	}
	if len(p.model.names(cloud.Policy, cloud.Forecast)) > 0 {
		add(stepCopyScaling, "give it the scaling policies of %s, with alarms of its own", w.Model)
	}
	if balanced {
		add(stepWaitHealth, "wait up to %s for it to be healthy in %s", p.spec.HealthTimeout, listTargetGroups(w.Green.TargetGroups))
	} else {
		add(stepWaitHealth, "wait up to %s for it to pass its status checks", p.spec.HealthTimeout)
		p.note("No target group is attached, so health is only what status checks and launch hooks report. Termination hooks get all the time that they take.")
	}
	if p.spec.Bake > 0 {
		add(stepBake, "watch it stay healthy for %s", p.spec.Bake)
	}
	if p.blue != nil {
		add(stepMatchBlue, "check that it has all that %s has", w.Model)
	}
	if p.blue != nil && len(w.Blue.TargetGroups) > 0 {
		add(stepDrainBlue, "detach %s and let it drain (%s)", plan.Blue, w.longestDrain(w.Blue))
		p.note("%s takes requests beside %s as soon as it is healthy.", plan.Green, plan.Blue)
	} else if p.blue != nil {
		add(stepDrainBlue, "check that %s can do without %s", plan.Green, plan.Blue)
	}

	plan.NoReturn = len(plan.Steps)
	if w.SetDesired {
		add(stepCommit, "give %s the capacity %s", plan.Green, w.Final)
	} else {
		add(stepCommit, "let %s scale between %d and %d", plan.Green, w.Final.Min, w.Final.Max)
	}
	if p.blue != nil {
		add(stepDeleteBlue, "delete %s and its instances", plan.Blue)
	}
	plan.Steps = append(plan.Steps, w.clearingSteps()...)
	add(stepVerify, "check that %s serves", plan.Green)

	p.noteWhatIsSpecial()
}

func (p *planner) describeSource() string {
	if p.source.Tags[tagSource] != "" && p.source.Ref == p.running.Ref {
		return "the launch template of " + p.plan.Blue
	}
	return fmt.Sprintf("launch template %s:%s", p.source.Name, p.source.Ref.Version)
}

func (p *planner) noteWhatIsSpecial() {
	w, plan := &p.work, &p.plan
	if p.blue != nil && p.blue.LaunchConfiguration != "" {
		p.note("%s uses the launch configuration %s. %s gets nothing from it, and launches from %s alone.", plan.Blue, p.blue.LaunchConfiguration, plan.Green, p.describeSource())
	}
	if forecasts := p.model.names(cloud.Forecast); len(forecasts) > 0 {
		p.note("The predictive policy %s has no forecast for a new group's first 24 hours, unless its metrics span both groups.", some(forecasts))
	}
	if w.shrinkIsNear(p.now) {
		p.note("A scheduled scale-in is near. Both groups' instances are protected from it until the release ends, and it takes effect then.")
	}
	if added := slices.Concat(w.Fallback.Subnets, w.Fallback.Types); len(added) > 0 {
		p.note("If capacity runs out, %s is given: %s.", plan.Green, strings.Join(added, ", "))
	}
	if p.source.Parameter != "" && p.spec.AMI == "" {
		p.note("The parameter %s names %s now. %s keeps that image when the parameter changes.", p.source.Parameter, w.Copy.Image, plan.Green)
	}
	if p.blue != nil && p.blue.Guards.DeletionProtection != "" {
		p.note("Deletion protection moves from %s to %s at the point of no return.", plan.Blue, plan.Green)
	}
	if p.spec.From != "" && p.spec.From != plan.Blue {
		p.note("--from is ignored: %s already has the live group %s.", p.spec.Service, plan.Blue)
	}
}
