package orchestrator

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Kind says what a release is for.
type Kind string

// The kinds of release.
const (
	KindDeploy  Kind = "deploy"
	KindDestroy Kind = "destroy"
	// KindRollback goes back to the version before the live one, or to that of Plan.BackTo.
	KindRollback Kind = "rollback"
	// KindRetire deletes kept groups. It shares the number of the release before it.
	KindRetire Kind = "retire"
)

// State says where a release stands.
type State string

// The states of a release.
const (
	StateRunning     State = "running"
	StateRollingBack State = "rolling_back"
	StateSucceeded   State = "succeeded"
	StateRolledBack  State = "rolled_back"
	StateNeedsPerson State = "needs_person"
	// StateAbandoned marks an unfinished release that a later one replaced.
	StateAbandoned State = "abandoned"
)

// Detach says when a command leaves its release to the Lambda.
type Detach string

// The moments at which it can.
const (
	DetachAtOnce       Detach = "at-once"
	DetachAfterTraffic Detach = "after-traffic"
)

// Release is one attempt to go from blue to green, or to remove a service.
type Release struct {
	Number int `json:"number"`
	// ID is unique even when a lost record makes a Number come round again.
	ID string `json:"id"`
	// Follows is, for KindRetire, the id of the latest release of another kind.
	Follows string `json:"follows,omitempty"`
	// Proposal is the id of the saved plan that it applies, if any.
	Proposal string `json:"proposal,omitempty"`
	Spec     Spec   `json:"spec"`
	Plan     Plan   `json:"plan"`
	// Runs is green's whole version. For a release of an older build, only History fills it in, as far as it can.
	Runs *Version `json:"runs,omitempty"`

	State State `json:"state"`
	// Step indexes Plan.Steps: the step being done, or being undone.
	Step int `json:"step"`
	// Undoing stays set when a rollback stops for a person.
	Undoing bool `json:"undoing,omitempty"`
	// Aborted says that the rollback was asked for; green did not fail.
	Aborted bool `json:"aborted,omitempty"`
	// Reverted says that Rollback asked for that.
	Reverted bool `json:"reverted,omitempty"`
	// Pause is set while the current step waits for a person.
	Pause *Pause `json:"pause,omitempty"`
	// Inconclusive says that green was lost before it could be judged.
	Inconclusive bool `json:"inconclusive,omitempty"`
	// Cause is why the release turned back.
	Cause string `json:"cause,omitempty"`
	// Evidence is what was kept of a failed green.
	Evidence *Evidence `json:"evidence,omitempty"`
	// FailedInstance is the one that KeepFailed kept. The Record says whether it still exists.
	FailedInstance *FailedInstance `json:"failed_instance,omitempty"`
	// Report says what the release did that its plan could not foresee.
	Report []string `json:"report,omitempty"`
	// Hooks says what became of each hook that the release has come to.
	Hooks []HookRun `json:"hooks,omitempty"`
	// Trouble is why a person is needed, and Advice what they can do.
	Trouble string   `json:"trouble,omitempty"`
	Advice  []Advice `json:"advice,omitempty"`
	// ForwardFrom is the step at which a stopped rollback can become a
	// release again, when green is still there to be kept.
	ForwardFrom string `json:"forward_from,omitempty"`

	// Actor is who began it, and why. It is nil for a clean-up, and for a release of an older build.
	Actor *Actor `json:"actor,omitempty"`
	// Decisions are its approvals and aborts, oldest first.
	Decisions []Decision `json:"decisions,omitempty"`
	// Locks are the service's locks and unlocks between the release before and this one. See Engine.Locks.
	Locks []Decision `json:"locks,omitempty"`

	StartedBy string    `json:"started_by"`
	Started   time.Time `json:"started"`
	Ended     time.Time `json:"ended,omitzero"`
	// Deadline belongs to the current step and is cleared when that changes.
	Deadline time.Time `json:"deadline,omitzero"`
	// FailingSince starts the retry budget.
	FailingSince time.Time `json:"failing_since,omitzero"`
	// TakenOver is when the lease last changed hands. A write of the earlier
	// holder may land shortly after it.
	TakenOver time.Time `json:"taken_over,omitzero"`
	// Reopened is when a person last told a stopped release to go on.
	Reopened time.Time `json:"reopened,omitzero"`
	// Overslept is how long it stayed paused past its time, because no process was there to roll it back.
	Overslept time.Duration `json:"overslept,omitempty"`
	// HandOver, if set, says when the process that began it leaves it to the Lambda.
	HandOver Detach `json:"hand_over,omitempty"`
	// Detached is when that happened.
	Detached time.Time `json:"detached,omitzero"`
	// Reported is when a sweep last notified the team that it is stuck.
	Reported time.Time `json:"reported,omitzero"`
	// LastReads is what Run.Due remembers between the Lambda's turns.
	LastReads map[string]time.Time `json:"last_reads,omitempty"`

	// Boot is set once green is healthy, if its boot could be timed.
	Boot *Boot `json:"boot,omitempty"`
	// Timeline is its course, for reports. It is bounded in size, and may be missing.
	Timeline json.RawMessage `json:"timeline,omitempty"`
	// Work is the steps' own state. The machine saves it and never reads it.
	Work json.RawMessage `json:"work,omitempty"`
}

