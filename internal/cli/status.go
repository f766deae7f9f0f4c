package cli

import (
	"context"
	"errors"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

type onAnyService struct {
	Service string `arg:"" optional:"" help:"The service's name. Default: every service."`
}

type statusCommand struct {
	selection
	following
}

func (statusCommand) Help() string {
	return `Examples:
  cutover status
  cutover status web --json
  cutover status web --follow
  cutover status --all`
}

// reading is a command's work on one service in one region.
type reading func(ctx context.Context, s *session, client *cutover.Client, service string) error

// each calls f for the service that was named, or for all, in each region. It is no error that some have had no release.
func (c onAnyService) each(s *session, f reading) error {
	unreleased := 0
	return s.eachRegion(func(there *session) error {
		err := c.eachThere(there, f)
		if !errors.Is(err, orchestrator.ErrNoRelease) {
			return err
		}
		if unreleased++; unreleased == len(s.regions()) {
			return err
		}
		there.narrate("%s has no release on record.", fleet.Label(c.Service, there.among))
		return nil
	})
}

func (c onAnyService) eachThere(s *session, f reading) error {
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
		if err := f(ctx, s, client, service); err != nil {
			return err
		}
	}
	return nil
}

type statusEvent struct {
	Time    time.Time                 `json:"time"`
	Type    string                    `json:"type"`
	Service string                    `json:"service"`
	Region  string                    `json:"region,omitempty"`
	Groups  []orchestrator.GroupState `json:"groups"`
	Holder  string                    `json:"holder,omitempty"`
	Lock    *orchestrator.Lock        `json:"lock,omitempty"`
	Latest  *releaseEvent             `json:"latest,omitempty"`

	FailedInstances []display.FailedInstance `json:"failed_instances,omitempty"`
}

func (c *statusCommand) run(s *session) error {
	if c.spread {
		return c.runRegions(s)
	}
	if c.isFleet() {
		return c.runFleet(s)
	}
	service, _ := c.only() // none is every service
	return c.orShow(s, service, func() error { return onAnyService{service}.each(s, showStatus) })
}

func showStatus(ctx context.Context, s *session, client *cutover.Client, service string) error {
	status, err := client.Status(ctx, service)
	if err == nil {
		s.printStatus(status)
	}
	return err
}

func (s *session) printStatus(status *orchestrator.Status) {
	service := status.Service
	if r := status.Release; r != nil {
		if r.Ended.IsZero() && status.Holder == "" {
			r.Advice = []orchestrator.Advice{{To: "go on", Command: "cutover resume " + service}}
		}
		if r.Pause != nil {
			r.Advice = r.PauseAdvice()
		}
		r.Advice = s.adviceWithGlobals(r.Advice)
	}
	if s.JSON {
		display.JSON(s.stdout, statusEvent{
			Time:    time.Now().UTC(),
			Type:    "status",
			Service: service,
			Region:  s.among,
			Groups: append(
				[]orchestrator.GroupState{},
				status.Groups...),
			Holder: status.Holder,
			Lock:   status.Lock,
			Latest: describeRelease(status.Release),

			FailedInstances: s.failedInstances(status),
		})
	} else {
		display.Status(s.stdout, status, s.among, s.failedInstances(status)...)
	}
}

func (s *session) failedInstances(status *orchestrator.Status) (shown []display.FailedInstance) {
	for _, i := range status.FailedInstances {
		shown = append(shown, display.FailedInstance{
			ID: i.ID, Release: i.Release, Version: i.Version, Until: i.Until,
			Overdue: time.Now().After(i.Until), Trouble: i.Trouble,
			Advice: s.adviceWithGlobals([]orchestrator.Advice{i.Session()}),
		})
	}
	return shown
}
