package plan

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/capacity"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/preflight"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/settings"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/teardown"
	"github.com/cutover/cutover/orchestrator"
)

func (p *planner) checkDependants() {
	if d, sign := preflight.DependantOf(p.Blue, p.config.Parts); sign != "" {
		p.Refuse(
			"%s depends on group %s, going by its %s. It would know nothing of a new group, and its work would end with the old one: %s",
			d.Name,
			p.Blue.Name,
			sign,
			d.Instead,
		)
	}
}

func (p *planner) noteProtection() {
	switch working := teardown.Working(p.State.Blue, p.Blue); {
	case p.Blue.ProtectsNew:
		p.Warn(
			"%s protects all its instances from scale-in, so a job cannot be told by that. The protection is cleared when the group is deleted",
			p.Blue.Name,
		)
	case len(working) > 0:
		p.Note("%s of %s is protected from scale-in. The deletion waits up to %s for that to be lifted.",
			describe.List(working), p.Blue.Name, teardown.JobPatience)
	}
}

// takeBlue finds the group to release from, and what it runs.
func (p *planner) takeBlue(ctx context.Context) error {
	blue, err := p.FindBlue(p.Spec.From)
	describesGroup := p.Spec.LaunchTemplate != "" && p.Spec.Capacity != nil && len(p.Spec.Subnets) > 0
	switch {
	case errors.Is(err, cloud.ErrNotFound):
		return p.RefuseMissing(ctx, cloud.AnyGroup, []string{p.Spec.From}, "--from", err)
	case err != nil:
		return err
	case blue == nil && !describesGroup:
		services, _ := p.Services(ctx) // only for a hint
		return orchestrator.Refuse("%s has no live group in this account and region.%s\n"+
			"  To take one over, add --from GROUP.\n"+
			"  To make its first, give --launch-template, --capacity, --subnets and, behind a load balancer, --target-groups",
			p.Spec.Service, observe.DidYouMean(p.Spec.Service, services))
	case blue == nil:
		return nil
	}
	p.Blue, p.Plan.Blue, p.State.Blue, p.State.SourceGroup = blue, blue.Name, p.SideOf(blue, p.Now), blue.Name
	p.Replaces, p.OwnMix, p.OwnSubnets = true, blue.Mix, blue.Subnets
	// Whatever it was before, it serves now.
	p.State.Blue.Balancer, p.State.Blue.Detached, p.State.Blue.DetachTried = "", time.Time{}, time.Time{}
	p.State.BlueMin, p.State.Guards = blue.Min, blue.Guards
	p.State.BlueHealthy = p.Observed.Healthy(blue, p.State.Blue.TargetGroups)
	p.State.Before = &state.EarlierSettings{Subnets: sets.Union(blue.Subnets)}
	p.checkBlue()
	p.Running, err = p.RunningTemplate(ctx, p.Observed, blue)
	switch {
	case errors.Is(err, cloud.ErrNotFound) && p.Spec.LaunchTemplate == "":
		return orchestrator.Refuse("%w. Say what green should run with --launch-template", err)
	case errors.Is(err, cloud.ErrNotFound):
		return nil
	case err == nil && blue.Template.Floats():
		p.State.Pin = &p.Running.Ref
	}
	p.State.WasShape = state.ShapeOf(p.Running)
	p.State.Was = state.Version{
		Template: state.Origin(p.Running),
		Image:    p.Running.Image,
		Label:    describe.Version(p.Running, p.Running.Image),
	}
	if p.Running.Parameter != "" {
		p.Warn("%s takes its AMI from the parameter %s, which cannot be pinned: it launches whatever that names",
			blue.Name, p.Running.Parameter)
	}
	return err
}

func (p *planner) checkBlue() {
	blue := p.Blue
	p.checkGroupIsFree()
	if p.State.BlueHealthy < blue.Desired {
		p.Warn("%s has %d of %d healthy", blue.Name, p.State.BlueHealthy, blue.Desired)
	}
	if standby := observe.InstancesIn(blue, cloud.Standby); len(standby) > 0 {
		p.Warn("%s has %s in standby, which will stop its deletion until someone ends that", blue.Name,
			describe.List(standby))
	}
	p.noteProtection()
	if p.State.Blue.HandedOver != "" {
		p.warnOfOtherOwners()
	}
}

// terraformName matches the names that Terraform makes up from a prefix.
var terraformName = regexp.MustCompile(`^(terraform|tf-asg)-|\d{18}[0-9a-f]{8}`)

