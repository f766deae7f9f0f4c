package cli

import (
	"context"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

type historyCommand struct{ onAnyService }

func (historyCommand) Help() string {
	return `Examples:
  cutover history web
  cutover history --json`
}

func (c *historyCommand) run(s *session) error {
	var all []display.Entry
	err := c.each(s, func(ctx context.Context, s *session, client *cutover.Client, service string) error {
		releases, err := client.History(ctx, service)
		var locks []orchestrator.Decision
		if err == nil {
			locks, err = client.Locks(ctx, service)
		}
		if err == nil && len(releases)+len(locks) == 0 {
			// A name that is unknown altogether is more likely a mistake.
			if _, err = client.Status(ctx, service); err == nil && !s.JSON {
				display.Println(s.stdout, "%s has no release on record.", fleet.Label(service, s.among))
			}
		}
		for _, entry := range display.Entries(service, releases, locks) {
			entry.Region = s.among
			all = append(all, entry)
		}
		return err
	})
	if s.JSON {
		for _, entry := range all {
			if entry.Release != nil {
				event := describeRelease(entry.Release)
				event.Region = entry.Region
				display.JSON(s.stdout, event)
			} else {
				display.JSON(s.stdout, describeLock(entry))
			}
		}
	} else if len(all) > 0 {
		display.History(s.stdout, all)
	}
	return err
}

// lockEvent is a lock or an unlock in history.
type lockEvent struct {
	Type    orchestrator.Action `json:"type"`
	Service string              `json:"service"`
	Region  string              `json:"region,omitempty"`
	Time    time.Time           `json:"time"`
	Until   time.Time           `json:"until,omitzero"`
	Actor   cutover.Actor       `json:"actor,omitzero"`
}

func describeLock(entry display.Entry) lockEvent {
	lock := entry.Lock
	return lockEvent{
		Type: lock.Action, Service: entry.Service, Region: entry.Region,
		Time: lock.Time, Until: lock.Until, Actor: lock.Actor,
	}
}

// releaseEvent is a release without the parts that only the machine reads.
type releaseEvent struct {
	Type      string                     `json:"type"`
	Service   string                     `json:"service"`
	Region    string                     `json:"region,omitempty"`
	Release   int                        `json:"release"`
	Kind      orchestrator.Kind          `json:"kind"`
	State     orchestrator.State         `json:"state"`
	Step      string                     `json:"step,omitempty"`
	Pause     *orchestrator.Pause        `json:"pause,omitempty"`
	Version   string                     `json:"version,omitempty"`
	Runs      *orchestrator.Version      `json:"runs,omitempty"`
	BackTo    int                        `json:"back_to,omitempty"`
	Blue      string                     `json:"blue,omitempty"`
	Green     string                     `json:"green,omitempty"`
	InPlace   bool                       `json:"in_place,omitempty"`
	Actor     *cutover.Actor             `json:"actor,omitempty"`
	Decisions []orchestrator.Decision    `json:"decisions,omitempty"`
	StartedBy string                     `json:"started_by"`
	Started   time.Time                  `json:"started"`
	Ended     time.Time                  `json:"ended,omitzero"`
	Cause     string                     `json:"cause,omitempty"`
	Evidence  *orchestrator.Evidence     `json:"evidence,omitempty"`
	Readings  []orchestrator.GateSummary `json:"readings,omitempty"`
	Hooks     []orchestrator.HookRun     `json:"hooks,omitempty"`
	Report    []string                   `json:"report,omitempty"`
	Trouble   string                     `json:"trouble,omitempty"`
	Advice    []orchestrator.Advice      `json:"advice,omitempty"`

	FailedInstance *orchestrator.FailedInstance `json:"failed_instance,omitempty"`
}

func describeRelease(r *cutover.Release) *releaseEvent {
	if r == nil {
		return nil
	}
	event := &releaseEvent{
		Type:      "release",
		Service:   r.Spec.Service,
		Release:   r.Number,
		Kind:      r.Plan.Kind,
		State:     r.State,
		Version:   r.Plan.Version,
		Runs:      r.Runs,
		BackTo:    r.Plan.BackTo,
		Blue:      r.Plan.Blue,
		Green:     r.Plan.Green,
		InPlace:   r.Plan.InPlace,
		Actor:     r.Actor,
		Decisions: r.Decisions,
		StartedBy: r.StartedBy,
		Started:   r.Started,
		Ended:     r.Ended,
		Cause:     r.Cause,
		Trouble:   r.Trouble,
		Advice:    r.Advice,
		Pause:     r.Pause,
		Evidence:  r.Evidence,

		FailedInstance: r.FailedInstance,

		Readings: r.Readings(),
		Hooks:    r.Hooks,
		Report:   r.Report,
	}
	if r.Unfinished() {
		event.Step = r.StepName()
	}
	return event
}
