package scenario

import (
	"errors"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the promises for the instance of --keep-failed, and the lines about it.

const failedTag = "cutover:failed"

// failedRecord is what the service's stored record says of its failed instances.
type failedRecord struct {
	Format int
	Failed struct{ Instances []recordedInstance }
}

type recordedInstance struct {
	ID    string
	Until time.Time
}

// until is zero for an instance that the record lacks, or that an older build could drop from it.
func (r failedRecord) until(instance *sim.Instance) time.Time {
	i := slices.IndexFunc(r.Failed.Instances, func(other recordedInstance) bool { return other.ID == instance.ID })
	if i < 0 || r.Format < 2 {
		return time.Time{}
	}
	return r.Failed.Instances[i].Until
}

// loose lists the instances that cutover has detached for the service, and that are still its to end.
func (c *checker) loose() []*sim.Instance {
	return slices.DeleteFunc(slices.Clone(c.detached), func(i *sim.Instance) bool {
		outside := !i.InGroup() || i.Lifecycle == "Detaching"
		return i.Ended || !outside || i.Tags[failedTag] != c.service
	})
}

func (c *checker) checkDetaching(h sim.Happening) {
	instance := h.Instance
	c.detached = append(c.detached, instance)
	hooked := slices.ContainsFunc(h.Group.Hooks, func(hook sim.Hook) bool {
		return !hook.OnLaunch && hook.Name != "cutover-terminate"
	})
	switch {
	case instance.Tags[failedTag] != c.service || c.failedRecord.until(instance).IsZero() && !c.isLate(h.Caller):
		c.broken(6, "%s was detached before it was tagged and recorded", instance.ID)
	case len(h.Group.TargetGroups())+len(c.detachedFrom[h.Group]) == 0:
		c.broken(3, "the worker %s was detached, and goes on working", instance.ID)
	case hooked && (instance.Served || instance.WasHealthy):
		c.broken(2, "%s served, and was detached past its termination hook", instance.ID)
	case len(c.loose()) >= orchestrator.MostFailedInstances:
		c.broken(3, "%s is one failed instance too many", instance.ID)
	}
	if r := c.rolling(h.Group); r != nil && r.green[instance] {
		c.checkLeaving(h)
	} else if h.Group != c.green || len(h.Group.TargetGroups()) > 0 {
		c.broken(1, "%s was detached from %s, which had not been given up", instance.ID, h.Group.Name)
	}
}

func (c *checker) checkTerminationInEC2(instance *sim.Instance) {
	switch {
	case !slices.Contains(c.loose(), instance) || instance.InGroup():
		c.broken(4, "cutover terminated %s, which is not its own, or is in a group", instance.ID)
	case c.world.Now().Before(c.failedRecord.until(instance)) && !c.destroying:
		c.broken(3, "%s was terminated before its time", instance.ID)
	case c.world.InUse(instance):
		c.broken(2, "%s ended before it had drained", instance.ID)
	}
}

// followFailed takes in a record that was just stored, which must know of every instance that no group will end.
func (c *checker) followFailed(record failedRecord, rolledBack bool) {
	c.failedRecord = record
	for _, instance := range c.loose() {
		if record.until(instance).IsZero() && !c.lostRecord {
			c.broken(3, "%s was left behind: it is in no group, and not in the record", instance.ID)
		}
		if rolledBack && c.world.InUse(instance) {
			c.broken(3, "rolled back, and %s still takes requests", instance.ID)
		}
	}
}

// checkNoneKeptPast is for the end of a command that must terminate what was due by then, or all.
func (c *checker) checkNoneKeptPast(due time.Time, all bool) {
	for _, instance := range c.loose() {
		overdue := !c.failedRecord.until(instance).After(due) && !instance.TerminationProtected
		if (all || overdue) && !c.lostRecord {
			c.broken(3, "%s was left behind, past its time", instance.ID)
		}
	}
}

// keptInstances lists those that are alive and in no group, oldest first.
func (s *stage) keptInstances() []*sim.Instance {
	return slices.DeleteFunc(slices.Clone(s.world.Detached), func(i *sim.Instance) bool { return i.Ended })
}

// changeKept is what a person does to the oldest of them.
type changeKept struct {
	Deed  string `arg:"" enum:"terminate,protect,unprotect,untag,attach"`
	Group string `arg:"" optional:""`
}

func (v *changeKept) act(s *stage) error {
	kept := s.keptInstances()
	if len(kept) == 0 {
		return nil // a crash may have cost it, and `expect kept` tells otherwise
	}
	switch instance := kept[0]; v.Deed {
	case "terminate":
		s.world.EndDetached(instance)
	case "untag":
		delete(instance.Tags, failedTag)
	case "attach":
		return onGroup{v.Group}.do(s, func(g *sim.Group) { s.world.AttachInstance(g, instance) })
	default:
		instance.TerminationProtected = v.Deed == "protect"
	}
	return nil
}

type expectKept struct {
	expecting
	Count  int `arg:""`
	Broken bool
}

func (v *expectKept) act(s *stage) error {
	kept := s.keptInstances()
	if slices.ContainsFunc(kept, s.world.Registered) {
		return errors.New("one is in a target group")
	}
	if v.Broken && slices.ContainsFunc(kept, func(i *sim.Instance) bool { return !i.Broken }) {
		return errors.New("one has nothing wrong with it")
	}
	return compare(len(kept), v.Count)
}
