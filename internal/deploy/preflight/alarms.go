package preflight

import (
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
)

// This file reads what alarms watch, so that a plan can say which of them lose sight of the service.

// AlarmFacts is what the alarms watch.
type AlarmFacts struct {
	// All has the account's metric alarms, and Gates those of --alarm with all their parts.
	All, Gates []cloud.AlarmDefinition
	// GoneGroups lists the groups that Gates name, and that do not exist.
	GoneGroups []string
}

// readAlarms has only the alarms on blue if the Cloud cannot tell more.
func (c *Candidate) readAlarms(ctx context.Context) (err error) {
	f := &c.Facts.Alarms
	if c.Cloud.AlarmDefinitions != nil {
		f.All, err = c.Cloud.AlarmDefinitions.All(ctx)
		return err
	}
	names, err := c.Cloud.Alarms.Watching(ctx, c.Blue.Name)
	for _, name := range names {
		f.All = append(f.All, cloud.AlarmDefinition{Name: name, Groups: []string{c.Blue.Name}})
	}
	return err
}

// GlanceAtAlarms is for a plan that must be quick. It returns a warning if they could not be read.
func (c *Candidate) GlanceAtAlarms(ctx context.Context) (warning string) {
	limited, cancel := c.Clock.WithTimeout(ctx, time.Second)
	defer cancel()
	if err := c.readAlarms(limited); err != nil {
		why := "AWS gave no answer at once"
		if observe.IsRefusal(err) {
			why = err.Error()
		}
		return "whether alarms lose sight of the service was not checked: " + why
	}
	return ""
}

// gateAlarmChecks reads the gates by name, since a large account's alarms cannot all be read in time.
func (c *Candidate) gateAlarmChecks() []check {
	if len(c.Spec.Alarms) == 0 || c.Blue == nil || !c.makesGroup() || c.Cloud.AlarmDefinitions == nil {
		return nil
	}
	return []check{{"whether --alarm can see the new version", c.readGateAlarms}}
}

func (c *Candidate) readGateAlarms(ctx context.Context) error {
	f := &c.Facts.Alarms
	var asked, groups []string
	for names := c.Spec.Alarms; len(names) > 0; names = sets.Without(sets.Union(names), asked) {
		found, err := c.Cloud.AlarmDefinitions.Named(ctx, names)
		if err != nil {
			return err
		}
		f.Gates, asked, names = append(f.Gates, found...), sets.Union(asked, names), nil
		for _, alarm := range found {
			names, groups = append(names, alarm.Parts...), sets.Union(groups, alarm.Groups)
		}
	}
	if groups = sets.Without(groups, []string{c.Blue.Name, c.Plan.Green}); len(groups) == 0 {
		return nil
	}
	existing, err := c.Cloud.Groups.Named(ctx, groups...)
	if err == nil {
		f.GoneGroups = slices.DeleteFunc(groups, func(name string) bool {
			return slices.ContainsFunc(existing, func(g cloud.Group) bool { return g.Name == name })
		})
	}
	return err
}
