package orchestrator

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Format is the version of the stored records that use nothing newer. See LatestFormat.
const Format = 1

// Record is all that is stored about a service, apart from its past releases.
type Record struct {
	Format  int    `json:"format"`
	Service string `json:"service"`
	// Revision counts saves. It is 0 for a service that was never saved.
	Revision int64 `json:"revision"`
	Lease    Lease `json:"lease,omitzero"`
	Live     *Live `json:"live,omitempty"`
	// Boots is nil until a good release has been timed.
	Boots *BootLog `json:"boots,omitempty"`
	// Failed is nil unless an instance is kept for KeepFailed.
	Failed *FailedInstances `json:"failed,omitempty"`
	// Release is the one under way, or else the latest.
	Release *Release `json:"release,omitempty"`
	// Request, Lock and LockLog are the only fields that a process without the lease may change.
	Request *Request `json:"request,omitempty"`
	// Lock may have expired: see LockAt.
	Lock    *Lock    `json:"lock,omitempty"`
	LockLog *LockLog `json:"lock_log,omitempty"`
}

// Live names the group that serves.
type Live struct {
	Group string `json:"group"`
	// HandedOver is the ARN of a group that the user gave with From. Such a
	// group carries none of our tags, so the ARN is the proof of ownership.
	HandedOver string `json:"handed_over,omitempty"`
	// Recalled says that a rollback has made that group live again. Until then,
	// only an unfinished release binds it to the service.
	Recalled bool `json:"recalled,omitempty"`
	// InPlace says that the group is its owner's. It is never tagged or deleted.
	InPlace bool `json:"in_place,omitempty"`
	// Capacity is the size that was last asked for explicitly.
	Capacity *Capacity `json:"capacity,omitempty"`
	// Pair holds the ARNs of the target groups that the user gave to alternate, two by two.
	Pair []string `json:"pair,omitempty"`
	// SeveralPairs says that more than one of the group's target groups alternates with another.
	SeveralPairs bool `json:"several_pairs,omitempty"`
	// Kept holds the earlier groups that still exist on purpose, oldest first.
	Kept []Kept `json:"kept,omitempty"`
	// Retained holds the ids of what the steps keep only so that the release
	// that made the group live can be rolled back.
	Retained []string `json:"retained,omitempty"`
}

// InPlace reports whether the service is released in place.
func (r *Record) InPlace() bool { return r.Live != nil && r.Live.InPlace }

// Keeps reports whether the group is one of Kept. A nil Live keeps none.
func (l *Live) Keeps(group string) bool {
	return l != nil && slices.ContainsFunc(l.Kept, func(kept Kept) bool { return kept.Group == group })
}

// Kept is a group that is kept for a rollback, and deleted from Until on.
type Kept struct {
	Group string    `json:"group"`
	Until time.Time `json:"until"`
	// Work is the steps' own state.
	Work json.RawMessage `json:"work"`
}

// Pause is a release's wait for a person.
type Pause struct {
	// Share is green's, in percent.
	Share int       `json:"share"`
	Until time.Time `json:"until"`
	// Checked says that a check must still pass after it.
	Checked  bool `json:"checked,omitempty"`
	Promoted bool `json:"promoted,omitempty"`
	// Unwatched is when a time without a process began, until the step has looked back over it.
	Unwatched time.Time `json:"unwatched,omitzero"`
}

// Request asks the lease holder to act at its next Advance.
type Request struct {
	Action string `json:"action"`
	Reason string `json:"reason"`
	// Step is the pause that a promotion is meant for.
	Step int `json:"step,omitempty"`
	// Revert says that an abort comes from Rollback.
	Revert bool `json:"revert,omitempty"`
	// Actor is who sent it.
	Actor *Actor `json:"actor,omitempty"`
}

// revertedFrom starts the reason of such an abort. Builds from before Revert go by that alone, so it must stay.
const revertedFrom = "rolled back from "

// UnmarshalJSON also reads a request that such a build has stored.
func (r *Request) UnmarshalJSON(data []byte) error {
	type fields Request
	err := json.Unmarshal(data, (*fields)(r))
	r.Revert = r.Revert || strings.HasPrefix(r.Reason, revertedFrom)
	return err
}

const (
	actionAbort   = "abort"
	actionPromote = "promote"
)

// AskToAbort sets Request, if there is a reason and the record's release is a
// deploy that can still be rolled back. It reports whether the record needs saving.
func (r *Record) AskToAbort(reason string) bool {
	release := r.Release
	if reason == "" || r.Request != nil || !release.moving() {
		return false
	}
	if release.Plan.Kind != KindDeploy || release.Undoing || release.committed() {
		return false
	}
	r.Request = &Request{Action: actionAbort, Reason: reason}
	return true
}