func (p *planner) warnOfOtherOwners() {
	blue := p.Blue
	saysTerraform := func(tag cloud.Tag) bool {
		text := strings.ToLower(tag.Key + " " + tag.Value)
		return strings.Contains(text, "terraform") || strings.Contains(text, "opentofu")
	}
	switch stack := blue.Tag("aws:cloudformation:stack-name"); {
	case stack != "":
		p.Warn(
			"the CloudFormation stack %s may still own %s, and would fail or make it again: give it DeletionPolicy Retain and take it out of the stack first, or leave it in the stack and release with --in-place",
			stack,
			blue.Name,
		)
	case terraformName.MatchString(blue.Name), slices.ContainsFunc(blue.Tags, saysTerraform):
		p.Warn(
			"Terraform may still own %s, and would make it again: leave it in the state and release with --in-place. Or, unless it is inside a module, take it out first with a removed block that has destroy = false",
			blue.Name,
		)
	default:
		p.Note(
			"A good release deletes %s. If Terraform or CloudFormation made it, remove it from their state or stack first.",
			blue.Name,
		)
	}
}

// readBlue reads all that green is to get.
func (p *planner) readBlue(ctx context.Context) (err error) {
	if p.Blue == nil {
		return nil
	}
	st, earlier := &p.State, p.Earlier
	if p.Record.Release.Unfinished() && earlier.SourceGroup != "" && earlier.Green.Name == p.Blue.Name {
		st.LateSuspensions = earlier.LateSuspensions
		if !earlier.Matched && p.OwnedNamed(earlier.SourceGroup) != nil {
			st.SourceGroup = earlier.SourceGroup
		}
	}
	if p.config, err = settings.Read(ctx, p.Cloud.Fittings, p.Clock,
		cloud.Owner{Group: st.SourceGroup}); observe.IsRefusal(err) {
		return orchestrator.Refuse(
			"%w. Green would lose whatever cannot be read; `cutover iam` prints the policy that cutover needs", err)
	}
	st.Schedule, st.ScheduleAt, st.LateSuspensions = p.config.LiveSchedule(), p.Now, sets.Union(st.LateSuspensions,
		p.config.LateSuspensions())
	p.checkDependants()
	p.checkCopyable()
	if slices.ContainsFunc(p.config.Parts, func(f cloud.Fitting) bool { return f.Kind == cloud.Hook && f.ID == "" }) &&
		st.Blue.HandedOver != "" {
		p.Warn(
			"if an EventBridge rule answers the lifecycle hooks of %s by its name, make it match the prefix %s-v too",
			p.Blue.Name, p.Spec.Service)
	}
	for _, action := range st.Schedule {
		if capacity.Unreadable(action) {
			p.Warn(
				"cutover cannot read the recurrence %q of the scheduled action %s: it is copied, but only its next run is followed during the release",
				action.Recurrence,
				action.Name,
			)
		}
	}
	if stalling := sets.Without(st.LateSuspensions, []string{"Terminate"}); len(stalling) > 0 {
		p.Warn(
			"%s has %s suspended. Green gets that once it is live, and no new instance will serve until it is resumed",
			p.Blue.Name, strings.Join(stalling, " and "))
	}
	if slices.Contains(p.Blue.Suspended, "Launch") && !slices.Contains(st.LateSuspensions, "Launch") {
		p.Note("AWS has suspended Launch in %s after many failures. That is not copied.",
			cmp.Or(st.SourceGroup, p.Blue.Name))
	}
	return err
}

// checkGroupIsFree refuses a group whose version or traffic a release could not move.
func (p *planner) checkGroupIsFree() {
	blue := p.Blue
	if blue.Operator != "" {
		p.Refuse("group %s is operated by %s, which allows nobody else to change it: release through that service",
			blue.Name, blue.Operator)
	}
	if len(blue.OtherBalancers) > 0 {
		p.Refuse(
			"group %s is attached to %s, and cutover moves only Elastic Load Balancing: detach it, or release another way",
			blue.Name,
			describe.List(blue.OtherBalancers),
		)
	}
	if blue.Mix.OverridesImage {
		p.Refuse(
			"an override in the mixed instances policy of %s has its own launch template or AMI, which a release would not replace: remove it from the override",
			blue.Name,
		)
	}
}

func (p *planner) checkCopyable() {
	st := &p.State
	for _, f := range p.config.Parts {
		if f.Obstacle != "" {
			p.Refuse("the %s of %s cannot be copied: %s. Take the group out of that service first",
				describe.Part(f), st.SourceGroup, f.Obstacle)
		}
	}
}
