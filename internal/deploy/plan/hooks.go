package plan

import "github.com/cutover/cutover/orchestrator"

// HasHooks reports whether the release has a hook at that stage.
func (o *Outline) HasHooks(stage orchestrator.HookStage) bool { return len(o.Spec.HooksAt(stage)) > 0 }

// NoteHooks says where the hooks cannot do what a reader would expect of them.
func (o *Outline) NoteHooks() {
	const lead = "The new instances take "
	var note string
	switch {
	case o.Repoints && len(o.Spec.HookIDs) > 0:
		note = "The instances run this version already, so no hook is run."
	case !o.HasHooks(orchestrator.HookHealthy), o.Weighted(), o.Trial != nil:
		return
	case len(o.Green.TargetGroups) == 0:
		note = lead + "work as soon as they start, before the healthy hook has passed."
	case o.Blue == nil:
		note = lead + "requests before the healthy hook has passed, since there is no old version to take them."
	default:
		note = lead + "requests before the healthy hook has passed. " +
			"Behind an Application Load Balancer, --shift 10,100 keeps requests from them until then."
	}
	o.Draft.Plan.Notes = append(o.Draft.Plan.Notes, note)
}
