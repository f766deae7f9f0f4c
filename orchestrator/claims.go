package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cutover/cutover/internal/retry"
)

// A group that was handed over carries no tag of its service, so only the
// other services' records can tell that one of them depends on it.

// Claims maps the name of each group that a service depends on to that service.
type Claims map[string]string

// ReadClaims loads every service's record.
func ReadClaims(ctx context.Context, store Store) (Claims, error) {
	services, err := store.Services(ctx)
	if err != nil {
		return nil, err
	}
	claims := Claims{}
	for _, service := range services {
		record, err := store.Load(ctx, service)
		if err != nil {
			return nil, err
		}
		for _, group := range record.groupsInUse() {
			claims[group] = service
		}
	}
	return claims, nil
}

// groupsInUse leaves out the group of a take-over that was rolled back, whose name may have been a mistake.
func (r *Record) groupsInUse() []string {
	if r.Live == nil {
		return nil
	}
	var groups []string
	for _, kept := range r.Live.Kept {
		groups = append(groups, kept.Group)
	}
	if r.Release.Unfinished() {
		groups = append(groups, r.Live.Group, r.Release.Plan.Blue)
	} else if r.HoldsLive() {
		groups = append(groups, r.Live.Group)
	}
	return groups
}

// HoldsLive reports whether a release has made the live group live. Otherwise
// there is none, or it has only been offered to the service.
func (r *Record) HoldsLive() bool {
	live := r.Live
	if live == nil {
		return false
	}
	recalledByLatest := r.Release != nil && r.Release.committed() && r.Release.Plan.GreenHandedOver == live.HandedOver
	return live.HandedOver == "" || live.Recalled || recalledByLatest
}

// plan is Playbook.Plan, held to the other services' claims.
func (h *holder) plan(ctx context.Context, record *Record, spec Spec) (*Draft, error) {
	spec, err := h.vouchForMetrics(spec)
	if err != nil {
		return nil, err
	}
	draft, err := h.Playbook.Plan(ctx, record, spec, h.Clock)
	if err := h.underLock(record, draft, err); err != nil {
		return nil, err
	}
	return draft, h.checkClaims(ctx, record, draft)
}

// checkClaims refuses a draft that would take a group from another service.
func (h *holder) checkClaims(ctx context.Context, record *Record, draft *Draft) error {
	live := draft.Live
	offered := live != nil && (live.HandedOver != "" || live.InPlace)
	if !offered || slices.Contains(record.groupsInUse(), live.Group) {
		return nil
	}
	claims, err := h.Claims(ctx)
	if retry.Permanent(err) || errors.Is(err, ErrRefused) {
		warning := fmt.Sprintf("whether another service depends on %s was not checked: %v", live.Group, err)
		draft.Plan.Warnings = append(draft.Plan.Warnings, warning)
		return nil
	}
	if other := claims[live.Group]; other != "" && other != h.service {
		return Refuse(
			"the service %s depends on the group %s, which this would change or delete, so nothing was changed. "+
				"See `cutover status %s`, and check the service's name and --from",
			other,
			live.Group,
			other,
		)
	}
	return err
}
