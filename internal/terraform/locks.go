package terraform

import (
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// timeToReadLocks is all that an apply, which can do without the table, loses if that does not answer.
const timeToReadLocks = 10 * time.Second

// checkLocks refuses a plan in which Terraform itself would give a locked service's
// group another version, or replace or delete it. A release in place has its own check.
func (r *run) checkLocks(ctx context.Context, v *review) (refusals []string) {
	changed := map[*region]map[string]string{}
	for c, g := range v.groups {
		if g == nil || slices.Contains(v.guarded, c.address) {
			continue
		}
		relaunches := c.stays() && (v.newLaunches(c, g) != "" || len(c.refreshTriggers()) > 0)
		if !relaunches && (!c.deletes() || c.deposed) {
			continue
		}
		if in, err := r.regionOf(ctx, c.address, c.was().ARN); err == nil { // it has been read there
			if changed[in] == nil {
				changed[in] = map[string]string{}
			}
			changed[in][g.Name] = c.address
		}
	}
	for in, addresses := range changed {
		records, err := r.lockedRecords(ctx, in)
		if err != nil {
			v.caution("whether a service is locked in %s was not checked: %v", in.config.Region, err)
		}
		for _, record := range records {
			group := record.Service // which a release in place would be named after
			if record.Live != nil {
				group = record.Live.Group
			}
			if locked := record.CheckUnlocked(r.Clock.Now()); locked != nil && addresses[group] != "" {
				refusals = append(refusals, addresses[group]+": "+locked.Error())
			}
		}
	}
	slices.Sort(refusals)
	return refusals
}

// lockedRecords leaves out what the role may not read, since a plain apply needs no right to the table.
func (r *run) lockedRecords(ctx context.Context, in *region) (locked []*orchestrator.Record, err error) {
	store := r.records(in).Store
	listing, cancel := r.Clock.WithTimeout(ctx, timeToReadLocks)
	defer cancel()
	services, err := store.Services(listing)
	if retry.Permanent(err) {
		return nil, nil
	}
	for _, service := range services {
		record, failure := r.loadRecord(ctx, in, service)
		if failure != nil && !retry.Permanent(failure) {
			return locked, failure
		} else if failure == nil && record.Lock != nil {
			locked = append(locked, record)
		}
	}
	return locked, err
}
