package plan

import (
	"fmt"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/orchestrator"
)

// describeInPlace says what a successful release in place changes, and what a reader would not expect.
func (p *planner) describeInPlace() {
	st, own, group := &p.State, p.State.InPlace, p.Blue.Name
	change := func(action, resource, detail string) {
		p.Plan.Changes = append(p.Plan.Changes, orchestrator.Change{Action: action, Resource: resource, Detail: detail})
	}
	fate := fmt.Sprintf("it stays, and its old instances are replaced: %d of %d", p.blueUnits(), p.Blue.Desired)
	if p.replacesNothing() {
		fate = "its instances already run the same AMI and settings, so none is replaced"
	}
	change("change", "group "+group, fate)
	if st.Copy != nil {
		change("create", "a launch template for "+group, p.describeSource()+" with "+st.Copy.Describe())
	}
	if st.Retain != nil && st.Retain.Copy != nil {
		change("create", "a launch template for a rollback",
			"a copy of "+describe.Template(p.Running, p.Source)+", kept until the next release")
	}
	if st.Trial != nil {
		change("create", "group "+st.Trial.Green.Name,
			"for the first traffic weights only; it is deleted again, and the rules are put back")
	}
	if len(st.OldTemplates) > 0 {
		change("delete",
			fmt.Sprintf("the earlier launch templates of %s: %d", p.Spec.Service, len(st.OldTemplates)),
			"made by cutover")
	}
	switch surge := st.Surge(p.Spec); {
	case surge == 0 && st.RequiredCapacity <= own.LeastSurge:
		p.Warn(
			"--surge 0 ends the old instance before it starts the new one: the service will be down until that is healthy, and again in a rollback",
		)
	case surge == 0:
		p.Warn(
			"--surge 0 ends each old instance before it starts a new one: a part of the service will be down meanwhile",
		)
	case p.Plan.Batches > 1:
		p.Note(
			"At most %d more than the %d needed exist at a time. Old instances are ended batch by batch, so a rollback launches the old version again.",
			surge,
			st.RequiredCapacity,
		)
	}
	switch {
	case p.replacesNothing():
	case len(st.Green.TargetGroups) == 0:
		p.Note(
			"No target group is attached, so health is only what status checks and launch hooks report. Termination hooks get all the time that they take.",
		)
	default:
		p.Note("New instances take requests beside the old ones as soon as they are healthy, before any gate.")
	}
	if p.Spec.Force && p.Plan.Kind == orchestrator.KindDeploy {
		p.Note(
			"If the instances fetch their code as they boot, a rollback that has to launch one would fetch the new code again.",
		)
	}
	if st.HasZonalTargets() && p.Plan.Batches > 1 && st.Surge(p.Spec) > 0 {
		p.Warn(
			"cross-zone load balancing is off, and Auto Scaling chooses the zones. So that none loses its last instance, one more for each zone may be launched beyond the surge",
		)
	}
	p.noteDrift()
	if own.Pool != nil {
		p.Note(
			"The warm pool is deleted first and put back last, so that it never supplies the old version. Scale-outs are slower meanwhile.",
		)
	}
	if p.Keeps() {
		p.Note(
			"The old instances go on costing money in standby until `cutover sweep`, or the next release, ends them.",
		)
	}
	if earlier := p.remembered; earlier != nil && earlier.InPlace && earlier.Group != group {
		p.Note("%s was released in %s until now. That group is left as it is.", p.Spec.Service, earlier.Group)
	}
}

func (p *planner) noteDrift() {
	st, own, group := &p.State, p.State.InPlace, p.Blue.Name
	const owners = "If Terraform or CloudFormation owns it, that is drift, which their next apply would undo"
	switch {
	case p.Spec.OwnersVersion != "": // whoever gives that knows the owner, and says what a failure leaves
	case st.Copy != nil || st.Source != p.launches.Ref && !own.Owners.Floats():
		p.Note("%s will launch %s in place of %s. %s.", group, p.Plan.Version,
			describe.Version(p.launches, p.launches.Image), owners)
	case own.Old.ID != "" && own.OldTemplate() != st.Source && own.Owners.Floats():
		p.Note(
			"%s follows %s. If the release fails, it stays pinned to %s, so that it cannot launch the failed version.",
			group, own.Owners.Version, st.Was.Label)
	case own.Old.ID != "" && own.OldTemplate() != st.Source:
		p.Note("If the release fails, %s is set to launch %s again. %s.", group, st.Was.Label, owners)
	}
	if p.Spec.Capacity != nil && (st.Final.Min != own.Own.Min || st.Final.Max != own.Own.Max) {
		p.Note("--capacity changes the sizes of %s. %s.", group, owners)
	}
}
