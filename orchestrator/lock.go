package orchestrator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file has what a lock refuses. It is a part of the record, so the conditional
// write that begins a release cannot pass a lock that was set since the record was read.

// Lock keeps new releases off a service. See Engine.Lock.
type Lock struct {
	Since time.Time `json:"since"`
	// Until is when it ends by itself, if it does.
	Until time.Time `json:"until,omitzero"`
	Actor Actor     `json:"actor,omitzero"`
}

// LockLog holds the locks and unlocks since the latest release began, oldest first.
type LockLog struct {
	Decisions []Decision `json:"decisions"`
}

func (l *LockLog) decisions() []Decision {
	if l == nil {
		return nil
	}
	return l.Decisions
}

// LockAt returns the lock that is in force at the time, or nil.
func (r *Record) LockAt(now time.Time) *Lock {
	if r.Lock == nil || !r.Lock.Until.IsZero() && !now.Before(r.Lock.Until) {
		return nil
	}
	return r.Lock
}

// String is "locked until..., by... at...".
func (l *Lock) String() string {
	text := "locked " + untilWords(l.Until)
	if l.Actor.ARN != "" {
		return text + ", by " + strings.Join(strings.Fields(l.Actor.ARN), " ") + " at " + stamp(l.Since)
	}
	return text + ", since " + stamp(l.Since)
}

func untilWords(until time.Time) string {
	if until.IsZero() {
		return "until further notice"
	}
	return "until " + stamp(until)
}

func stamp(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// LockedError refuses a release of a locked service. It is an ErrRefused.
type LockedError struct {
	Service string
	Lock    Lock
}

func (e *LockedError) Error() string {
	lines := slices.Concat([]string{e.Service + " is " + e.Lock.String() + "."}, e.Lock.Actor.Quoted())
	advice := fmt.Sprintf("No release can begin, but a rollback can. To lift the lock: `cutover unlock %s`", e.Service)
	return strings.Join(append(lines, advice), "\n")
}

func (e *LockedError) Unwrap() error { return Refuse("%s is locked", e.Service) }

// CheckUnlocked returns a *LockedError if a lock is in force at the time.
func (r *Record) CheckUnlocked(now time.Time) error {
	if lock := r.LockAt(now); lock != nil {
		return &LockedError{Service: r.Service, Lock: *lock}
	}
	return nil
}

// checkLock lets through what only goes back or cleans up, and what changes nothing.
func (h *holder) checkLock(record *Record, plan Plan) error {
	if len(plan.Steps) == 0 || plan.Kind == KindRollback || plan.Kind == KindRetire {
		return nil
	}
	return record.CheckUnlocked(h.Clock.Now())
}

// underLock holds the outcome of planning to the lock, which is named before any other refusal.
func (h *holder) underLock(record *Record, draft *Draft, err error) error {
	locked := record.CheckUnlocked(h.Clock.Now())
	switch {
	case locked == nil, h.PlanWhileLocked:
		return err
	case errors.Is(err, ErrRefused):
		return locked
	case err != nil:
		return err
	default:
		return h.checkLock(record, draft.Plan)
	}
}

// checkLockBeside refuses a locked service any release but the unfinished one itself.
func (h *holder) checkLockBeside(ctx context.Context, record *Record, spec Spec) error {
	locked := record.CheckUnlocked(h.Clock.Now())
	if locked == nil || h.PlanWhileLocked || !record.Release.Unfinished() || record.Release.onlyDeletes() {
		return nil
	}
	repeat, err := h.compareWith(ctx, record.Release, spec)
	if errors.Is(err, ErrRefused) || err == nil && !repeat.same {
		return locked
	}
	return err
}

// apartFromLocks is the record without what a lock, an unlock or an expiry changes.
func (r *Record) apartFromLocks() []byte {
	rest := *r
	rest.Format, rest.Revision, rest.Lock, rest.LockLog = 0, 0, nil, nil
	data, _ := json.Marshal(rest) // plain data
	return data
}

// catchUpWithLocks takes over what has been stored since the record was read, if that is only about locks.
func (r *Record) catchUpWithLocks(stored *Record, asRead []byte) bool {
	if !bytes.Equal(stored.apartFromLocks(), asRead) {
		return false
	}
	r.Revision, r.Lock, r.LockLog = stored.Revision, stored.Lock, stored.LockLog
	return true
}

// passLockLogOn has a new release take the log with it into the archive, which keeps the record small.
func (r *Record) passLockLogOn() {
	if r.LockLog != nil {
		r.Release.Locks, r.LockLog = r.LockLog.Decisions, nil
	}
}

// dropExpiredLock lets older builds read the record again.
func (h *holder) dropExpiredLock(ctx context.Context, record *Record) error {
	if record.Lock == record.LockAt(h.Clock.Now()) || record.Release.moving() {
		return nil // the next save of a release does it
	}
	record.Lock = nil
	return h.Store.Save(ctx, record)
}
