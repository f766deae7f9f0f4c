package orchestrator

import (
	"context"
)

// Destroy drains and deletes every group and template that a service owns,
// those of an unfinished release included. Its history stays, and so does a group that is released in place.
func (e *Engine) Destroy(ctx context.Context, service string) (*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadUnheld(ctx)
	if err != nil {
		return nil, err
	}
	spec := NewSpec(service)
	if last := record.Release; last != nil {
		spec.Lease, spec.Settle = last.Spec.Lease, last.Spec.Settle
	}
	question := "Destroy " + service + "? It will stop serving."
	if record.InPlace() {
		question = "Forget " + service + "? Its group " + record.Live.Group + " stays."
	}
	return h.planAndRun(ctx, record, &spec, question, func() (*Draft, error) {
		draft, err := h.Playbook.PlanDestroy(ctx, record, h.Clock)
		if err := h.underLock(record, draft, err); err != nil {
			return nil, err
		}
		if record.Failed != nil {
			draft.Plan.Notes = append(draft.Plan.Notes, "This also terminates "+record.Failed.label()+".")
		}
		return draft, h.checkClaims(ctx, record, draft)
	})
}
