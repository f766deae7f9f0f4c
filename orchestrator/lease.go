package orchestrator

import (
	"context"
	"time"
)

// Lease says which process may change the service. Every save by the holder
// renews it.
type Lease struct {
	Owner string `json:"owner"`
	// Process tells people who the owner is.
	Process string    `json:"process"`
	Expires time.Time `json:"expires"`
	// Quiet says that it was handed back with no write on its way.
	Quiet bool `json:"quiet,omitempty"`
	// Stack says that the owner is the Lambda, and Yielded that it has given way to a command.
	Stack   bool `json:"stack,omitempty"`
	Yielded bool `json:"yielded,omitempty"`
	// Reads is the newest format that the owner reads. It is 0 for a build that reads only Format.
	Reads int `json:"reads,omitempty"`
}

func (h *holder) lockedOut(record *Record) bool {
	until := record.Lease.Expires
	if record.Lease.Yielded && h.inLambda() {
		until = until.Add(yieldFor)
	}
	return record.Lease.Owner != h.owner && h.Clock.Now().Before(until)
}

func (h *holder) renew(record *Record) {
	record.Lease = Lease{
		Owner:   h.owner,
		Process: h.process,
		Expires: h.Clock.Now().Add(record.Release.Spec.Lease),
		Stack:   h.inLambda(),
		Reads:   LatestFormat,
	}
	record.Lock = record.LockAt(h.Clock.Now())
}

func (h *holder) renewalDue(record *Record) bool {
	return -h.since(record.Lease.Expires) <= record.Release.Spec.Lease*2/3
}

// writeBudget ends a fifth of the lease early, for clocks that disagree.
func (h *holder) writeBudget(record *Record) time.Duration {
	return -h.since(record.Lease.Expires) - record.Release.Spec.Lease/5
}

func busy(record *Record) error {
	return judge(ErrBusy, "%s is being run by %s: wait for it, or stop it with `cutover abort %s`",
		record.Release.label(), record.Lease.Process, record.Service)
}

// awaitLease tells a dead holder from a live one by whether the lease is
// renewed. It returns the record as it is once nobody holds it.
func (h *holder) awaitLease(ctx context.Context, record *Record) (*Record, error) {
	first := record.Lease
	if h.lockedOut(record) && !first.Stack {
		h.say(EventWaiting, "%s is held by %s; waiting up to %s to see whether that process is alive",
			record.Release.label(), first.Process, -h.since(first.Expires).Truncate(time.Second)+time.Second)
	}
	for h.lockedOut(record) {
		if record.Lease.Stack {
			return h.takeFromLambda(ctx, record)
		}
		if record.Lease.Owner != first.Owner || record.Lease.Expires.After(first.Expires) {
			return nil, busy(record)
		}
		if h.interrupted() {
			return nil, Refuse(
				"interrupted; nothing was changed, and %s is still unfinished: see `cutover status %s`",
				record.Release.label(), h.service)
		}
		err := h.wait(ctx, min(time.Second, -h.since(first.Expires)))
		if err == nil {
			record, err = h.load(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	return record, nil
}

// handBack lets the next process start at once.
func (h *holder) handBack(ctx context.Context, quiet bool) {
	h.giveUpLease(ctx, func(record *Record) { record.Lease.Expires, record.Lease.Quiet = h.Clock.Now(), quiet })
}

// passOn makes the lease that of PassTo.
func (h *holder) passOn(ctx context.Context) {
	h.giveUpLease(ctx, func(record *Record) {
		h.renew(record)
		record.Lease.Owner, record.Lease.Stack = h.PassTo, true
	})
}

// giveUpLease tries once. If that fails, the lease runs out by itself.
func (h *holder) giveUpLease(ctx context.Context, change func(*Record)) {
	h.stopHook()
	ctx, cancel := h.Clock.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if record, err := h.Store.Load(ctx, h.service); err == nil && record.Lease.Owner == h.owner {
		change(record)
		_ = h.Store.Save(ctx, record)
	}
}
