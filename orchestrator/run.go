package orchestrator

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/cutover/cutover/internal/deploy/timeline"
)

// Run is a step's handle on the release for the length of one Advance.
type Run struct {
	// Release may be changed; it is saved before each Write and at the end.
	Release *Release

	holder *holder
	record *Record
	saved  []byte
	// saveErr outranks whatever the step makes of it.
	saveErr    error
	observedAt time.Time
	// pending holds events that are true only once the record is saved.
	pending []Event
	ended   bool
	// These are for the timeline.
	loadedAt string
	tookOver bool
}

// oldestObservation bounds how long ago a step may have read what it acts on. It
// catches a process that was frozen between looking and acting.
const oldestObservation = 15 * time.Second

var errOldObservation = errors.New("too much time passed between reading AWS and acting on it")

func (h *holder) newRun(record *Record) *Run {
	r := &Run{Release: record.Release, holder: h, record: record, observedAt: h.Clock.Now()}
	r.saved, r.loadedAt = r.encode(), timeline.Step(r.Release.Step, r.Release.Undoing)
	return r
}

// Now is the time on the Engine's clock.
func (r *Run) Now() time.Time { return r.holder.Clock.Now() }

// Clock is the Engine's. A step must not sleep on it.
func (r *Run) Clock() Clock { return r.holder.Clock }

// Write is the only way in which a step may change AWS. It saves the release,
// so that the intent outlives a crash, and then makes the call with a context
// that ends before the lease does. The message reports a call that succeeded.
func (r *Run) Write(ctx context.Context, message string, call func(context.Context) error) error {
	if err := r.save(ctx); err != nil {
		return err
	}
	budget := r.holder.writeBudget(r.record)
	if budget <= 0 || r.observationIsOld() {
		return errOldObservation
	}
	ctx, cancel := r.holder.Clock.WithTimeout(ctx, budget)
	defer cancel()
	began := r.Now()
	if err := call(ctx); err != nil {
		return err
	}
	// A step's own writes do not age its observation, or one with many could never end.
	r.observedAt = r.observedAt.Add(min(r.holder.since(began), time.Second))
	r.holder.emit(Event{Type: EventChange, Step: r.Release.StepName(), Message: message})
	return nil
}

// Show reports what the step saw. Only differences become events.
func (r *Run) Show(snapshot *Snapshot) {
	events := changes(r.holder.lastSnapshot, snapshot)
	for _, event := range events {
		event.Step = r.Release.StepName()
		r.holder.emit(event)
	}
	if len(events) > 0 {
		r.noteSnapshot(snapshot)
	}
	r.holder.lastSnapshot = snapshot
}

// Shown returns what this process last showed, which is empty at first. It is
// for display only: no decision may rest on it.
func (r *Run) Shown() *Snapshot { return r.holder.lastSnapshot }

// Notice tells the user something, once the release has been saved.
func (r *Run) Notice(message string) {
	r.pending = append(r.pending, Event{Type: EventNotice, Message: message})
}

// Due spaces out a read: it is true at this process's first call, and then once in each
// interval. The turns of one execution of the Lambda count as one process. They
// remember nothing, so there the time is kept in the release, which costs a save.
func (r *Run) Due(read string, every time.Duration) bool {
	lastReads := r.holder.lastReads
	if r.holder.inLambda() {
		if r.Release.LastReads == nil {
			r.Release.LastReads = map[string]time.Time{}
		}
		lastReads = r.Release.LastReads
	}
	if r.holder.since(lastReads[read]) < every {
		return false
	}
	lastReads[read] = r.Now()
	return true
}

// Announce is Notice for an event of any type.
func (r *Run) Announce(event Event) {
	event.Step = r.Release.StepName()
	r.pending = append(r.pending, event)
}

// Live is the record's, which the step may change. It is nil until a service's first group is live.
func (r *Run) Live() *Live { return r.record.Live }

// RenewalDue reports whether the lease will be renewed when the step returns.
func (r *Run) RenewalDue() bool { return r.holder.renewalDue(r.record) }

func (r *Run) observationIsOld() bool { return r.holder.since(r.observedAt) > oldestObservation }

func (r *Run) encode() []byte {
	data, _ := json.Marshal(r.record) // plain data; a store would report the same fault
	return data
}

// noteStoreWarnings passes on what a Store has to say of saves that succeeded.
func (r *Run) noteStoreWarnings() {
	if store, warns := r.holder.Store.(interface{ Warnings() []string }); warns {
		for _, warning := range store.Warnings() {
			r.Notice(warning)
		}
	}
}

// save writes the record if it has changed or the lease wants renewing.
func (r *Run) save(ctx context.Context) error {
	if r.saveErr != nil {
		return r.saveErr
	}
	if r.holder.renewalDue(r.record) || !bytes.Equal(r.saved, r.encode()) {
		r.holder.renew(r.record)
		if !r.Release.moving() {
			r.record.Lease.Expires = r.Now()
		}
		r.writeTimeline()
		if r.saveErr = r.holder.Store.Save(ctx, r.record); r.saveErr != nil {
			return r.saveErr
		}
		r.saved, r.holder.seen = r.encode(), unsaved{}
		r.holder.extendHook(r.record)
		r.noteStoreWarnings()
	}
	for _, event := range r.pending {
		r.holder.emit(event)
		if event.Type == EventShare || event.Type == EventPaused || event.Type == EventApproved {
			r.holder.notify(ctx, r.Release, event)
		}
	}
	if r.ended {
		r.holder.notify(ctx, r.Release, finished(r.Release))
	}
	r.pending, r.ended = nil, false
	return nil
}
