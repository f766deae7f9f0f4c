package cli

import (
	"context"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/orchestrator"
)

type historyCommand struct{ onAnyService }

func (historyCommand) Help() string {
	return `Examples:
  cutover history web
  cutover history --json`
}

func (c *historyCommand) run(s *session) error {
	var all []*cutover.Release
	err := c.each(s, func(ctx context.Context, client *cutover.Client, service string) error {
		releases, err := client.History(ctx, service)
		if err == nil && len(releases) == 0 {
			// A name that is unknown altogether is more likely a mistake.
			if _, err = client.Status(ctx, service); err == nil && !s.JSON {
				display.Println(s.stdout, "%s has no release on record.", service)
			}
		}
		all = append(all, releases...)
		return err
	})
	if s.JSON {
		for _, release := range all {
			display.JSON(s.stdout, describeRelease(release))
		}
	} else if len(all) > 0 {
		display.History(s.stdout, all)
	}
	return err
}

// releaseEvent is a release without the parts that only the machine reads.
type releaseEvent struct {
	Type      string                     `json:"type"`
	Service   string                     `json:"service"`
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
	StartedBy string                     `json:"started_by"`
	Started   time.Time                  `json:"started"`
	Ended     time.Time                  `json:"ended,omitzero"`
	Cause     string                     `json:"cause,omitempty"`
	Evidence  *orchestrator.Evidence     `json:"evidence,omitempty"`
	Readings  []orchestrator.GateSummary `json:"readings,omitempty"`
	Report    []string                   `json:"report,omitempty"`
	Trouble   string                     `json:"trouble,omitempty"`
	Advice    []orchestrator.Advice      `json:"advice,omitempty"`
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
		StartedBy: r.StartedBy,
		Started:   r.Started,
		Ended:     r.Ended,
		Cause:     r.Cause,
		Trouble:   r.Trouble,
		Advice:    r.Advice,
		Pause:     r.Pause,
		Evidence:  r.Evidence,
		Readings:  r.Readings(),
		Report:    r.Report,
	}
	if r.Unfinished() {
		event.Step = r.StepName()
	}
	return event
}
