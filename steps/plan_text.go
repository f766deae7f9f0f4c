package steps

import (
	"context"
	"fmt"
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
	note := func(format string, args ...any) { plan.Notes = append(plan.Notes, fmt.Sprintf(format, args...)) }
	balanced := len(w.Green.TargetGroups) > 0

	switch {
	case w.Pin != nil:
		add(stepPinBlue, "pin %s to template version %s, and keep it from scaling in", plan.Blue, w.Pin.Version)
		note("%s follows %s. It stays pinned to version %s, which its instances run, even after a rollback.", plan.Blue, p.blue.Template.Version, w.Pin.Version)
	case p.blue != nil:
		add(stepPinBlue, "keep %s from scaling in", plan.Blue)
	}
	if w.Copy != nil {
		add(stepCopyTemplate, "copy launch template %s:%s, with %s", p.source.Name, p.source.Ref.Version, w.Copy.Image)
	}
	if p.blue != nil {
		add(stepCreateGreen, "create %s like %s, at capacity %d", plan.Green, plan.Blue, w.Needed)
	} else {
		add(stepCreateGreen, "create %s in %s, at capacity %d", plan.Green, strings.Join(w.Subnets, ", "), w.Needed)
	}
	if balanced {
		add(stepWaitHealth, "wait up to %s for it to be healthy in %s", p.spec.HealthTimeout, listTargetGroups(w.Green.TargetGroups))
	} else {
		add(stepWaitHealth, "wait up to %s for it to be in service", p.spec.HealthTimeout)
		note("No target group is attached, so health is only what Auto Scaling and launch hooks report.")
	}
	if p.spec.Bake > 0 {
		add(stepBake, "watch it stay healthy for %s", p.spec.Bake)
	}
	if p.blue != nil && len(w.Blue.TargetGroups) > 0 {
		add(stepDrainBlue, "detach %s and let it drain (%s)", plan.Blue, w.longestDrain(w.Blue))
		note("%s shares the target groups of %s, so it takes requests as soon as it is healthy.", plan.Green, plan.Blue)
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

	if p.source.Parameter != "" && p.spec.AMI == "" {
		note("The parameter %s names %s now. %s keeps that image when the parameter changes.", p.source.Parameter, w.Copy.Image, plan.Green)
	}
	if p.blue != nil && p.blue.Guards.DeletionProtection != "" {
		note("Deletion protection moves from %s to %s at the point of no return.", plan.Blue, plan.Green)
	}
	if p.spec.From != "" && p.spec.From != plan.Blue {
		note("--from is ignored: %s already has the live group %s.", p.spec.Service, plan.Blue)
	}
}

// warnOfLosses names what blue has and green will not, and what is odd about blue.
func (p *planner) warnOfLosses(ctx context.Context) error {
	blue := p.blue
	if blue == nil {
		return nil
	}
	if p.work.BlueHealthy < blue.Desired {
		p.warn("%s has %d of %d healthy", blue.Name, p.work.BlueHealthy, blue.Desired)
	}
	if p.running.Parameter != "" {
		p.warn("%s takes its image from the parameter %s, which cannot be pinned: it launches whatever that names", blue.Name, p.running.Parameter)
	}
	if standby := instancesIn(blue, cloud.Standby); len(standby) > 0 {
		p.warn("%s has %s in standby, which will stop its deletion until someone ends that", blue.Name, strings.Join(standby, " and "))
	}
	automation, err := p.cloud.Fittings.Automation(ctx, blue.Name)
	if err != nil {
		p.warn("scaling policies, scheduled actions and notifications are not copied, and cutover %v", err)
	}
	var lost []string
	for _, item := range []struct {
		has  bool
		name string
	}{
		{automation.Policies > 0, "scaling policies"},
		{automation.ScheduledActions > 0, "scheduled actions"},
		{automation.Notifications > 0, "notifications"},
		{blue.CollectsMetrics, "group metrics"},
		{blue.WarmPool, "warm pool"},
		{len(blue.Suspended) > 0, "suspended processes"},
	} {
		if item.has {
			lost = append(lost, item.name)
		}
	}
	if len(lost) > 0 {
		p.warn("%s will not get these from %s, so add them afterwards: %s", p.plan.Green, blue.Name, strings.Join(lost, ", "))
	}
	return ctx.Err()
}
