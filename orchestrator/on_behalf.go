package orchestrator

import (
	"slices"
	"time"

	"github.com/cutover/cutover/metric"
)

// This file is for a program that stores releases which are yet to begin, as a fleet's run does.

// WithCommandIDs is the spec with the ids of its checks and hooks, which may be stored in their place.
func (s Spec) WithCommandIDs() Spec {
	prepared, _ := s.prepared() // whoever plans it is told of its faults
	s.CheckIDs, s.HookIDs = prepared.CheckIDs, prepared.HookIDs
	return s
}

// HasCommands reports whether the spec has the id of a check or a hook.
func (s Spec) HasCommands() bool { return len(s.CheckIDs)+len(s.HookIDs) > 0 }

// WithCommandsOf gives a stored spec those of another's checks and hooks that it has the ids
// of, and has the other's metrics vouch for its own. With an error, it has all that were found.
func (s Spec) WithCommandsOf(given Spec) (Spec, error) {
	h := &holder{service: s.Service}
	h.Metrics = metric.OnlyGiven(given.Metrics)
	s.Metrics = metric.Vouch(s.Metrics, h.Metrics)
	s.Checks, s.Hooks = withIDs(given.Checks, s.CheckIDs, checkID), withIDs(given.Hooks, s.HookIDs, hookID)
	const lacks = "%s has a %s that this command was not given, and that is never stored: " +
		"give each --%[2]s again, word for word"
	switch {
	case len(s.Hooks) < len(s.HookIDs):
		s.Hooks = nil // some of them would take the place of all
		return s, Refuse(lacks, s.Service, "hook")
	case len(s.Checks) < len(s.CheckIDs):
		return s, Refuse(lacks, s.Service, "check")
	}
	if i := slices.IndexFunc(s.Metrics, h.mayNotRead); i >= 0 {
		return s, Refuse("the metric %s of %s needs this machine's credentials, which go to no address that only "+
			"a record or a plan names: run this beside the cutover.yaml that defines it", s.Metrics[i].Name, s.Service)
	}
	return s, nil
}

// withIDs returns the commands that have these ids, in the order of the ids.
func withIDs(commands, ids []string, idOf func(string) string) (found []string) {
	for _, id := range ids {
		if i := slices.IndexFunc(commands, func(command string) bool { return idOf(command) == id }); i >= 0 {
			found = append(found, commands[i])
		}
	}
	return found
}

// AskToPromote sets Request, if the record's release is paused and has had no
// answer. It reports whether the record needs saving.
func (r *Record) AskToPromote(now time.Time, reason string, by *Actor) bool {
	release := r.Release
	if release == nil || release.Pause == nil || release.Pause.Promoted {
		return false
	}
	// An abort outranks it, and so does the deadline.
	answered := r.Request.is(actionAbort) || r.Request.is(actionPromote) && r.Request.Step == release.Step
	if answered || now.After(release.Pause.Until) {
		return false
	}
	r.Request = &Request{Action: actionPromote, Reason: reason, Step: release.Step, Actor: by}
	return true
}

// CheckStillTrue refuses as Apply would, given a Proposal for the same Spec that has just been made.
func (p *Proposal) CheckStillTrue(fresh *Proposal) error {
	return p.checkStillTrue(fresh.Basis, fresh.Plan)
}
