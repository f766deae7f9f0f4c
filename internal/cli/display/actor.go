package display

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// This file says who is behind a release or a lock, and why.

// shortCaller is the end of an ARN: a user's name, or a role's with its session's.
func shortCaller(actor *orchestrator.Actor) string {
	if actor == nil {
		return ""
	}
	resource := actor.ARN[strings.LastIndex(actor.ARN, ":")+1:]
	if _, name, has := strings.Cut(resource, "/"); has {
		resource = name
	}
	return strings.Join(strings.Fields(resource), " ")
}

func whoLines(r *orchestrator.Release) (lines []string) {
	if r.Actor != nil {
		lines = r.Actor.Lines("Started")
	}
	for _, d := range r.Decisions {
		lines = append(lines, d.Actor.Lines(d.Title()+" on "+Stamp(d.Time))...)
	}
	return lines
}

func lockLines(lock *orchestrator.Lock) []string {
	lines := lock.Actor.Lines("")
	return slices.Concat([]string{"It is " + lock.String() + "."}, lines[1:])
}

// lockGist fits in a cell of a table.
func lockGist(lock *orchestrator.Lock) string {
	text := "locked"
	if !lock.Until.IsZero() {
		text += " until " + Stamp(lock.Until)
	}
	if quoted := lock.Actor.Quoted(); len(quoted) > 0 {
		text += fmt.Sprintf(": %.60s", strings.TrimPrefix(quoted[0], "  | "))
	}
	return text
}