// Evidence is bounded in size, and what looks like a secret is taken out of it.
type Evidence struct {
	// Health has a line for each instance, and Activities one for each of Auto
	// Scaling's latest, oldest first.
	Health     []string  `json:"health,omitempty"`
	Activities []string  `json:"activities,omitempty"`
	Consoles   []Console `json:"consoles,omitempty"`
	// Missing says what could not be read.
	Missing     []string `json:"missing,omitempty"`
	LikelyCause string   `json:"likely_cause,omitempty"`
}

// Console is the end of an instance's console output.
type Console struct {
	Instance string `json:"instance"`
	Tail     string `json:"tail"`
}

// Advice is one way for a person to go on.
type Advice struct {
	To      string `json:"to"`
	Command string `json:"command"`
}

// Unfinished reports whether steps remain to be done or undone.
func (r *Release) Unfinished() bool {
	return r != nil && slices.Contains([]State{StateRunning, StateRollingBack, StateNeedsPerson}, r.State)
}

// replaceable reports whether a new release may start without this one being
// finished or undone: it has stopped with green as the group to go on from, or
// it only deletes what the new one would.
func (r *Release) replaceable() bool {
	greenStays := r.committed() || r.ForwardFrom != ""
	stoppedWithGreen := r.State == StateNeedsPerson && r.Plan.Kind != KindDestroy && greenStays
	return r.onlyDeletes() || stoppedWithGreen
}

// mustEndFirst reports whether no other release can begin before this one has ended.
func (r *Release) mustEndFirst() bool { return r.Unfinished() && !r.replaceable() }

// StepName is the name of the current step, or "" when none remains.
func (r *Release) StepName() string {
	if r.Step < 0 || r.Step >= len(r.Plan.Steps) {
		return ""
	}
	return r.Plan.Steps[r.Step].Name
}

func (r *Release) moving() bool {
	return r.Unfinished() && r.State != StateNeedsPerson
}

func (r *Release) committed() bool { return r.Step >= r.Plan.NoReturn }

func (r *Release) abortable() bool {
	pastNoAbort := r.Plan.NoAbort != 0 && r.Step >= r.Plan.NoAbort && !r.Undoing
	return !r.committed() && !pastNoAbort
}

// onlyDeletes reports whether all that is left is to remove what no longer serves.
func (r *Release) onlyDeletes() bool {
	hasGoneBack := r.Plan.Kind == KindRollback && !r.abortable()
	return r.Plan.Kind == KindRetire || hasGoneBack
}

func (r *Release) label() string {
	switch r.Plan.Kind {
	case KindDestroy:
		return "the removal of " + r.Spec.Service
	case KindRetire:
		return "the clean-up of " + r.Spec.Service
	case KindRollback:
		return fmt.Sprintf("the rollback of %s (release %d)", r.Spec.Service, r.Number)
	default:
		return fmt.Sprintf("release %d of %s", r.Number, r.Spec.Service)
	}
}
