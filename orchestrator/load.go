package orchestrator

import "context"

func (h *holder) load(ctx context.Context) (*Record, error) {
	if err := h.Actor.Check(); err != nil { // every command begins here
		return nil, err
	}
	return read(ctx, h, func() (*Record, error) { return h.Store.Load(ctx, h.service) })
}

func (h *holder) loadChecked(ctx context.Context) (*Record, error) {
	if err := checkService(h.service); err != nil {
		return nil, err
	}
	return h.load(ctx)
}

func (h *holder) loadUnheld(ctx context.Context) (*Record, error) {
	record, err := h.loadChecked(ctx)
	if err != nil {
		return nil, err
	}
	return h.unheld(ctx, record)
}

func (h *holder) unheld(ctx context.Context, record *Record) (*Record, error) {
	if !record.Release.moving() {
		return record, nil
	}
	return h.awaitLease(ctx, record)
}

func (h *holder) loadReleased(ctx context.Context) (*Record, error) {
	record, err := h.loadChecked(ctx)
	if err == nil && record.Release == nil {
		return nil, noReleases(h.service)
	}
	return record, err
}

// IsServiceName reports whether a service can have the name.
func IsServiceName(name string) bool { return checkService(name) == nil }
