package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/deploy/probe"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

type fleetCommand = func(*fleet.Fleet, context.Context, fleet.Request) (*fleet.Run, error)

func (s *session) openFleetView(services int) (view display.FleetView) {
	switch {
	case s.JSON:
		view = display.NewFleetJSON(s.stdout)
	case canRedraw():
		view = display.NewFleetLive(s.liveTerminal(), services)
	default:
		view = display.NewFleetLines(s.stdout, services)
	}
	s.view = view
	return view
}

// attendFleet runs do with a view, a prompt and an answer to signals.
func (c selection) attendFleet(
	s *session,
	flags goingOn,
	request fleet.Request,
	do fleetCommand,
) (run *fleet.Run, err error) {
	s.neverWait()
	s.job.beginRun(request)
	view := s.openFleetView(len(request.Services))
	home := &session{Globals: s.at(request.Home()), output: s.output, view: view}
	err = home.attended(
		flags,
		func(ctx context.Context, _ aws.Config, options cutover.Options) error {
			config := s.fleetConfig()
			config.Confirm, config.Interrupt, config.Receivers, config.RunCheck = options.Confirm, options.Interrupt, options.Receivers, probe.Run
			config.ReturnAtPause = options.ReturnAtPause
			config.OnEvent = func(event cutover.Event) {
				s.job.hear(event)
				if leavesRun(event) {
					s.finished = s.withGlobalsIn(event)
					if s.finished.Type != orchestrator.EventReturned { // whose advice lastWords adds
						s.finished.Message = display.Ending(s.finished.Message, s.finished.Advice)
					}
					if !s.JSON {
						return
					}
				}
				view.Event(s.blanks.inEvent(s.withGlobalsIn(event)))
			}
			config.OnPlan = func(run *fleet.Run) {
				s.blanks.addTo(run)
				if view.Settle(); run.ID == "" {
					s.narrate("%s", s.withGlobals(display.FleetPlan(run)))
				} else if run.Ended.IsZero() {
					s.narrate("The run that began at %s UTC is unfinished: %s.",
						run.Started.UTC().Format(time.DateTime), run.Summary())
				}
				view.Watch(run, time.Now().UTC())
			}
			run, err = do(fleet.New(config), ctx, request)
			return err
		},
	)
	view.Settle()
	s.job.leaveRun(run)
	if held, is := errors.AsType[*fleet.HeldError](err); is {
		s.finished.Advice = c.advice(s)
		return nil, held
	}
	if stored := run != nil && run.ID != ""; stored && (!run.Ended.IsZero() || err == nil && run.Execution == "") {
		s.endRun(run)
	}
	return run, err
}

// leavesRun reports whether the event has the last words of a command whose run is unfinished.
func leavesRun(event cutover.Event) bool {
	return event.Service == "" && (event.Type == orchestrator.EventReturned || event.Type == orchestrator.EventDetached)
}

func (c selection) advice(s *session) []orchestrator.Advice {
	services := "--all"
	if !c.All {
		services = shell.Quote(c.Services[0])
		for _, name := range c.Services[1:] {
			services += " " + shell.Quote(name)
		}
	}
	return s.adviceWithGlobals([]orchestrator.Advice{
		{
			To:      "see it to its end",
			Command: "cutover status " + services + " --follow",
		},
		{To: "stop it", Command: "cutover abort " + services},
	})
}

// summaryEvent is the last JSON line of a fleet's command, but for its error.
type summaryEvent struct {
	Time     time.Time           `json:"time"`
	Type     string              `json:"type"`
	Message  string              `json:"message"`
	Run      string              `json:"run,omitempty"`
	Pause    string              `json:"pause,omitempty"`
	Counts   map[fleet.State]int `json:"counts"`
	Services []cutover.Event     `json:"services"`
}

// summarize leaves the last line to end if there is an error. A run that was never stored has only its plan to show.
func (s *session) summarize(run *fleet.Run, err error) error {
	if run == nil {
		return err
	}
	s.tellJobOfRun(run)
	for _, m := range run.Members {
		event := s.withGlobalsIn(m.Event(time.Time{}))
		m.Message, m.Advice = event.Message, event.Advice
	}
	if s.JSON {
		event := summaryEvent{
			Time:    time.Now().UTC(),
			Type:    string(fleet.EventSummary),
			Message: run.Summary(),
			Run:     run.ID,
			Pause:   run.PauseID(),
			Counts:  map[fleet.State]int{},
		}
		for _, m := range run.Members {
			event.Counts[m.State]++
			event.Services = append(event.Services, m.Event(event.Time))
		}
		display.JSON(s.stdout, event)
	} else if run.ID != "" && !run.Ended.IsZero() {
		s.narrate("\n%s\n", display.FleetSummary(run))
	}
	if err == nil && !run.Ended.IsZero() {
		s.finished.Message = "Done: " + run.Summary() + "."
	}
	return err
}

func (c *deployCommand) runFleet(s *session) error {
	request, err := c.request(context.Background(), s, &c.Settings, &c.Pacing)
	if err == nil {
		err = s.checkRunPauses(request, c.Returning)
	}
	flags := goingOn{team: c.team, Returning: s.returningOf(request, &c.Returning)}
	switch {
	case err != nil:
		return err
	case c.Detach == "":
		return s.summarize(c.attendFleet(s, flags, request, (*fleet.Fleet).Deploy))
	case orchestrator.Detach(c.Detach) != orchestrator.DetachAtOnce:
		return orchestrator.Refuse("--detach=%s is for one service: give --detach alone, or leave it out", c.Detach)
	}
	run, err := c.attendFleet(s, flags, request, (*fleet.Fleet).Detach)
	if err != nil || !run.Ended.IsZero() {
		return s.summarize(run, err)
	}
	lines := []string{"The Lambda goes on with the run, which may yet fail."}
	if len(c.Slack)+len(c.Webhook) > 0 {
		lines = append(lines,
			"The URLs of --slack and --webhook are never stored, so only the Lambda's own will hear how it ends.")
	}
	event := cutover.Event{
		Time:    time.Now().UTC(),
		Type:    orchestrator.EventDetached,
		Message: strings.Join(lines, "\n"),
		Advice:  c.advice(s),
	}
	s.job.hear(event)
	if s.finished.Message = display.Ending(event.Message, event.Advice); s.JSON {
		s.view.Event(event)
	}
	return nil
}
