package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/retry"
)

// LockOptions adjusts a lock. Its reason is the Message of the Engine's Actor.
type LockOptions struct {
	// Until is when it ends by itself. The zero time is never.
	Until time.Time
	// EvenIfUnknown allows a service that has neither a record nor a group, which is otherwise taken for a mistyped one.
	EvenIfUnknown bool
}

// latestYear is the last that a record can hold.
const latestYear = 9999

// LockStack is a Stack that may be too old to read the record of a locked service.
type LockStack interface {
	// ReadsLocks returns ErrRefused if it is.
	ReadsLocks(ctx context.Context) error
}

// Lock has every process refuse to begin a deploy or a destroy of the service, with a
// *LockedError. A release that is under way goes on, and a rollback or a clean-up can
// always begin. It needs no lease, and replaces an earlier lock.
func (e *Engine) Lock(ctx context.Context, service string, options LockOptions) (*Lock, error) {
	h := e.holder(service, token())
	record, err := h.loadLockable(ctx, options)
	if err != nil {
		return nil, err
	}
	if err := h.confirm(ctx, "Lock "+service+" "+untilWords(options.Until)+"?"); err != nil {
		return nil, err
	}
	decision := h.decide(ctx, ActionLocked)
	decision.Until = options.Until.UTC()
	lock := &Lock{Since: decision.Time, Until: decision.Until, Actor: decision.Actor}
	if earlier := record.LockAt(h.Clock.Now()); earlier != nil {
		h.say(EventNotice, "%s was already %s. This lock takes its place", service, earlier)
	}
	if record, err = h.saveLock(ctx, lock, decision); err != nil {
		return nil, err
	}
	if release := record.Release; release.Unfinished() && release.Plan.Kind == KindDeploy && release.abortable() {
		h.say(EventNotice, "%s began before the lock, and goes on: to stop it, use `cutover abort %s`",
			release.label(), service)
	}
	if stack, can := h.Stack.(LockStack); can {
		if err := stack.ReadsLocks(ctx); errors.Is(err, ErrRefused) {
			h.say(EventNotice, "%v", err)
		}
	}
	h.announceLock(ctx, record, EventLocked, decision, service+" is locked "+untilWords(lock.Until))
	return lock, nil
}

// Unlock lifts a service's lock, and returns it. With none in force, it returns nil.
func (e *Engine) Unlock(ctx context.Context, service string) (*Lock, error) {
	h := e.holder(service, token())
	record, err := h.loadKnown(ctx)
	if err != nil {
		return nil, err
	}
	lock := record.LockAt(h.Clock.Now())
	if lock == nil {
		return nil, unless(ErrConflict, h.dropExpiredLock(ctx, record))
	}
	question := slices.Concat([]string{service + " is " + lock.String() + "."}, lock.Actor.Quoted())
	if err := h.confirm(ctx, strings.Join(append(question, "Unlock it?"), "\n")); err != nil {
		return nil, err
	}
	decision := h.decide(ctx, ActionUnlocked)
	if record, err = h.saveLock(ctx, nil, decision); err != nil {
		return nil, err
	}
	h.announceLock(ctx, record, EventUnlocked, decision, service+" is unlocked")
	return lock, nil
}

// Locks returns a service's locks and unlocks, newest first.
func (e *Engine) Locks(ctx context.Context, service string) ([]Decision, error) {
	h := e.holder(service, token())
	record, err := h.loadChecked(ctx)
	if err != nil {
		return nil, err
	}
	releases, err := h.history(ctx, record)
	var locks []Decision
	for _, release := range slices.Backward(releases) {
		locks = append(locks, release.Locks...)
	}
	locks = append(locks, record.LockLog.decisions()...)
	slices.Reverse(locks)
	return locks, err
}

// loadKnown refuses a service that has neither a record nor a group.
func (h *holder) loadKnown(ctx context.Context) (*Record, error) {
	record, err := h.loadChecked(ctx)
	if err != nil || record.Revision > 0 {
		return record, err
	}
	snapshot, err := read(ctx, h, func() (*Snapshot, error) { return h.Playbook.Inspect(ctx, record) })
	if err == nil && len(snapshot.Groups) == 0 {
		err = noReleases(h.service)
	}
	return record, err
}

func (h *holder) loadLockable(ctx context.Context, options LockOptions) (*Record, error) {
	if until := options.Until; !until.IsZero() && !until.After(h.Clock.Now()) {
		return nil, Refuse("--until is %s, which has passed: give a later time", stamp(until))
	}
	if options.Until.UTC().Year() > latestYear {
		return nil, Refuse("--until is after the year %d: leave it out for a lock without an end", latestYear)
	}
	load := h.loadKnown
	if options.EvenIfUnknown {
		load = h.loadChecked
	}
	record, err := load(ctx)
	if err != nil {
		return nil, err
	}
	return record, h.checkHolderReadsLocks(record)
}

// checkHolderReadsLocks keeps a lock from stranding a release, whose holder could no longer read the record.
func (h *holder) checkHolderReadsLocks(record *Record) error {
	if !record.Release.moving() || !h.lockedOut(record) || record.Lease.Reads >= LatestFormat {
		return nil
	}
	return judge(ErrBusy, "%s is being run by %s, an older cutover, which would leave it half done if %s were locked: "+
		"wait for it with `cutover status %[3]s --follow`, and lock it then",
		record.Release.label(), record.Lease.Process, h.service)
}

func (h *holder) decide(ctx context.Context, action Action) Decision {
	decision := Decision{Action: action}
	if actor := h.actor(ctx); actor != nil {
		decision.Actor = *actor
	}
	decision.Time = h.Clock.Now().UTC()
	return decision
}

// saveLock leaves the lease as it is. A holder's next save meets a conflict, and reads the record again.
func (h *holder) saveLock(ctx context.Context, lock *Lock, decision Decision) (record *Record, err error) {
	err = h.retry(ctx, timeoutDuringRelease, func() error {
		if record, err = h.Store.Load(ctx, h.service); err != nil {
			return err
		}
		if slices.Contains(record.LockLog.decisions(), decision) && (record.Lock == nil) == (lock == nil) {
			return nil // an earlier try has landed
		}
		if err := h.checkHolderReadsLocks(record); err != nil && lock != nil {
			return err
		}
		record.Lock, record.LockLog = lock, &LockLog{WithDecision(record.LockLog.decisions(), decision)}
		record.Format = record.FormatNeeded()
		return h.Store.Save(ctx, record)
	})
	switch {
	case retry.Permanent(err):
		return nil, Refuse("%w", err)
	case err != nil && !isVerdict(err):
		return nil, fmt.Errorf("%s may not be %s (%w): run this again", h.service, decision.Action, err)
	}
	return record, err
}

// announceLock also tells the topics of the latest release.
func (h *holder) announceLock(ctx context.Context, record *Record, kind EventType, decision Decision, message string) {
	event := Event{Type: kind, Message: message, Decision: &decision}
	h.emit(event)
	about := &Release{Spec: NewSpec(h.service)}
	if record.Release != nil {
		about.Spec = record.Release.Spec
	}
	h.notify(ctx, about, event)
	h.flush()
}
