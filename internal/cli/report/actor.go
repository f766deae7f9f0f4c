package report

import (
	"cmp"
	"strings"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/orchestrator"
)

// act is one thing that somebody asked for. Only the Job of its Actor may become a link.
type act struct {
	Done, When string
	cutover.Actor
}

func actOf(done string, at time.Time, actor cutover.Actor) act {
	actor = actor.Tidied()
	actor.Message = strings.ReplaceAll(actor.Message, "\t", "    ")
	return act{Done: done, When: display.Stamp(at), Actor: actor}
}

// actsOf is who began a release or a run, and then its approvals and aborts.
func actsOf(started time.Time, actor *cutover.Actor, decisions []orchestrator.Decision) (acts []act) {
	if actor != nil || len(decisions) > 0 {
		acts = []act{actOf("Started", started, *cmp.Or(actor, &cutover.Actor{}))}
	}
	for _, d := range decisions {
		acts = append(acts, actOf(d.Title(), d.Time, d.Actor))
	}
	return acts
}
