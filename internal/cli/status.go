package cli

import (
	"context"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the commands that only read.

type onAnyService struct {
	Service string `arg:"" optional:"" help:"The service's name. Default: every service."`
}

type (
	statusCommand struct {
		selection
		following
	}
	historyCommand struct{ onAnyService }
)

func (statusCommand) Help() string {
	return `Examples:
  cutover status
  cutover status web --json
  cutover status web --follow
  cutover status --all`
}

func (historyCommand) Help() string {
	return `Examples:
  cutover history web
  cutover history --json`
}

// each calls f for the service that was named, or for all.
func (c onAnyService) each(s *session, f func(context.Context, *cutover.Client, string) error) error {
	ctx := context.Background()
	config, err := s.connect(ctx)
	if err != nil {
		return err
	}
	client := cutover.New(config, cutover.Options{Table: s.Table, OnEvent: s.aside})
	services := []string{c.Service}
	if c.Service == "" {
		if services, err = client.Services(ctx); err != nil {
			return err
		}
	}
	if len(services) == 0 && !s.JSON {
		display.Println(s.stdout,
			"No service has a record or a group in %s. Start one with: cutover deploy SERVICE --from GROUP",
			config.Region)
	}
	for _, service := range services {
		if err := f(ctx, client, service); err != nil {
			return err
		}
	}
	return nil
}

type statusEvent struct {
	Time    time.Time                 `json:"time"`
	Type    string                    `json:"type"`
	Service string                    `json:"service"`
	Groups  []orchestrator.GroupState `json:"groups"`
	Holder  string                    `json:"holder,omitempty"`
	Latest  *releaseEvent             `json:"latest,omitempty"`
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

func (c *statusCommand) run(s *session) error {
	if c.isFleet() {
		return c.runFleet(s)
	}
	service, _ := c.only() // none is every service
	return c.orShow(s, service, func() error {
		return onAnyService{service}.each(s, func(ctx context.Context, client *cutover.Client, service string) error {
			status, err := client.Status(ctx, service)
			if err == nil {
				s.printStatus(status)
			}
			return err
		})
	})
}

func (s *session) printStatus(status *orchestrator.Status) {
	service := status.Service
	if r := status.Release; r != nil {
		if r.Ended.IsZero() && status.Holder == "" {
			r.Advice = []orchestrator.Advice{{To: "go on", Command: "cutover resume " + service}}
		}
		if r.Pause != nil {
			r.Advice = []orchestrator.Advice{
				{To: "go on", Command: "cutover promote " + service},
				{To: "roll back now", Command: "cutover abort " + service},
			}
		}
		r.Advice = s.adviceWithGlobals(r.Advice)
	}
	if s.JSON {
		display.JSON(s.stdout, statusEvent{
			Time:    time.Now().UTC(),
			Type:    "status",
			Service: service,
			Groups: append(
				[]orchestrator.GroupState{},
				status.Groups...),
			Holder: status.Holder,
			Latest: describeRelease(status.Release),
		})
	} else {
		display.Status(s.stdout, status)
	}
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
