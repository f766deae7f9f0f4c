package fleet

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// verdict is an error of one of the orchestrator's classes.
type verdict struct {
	class   error
	message string
}

func (v verdict) Error() string { return v.message }
func (v verdict) Unwrap() error { return v.class }

// States is every State, in the order in which they are shown.
var States = []State{
	Live,
	UpToDate,
	Running,
	Waiting,
	Skipped,
	Reverted,
	Refused,
	RolledBack,
	Busy,
	Unfinished,
	NeedsPerson,
}

// Words is the state as people read it.
func (s State) Words() string {
	if s == NeedsPerson {
		return "needs a person"
	}
	return strings.ReplaceAll(string(s), "_", " ")
}

// Summary counts the members by state, and names those that failed.
func (r *Run) Summary() string {
	names := map[State][]string{}
	for _, m := range r.Members {
		names[m.State] = append(names[m.State], m.Label())
	}
	var parts []string
	for _, state := range States {
		if n := len(names[state]); state.Failed() && n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s (%s)", n, state.Words(), Some(names[state])))
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, state.Words()))
		}
	}
	return strings.Join(parts, ", ")
}

// Err is the worst ending of any member, as an error of that ending's class.
func (r *Run) Err() error {
	has := func(match func(*Member) bool) bool { return slices.ContainsFunc(r.Members, match) }
	in := func(state State) bool { return has(func(m *Member) bool { return m.State == state }) }
	var class error
	switch {
	case in(NeedsPerson):
		class = orchestrator.ErrNeedsPerson
	case in(Unfinished): // no class: it can be resumed
	case in(Busy):
		class = orchestrator.ErrBusy
	case !has(func(m *Member) bool { return m.State.Over() && !m.State.Good() }):
		return nil
	case in(Live) || in(RolledBack) || in(Reverted):
		class = orchestrator.ErrRolledBack // a refusal would promise that nothing was changed
	default:
		return verdict{orchestrator.ErrRefused, "nothing was changed: " + r.Summary() + r.stoppedAtPause()}
	}
	return verdict{class, r.ending()}
}

func (r *Run) ending() string {
	whole := "the fleet"
	if service := r.OnlyService(); service != "" {
		whole = "the deploy of " + service
	}
	return whole + " ended with " + r.Summary() + r.stoppedAtPause() + r.missedHooks()
}
