package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/fleet/fleetfile"
	"github.com/cutover/cutover/orchestrator"
)

// This file has plan and status for a fleet.

// bareRequest is for a command that only has to find the services.
func (c selection) bareRequest(s *session) (fleet.Request, error) {
	pacing := command.Pacing{RateShare: 50, WaitWarning: time.Hour, WaitTimeout: time.Hour}
	if share := fleetfile.Get[int](s.flags.file.Top, "rate-share"); share != 0 {
		pacing.RateShare = share
	}
	return c.request(context.Background(), s, &command.Settings{}, &pacing)
}

// keepTicking draws the view until the context ends.
func (s *session) keepTicking(ctx context.Context) {
	for ticks := time.Tick(250 * time.Millisecond); ctx.Err() == nil; {
		s.view.Tick(<-ticks)
	}
}

func (c *planCommand) runFleet(s *session) error {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	request, err := c.request(ctx, s, &c.Settings, &c.Pacing)
	if err == nil {
		err = s.checkRunPauses(request, c.Returning)
	}
	if err != nil {
		return err
	}
	config := s.fleetConfig()
	config.OnEvent = func(event cutover.Event) {
		if event.Type != fleet.EventChecked {
			s.aside(event)
		}
	}
	if canRedraw() && !s.JSON {
		config.OnEvent = s.openFleetView(len(request.Services)).Event
		go s.keepTicking(ctx)
	}
	config.ReturnAtPause = s.returningOf(request, &c.Returning).ReturnAtPause
	planner := fleet.New(config)
	run, err := planner.Plan(ctx, request)
	if s.view != nil {
		s.view.Settle()
	}
	if err != nil {
		return err
	}
	s.blanks.addTo(run)
	s.job.summarize(display.FleetPlanMarkdown(run))
	switch {
	case s.JSON:
		for _, m := range run.Members {
			if m.Plan != nil && !m.State.Failed() {
				display.JSON(
					s.stdout,
					cutover.Event{
						Time:    time.Now().UTC(),
						Type:    orchestrator.EventPlan,
						Service: m.Name(),
						Region:  m.Region(),
						Message: m.Title,
						Plan:    m.Plan,
					},
				)
			}
			if m.Message == "" {
				m.Message = display.Gist(m)
			}
		}
	case c.Format == "markdown":
		_, _ = io.WriteString(s.stdout, display.FleetPlanMarkdown(run))
	default:
		display.Println(s.stdout, "%s", s.withGlobals(display.FleetPlan(run)))
	}
	if err := s.summarize(run, run.Err()); err != nil || c.Out == "" {
		return err
	}
	return c.saveRun(s, planner, request, run)
}

func (c *statusCommand) runFleet(s *session) error {
	request, err := c.bareRequest(s)
	if err != nil {
		return err
	}
	if c.Follow {
		return c.followFleet(s, request)
	}
	config := s.fleetConfig()
	config.OnEvent = s.aside
	standings, run, err := fleet.New(config).Survey(context.Background(), request)
	if err != nil {
		return err
	}
	var errs []error
	for _, standing := range standings {
		if standing.Err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", standing.Label(), standing.Err))
		} else if s.JSON {
			s.about(standing.Service).printStatus(standing.Status)
		}
	}
	s.narrate("%s", display.FleetStatus(standings, run))
	if run != nil && s.JSON {
		if run.PauseID() != "" {
			display.JSON(s.stdout, s.describePause(run))
		}
		_ = s.summarize(run, nil)
	} else if run != nil {
		s.narrate("\n%s", c.describeRun(s, run))
	}
	return errors.Join(errs...)
}

func (c selection) describeRun(s *session, run *fleet.Run) string {
	switch {
	case !run.Ended.IsZero():
		return fmt.Sprintf("Their latest run ended at %s UTC: %s.", run.Ended.UTC().Format(time.DateTime),
			run.Summary())
	case run.PauseID() != "":
		pause := s.describePause(run)
		return display.Ending(pause.Message, pause.Advice)
	case !run.Deserted(time.Now()):
		return display.Ending(fmt.Sprintf("They are being released by %s: %s.", run.Lease.Process, run.Summary()),
			c.advice(s))
	default:
		return fmt.Sprintf(
			"Their run is unfinished, and no process is running it: %s.\nTo go on, run its deploy again.",
			run.Summary())
	}
}

func (c *statusCommand) followFleet(s *session, request fleet.Request) error {
	ctx, stop := s.watching()
	defer stop()
	view, config := s.openFleetView(len(request.Services)), s.fleetConfig()
	config.OnEvent = func(event cutover.Event) { view.Event(s.withGlobalsIn(event)) }
	config.OnPlan = func(run *fleet.Run) { view.Watch(run, time.Now().UTC()) }
	go s.keepTicking(ctx)
	run, err := fleet.New(config).Follow(ctx, request)
	if view.Settle(); errors.Is(err, context.Canceled) {
		return errors.New("stopped watching; the run goes on")
	}
	if err != nil && run != nil && run.PauseID() != "" && run.Deserted(time.Now()) {
		pause := s.describePause(run)
		s.finished.Advice, err = pause.Advice, errors.New(pause.Message)
	}
	return s.summarize(run, err)
}
