package scenario

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the checks of what is stored and sent: the lease, and secrets.

// itemStored follows the lease. An owner token belongs to the process that first stored it.
func (c *checker) itemStored(caller, document string) {
	var record struct {
		Service  string
		Revision int
		Lease    lease
		failedRecord
		Release struct {
			ID      string
			Number  int
			State   orchestrator.State
			Undoing bool
			Plan    struct {
				Kind   orchestrator.Kind
				Green  string
				BackTo int `json:"back_to"`
			}
		}
	}
	if json.Unmarshal([]byte(document), &record) != nil || record.Revision == 0 || record.Service == "" {
		return
	}
	c.checkStoresOnlyItsRelease(caller, record.Release.Number)
	c.lease = record.Lease
	if record.Release.ID != c.releaseID {
		if c.releaseID = record.Release.ID; c.wentLive {
			c.before = nil // perhaps with no command there to say so
		}
		if c.rollingBack {
			c.before = nil
			if c.greenExists() && c.live != nil && !c.hasTraffic(c.live) {
				c.live = c.green
				c.kept = slices.DeleteFunc(c.kept, func(g *sim.Group) bool { return g == c.green })
			}
		}
		c.rememberSettings()
		c.beginRoll(record.Release.Plan.Kind, record.Release.Plan.BackTo)
	}
	c.rollingBack = record.Release.Plan.Kind == orchestrator.KindRollback && !record.Release.Undoing &&
		record.Release.State != orchestrator.StateSucceeded && c.roll == nil
	c.wentLive = record.Release.State == orchestrator.StateSucceeded
	if c.wentLive {
		c.noteVersion(record.Release.Number, record.Release.Plan.Green)
	}
	c.rolledBack = record.Release.State == orchestrator.StateRolledBack
	c.followFailed(record.failedRecord, c.rolledBack)
	c.followRecord(record.Release.State, record.Release.Undoing)
	if _, known := c.leaseOwners[c.lease.Owner]; !known {
		c.leaseOwners[c.lease.Owner] = caller
	}
	c.checkNoSecretIn("a record", document)
}

func (c *checker) checkNoSecretIn(what, text string) {
	if strings.Contains(text, sim.UserData) || strings.Contains(text, sim.ConsoleSecret) {
		c.report("a secret was stored in %s", what)
	}
}

func (c *checker) writeSent(ctx context.Context, caller, action string) {
	deadline, limited := sim.Deadline(ctx)
	switch {
	case c.leaseOwners[c.lease.Owner] != caller:
		c.broken(7, "%s sent %s without holding the lease", caller, action)
	case !limited || deadline.After(c.lease.Expires):
		c.broken(7, "%s sent %s with no time limit inside its lease", caller, action)
	}
}
