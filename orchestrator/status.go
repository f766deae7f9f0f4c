package orchestrator

import (
	"cmp"
	"context"
	"slices"
)

// Status is a service as its record and AWS show it now.
type Status struct {
	Service string
	// Release is the one under way, or else the latest; nil if there is none.
	Release *Release
	// Holder names the process whose lease is in force, if there is one.
	Holder string
	Groups []GroupState
	// FailedInstances are those that KeepFailed has kept, and that still exist.
	FailedInstances []FailedInstance
	// Lock is nil unless one is in force.
	Lock *Lock
}

// Status describes a service. It changes nothing.
func (e *Engine) Status(ctx context.Context, service string) (*Status, error) {
	h := e.holder(service, token())
	record, err := h.loadChecked(ctx)
	if err != nil {
		return nil, err
	}
	snapshot, err := read(ctx, h, func() (*Snapshot, error) { return h.Playbook.Inspect(ctx, record) })
	if err != nil {
		return nil, err
	}
	if record.Release == nil && record.LockLog == nil && len(snapshot.Groups) == 0 {
		return nil, noReleases(service)
	}
	status := &Status{Service: service, Release: record.Release, Groups: snapshot.Groups}
	status.FailedInstances = h.stillKept(ctx, record)
	status.Lock = record.LockAt(h.Clock.Now())
	if record.Release.moving() && h.lockedOut(record) {
		status.Holder = record.Lease.Process
	}
	return status, nil
}

// History returns a service's releases, newest first.
func (e *Engine) History(ctx context.Context, service string) ([]*Release, error) {
	h := e.holder(service, token())
	record, err := h.loadChecked(ctx)
	if err != nil {
		return nil, err
	}
	return h.history(ctx, record)
}

func (h *holder) history(ctx context.Context, record *Record) ([]*Release, error) {
	past, err := read(ctx, h, func() ([]*Release, error) { return h.Store.Archived(ctx, h.service) })
	if err != nil || record.Release == nil {
		return past, err
	}
	// A release is archived just before the next one replaces it, so it can be in both.
	past = slices.DeleteFunc(past, func(r *Release) bool { return r.ID == record.Release.ID })
	// A clean-up shares its number with the release before it.
	slices.SortStableFunc(past, func(a, b *Release) int {
		return cmp.Or(b.Number-a.Number, b.Started.Compare(a.Started))
	})
	history := slices.Insert(past, 0, record.Release)
	if historian := h.historian(); historian != nil {
		historian.FillVersions(history)
	}
	return history, nil
}

// Services returns the name of every service that has a record or a group.
func (e *Engine) Services(ctx context.Context) ([]string, error) {
	h := e.holder("", token())
	recorded, err := read(ctx, h, func() ([]string, error) { return h.Store.Services(ctx) })
	if err != nil {
		return nil, err
	}
	found, err := read(ctx, h, func() ([]string, error) { return h.Playbook.Services(ctx) })
	if err != nil {
		return nil, err
	}
	names := slices.DeleteFunc(append(recorded, found...), func(name string) bool { return checkService(name) != nil })
	slices.Sort(names)
	return slices.Compact(names), nil
}
