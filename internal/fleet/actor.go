package fleet

import (
	"cmp"
	"context"

	"github.com/cutover/cutover/orchestrator"
)

// actor is who runs this command, as the credentials of the run's home say. It may be nil.
func (f *Fleet) actor(ctx context.Context, home *site) *orchestrator.Actor {
	return f.Actor.Identified(ctx, f.Clock, home.account.Caller)
}

// actorFor is who has asked for a member's release, whichever process begins it.
func (r *Run) actorFor(m *Member) orchestrator.Actor {
	actor := *cmp.Or(r.Actor, &orchestrator.Actor{})
	actor.Message = cmp.Or(m.Reason, actor.Message)
	return actor
}

// nobody keeps a member's release from being put down to the process that carries the run on.
func nobody(context.Context) (string, error) { return "", nil }
