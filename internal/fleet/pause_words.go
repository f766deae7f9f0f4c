package fleet

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// This file has what is said of a run that waits for promote.

// names has each service once.
func (r *Run) names() (names []string) {
	for _, m := range r.Members {
		names = append(names, m.Name())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// command is a command line that finds this run.
func (r *Run) command(verb string) string {
	words := []string{"cutover", verb}
	if r.All {
		return strings.Join(append(words, "--all"), " ")
	}
	for _, name := range r.names() {
		words = append(words, shell.Quote(name))
	}
	return strings.Join(words, " ")
}

// PauseEvent describes what waits for promote now, with a command that approves that and nothing later.
func (r *Run) PauseEvent() orchestrator.Event {
	event := orchestrator.Event{
		Type: orchestrator.EventPaused, Pause: r.PauseID(),
		Advice: []orchestrator.Advice{
			{To: "go on", Command: r.command("promote") + " --pause " + r.PauseID()},
			{To: "stop the run", Command: r.command("abort")},
		},
	}
	if r.Paused() {
		event.Release, event.Until = r.Pause.Release, r.Pause.Until
		event.Message = fmt.Sprintf("The run is paused before %s, and stops at %s unless it is promoted.\n%s",
			r.Pause.Before, stamp(event.Until), r.Progress())
		return event
	}
	paused := r.pausedMembers()
	var where []string
	for _, m := range paused {
		where = append(where, fmt.Sprintf("release %d of %s", m.Hold.Release, m.Label()))
		if event.Until.IsZero() || m.Hold.Until.Before(event.Until) {
			event.Until = m.Hold.Until
		}
	}
	if len(r.names()) == 1 && len(paused) == 1 {
		event.Release, event.Share = paused[0].Hold.Release, new(paused[0].Hold.Share)
	}
	event.Message = fmt.Sprintf("The run is paused at %s.\nFrom %s on, what is not promoted is rolled back.\n%s",
		Some(where), stamp(event.Until), r.Progress())
	return event
}

// Progress says what is released and what is not.
func (r *Run) Progress() string {
	var released, others []string
	for _, m := range r.Members {
		switch {
		case m.State.Good():
			released = append(released, m.Label())
		case m.State.Failed():
			others = append(others, m.Label()+" ("+m.State.Words()+")")
		default:
			others = append(others, m.Label())
		}
	}
	if len(released) == 0 {
		released = []string{"nothing"}
	}
	return fmt.Sprintf("Released: %s. Not released: %s.", Some(released), Some(others))
}

// stoppedAtPause is a line for the ending of a run that never got its approval, or "".
func (r *Run) stoppedAtPause() string {
	if !r.Pause.unanswered() || r.Abort == "" {
		return ""
	}
	return fmt.Sprintf(".\nIt stopped before %s: %s.\n%s", r.Pause.Before, r.Abort, r.Progress())
}

// droppedPauseEvent warns that a new run is about to take the place of this one.
func (r *Run) droppedPauseEvent() orchestrator.Event {
	const format = "this run replaces one that is paused before %s, whose pause %s can then no longer be approved"
	return orchestrator.Event{Type: orchestrator.EventNotice, Message: fmt.Sprintf(format, r.Pause.Before, r.Pause.ID)}
}

func (r *Run) approvedEvent() orchestrator.Event {
	return orchestrator.Event{
		Type: orchestrator.EventApproved, Pause: r.Pause.ID, Decision: r.Pause.Approval,
		Message: "the run was approved, and goes on with " + r.Pause.Before,
	}
}

// returnedEvent is the last of a command that leaves the run at a pause.
func (r *Run) returnedEvent(watcher orchestrator.Watcher) orchestrator.Event {
	event := r.PauseEvent()
	event.Type, event.Watcher = orchestrator.EventReturned, watcher
	event.Message += "\n" + r.meanwhile(watcher)
	if slices.ContainsFunc(r.Members, func(m *Member) bool { return !m.State.Over() && m.Spec.HasCommands() }) {
		event.Message += "\nChecks and hooks are never stored: give promote the same --check, --hook and cutover.yaml."
	}
	return event
}

func (r *Run) meanwhile(watcher orchestrator.Watcher) string {
	const unwatched = "no failed health check, alarm or timeout acts until the next command"
	switch {
	case watcher == orchestrator.WatcherProcess:
		return "Another process watches it meanwhile."
	case watcher == orchestrator.WatcherLambda && r.Execution != "":
		return "The Lambda watches it meanwhile."
	case watcher == orchestrator.WatcherLambda:
		return "The Lambda watches the paused releases meanwhile, from its next sweep on. Only promote takes the run further."
	case watcher == orchestrator.WatcherUnknown:
		return "It could not be read whether the Lambda is installed. Without it, " + unwatched + "."
	case r.Paused():
		return "Nothing watches the run meanwhile, and no release is under way."
	default:
		return "Nothing watches the paused releases meanwhile: " + unwatched + "."
	}
}

func stamp(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }
