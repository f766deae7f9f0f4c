package cli

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the command line's part of a run's pauses.

// commandsFor is what this command line and the file give a service, of all that is never stored.
func (s *session) commandsFor(service string, flags *goingOn) (given orchestrator.Spec) {
	s.flags.setFor(service)
	given.Service, given.Checks, given.Hooks, given.Metrics = service, flags.Check, flags.Hook, s.flags.metrics
	return given
}

// goingOnRequest finds a run, and has the commands that it may need.
func (c selection) goingOnRequest(s *session, flags *goingOn) (fleet.Request, error) {
	request, err := c.bareRequest(s)
	defer s.flags.set(nil)
	for i, service := range request.Services {
		request.Services[i].Spec = s.commandsFor(service.Name(), flags)
	}
	return request, err
}

// carryOn goes on with the run of the selected services.
func (c selection) carryOn(s *session, flags *goingOn, do fleetCommand) error {
	request, err := c.goingOnRequest(s, flags)
	if err != nil {
		return err
	}
	own := goingOn{team: flags.team, Returning: s.returningOf(request, &flags.Returning)}
	return s.summarize(c.attendFleet(s, own, request, do))
}

// returningOf is --return-at-pause for a whole run. The file may set it
// for each service, and none is left at a pause of its own without it.
func (s *session) returningOf(request fleet.Request, flag *command.Returning) (whole command.Returning) {
	defer s.flags.set(nil)
	for _, service := range request.Services {
		if s.flags.setFor(service.Name()); !flag.ReturnAtPause && len(service.Spec.PauseAt) > 0 {
			return command.Returning{}
		}
		whole.ReturnAtPause = whole.ReturnAtPause || flag.ReturnAtPause
	}
	return whole
}

// checkRunPauses keeps a run from going through with no approval when its flags expect one.
// The keys of the file are there for whichever runs can use them.
func (s *session) checkRunPauses(request fleet.Request, flag command.Returning) error {
	pausesItself := func(service fleet.Service) bool { return len(service.Spec.PauseAt) > 0 }
	between := request.Policy.PauseBetween
	switch {
	case request.Check() != nil, request.Crosses(between):
		return nil
	case between != "" && request.Crosses(fleet.BetweenRegions) && s.flags.typed("pause-between"):
		return orchestrator.Refuse("--pause-between waves would never pause, since these services are in one wave: " +
			"give --pause-between regions, or give some a later wave in the file")
	case flag.ReturnAtPause && s.flags.typed("return-at-pause") && !slices.ContainsFunc(request.Services, pausesItself):
		return orchestrator.Refuse("--return-at-pause is given, but this run has no pause and would go live without " +
			"an approval: give it --pause-at, or --pause-between and a later wave or region, or leave the flag out")
	}
	return nil
}

// typed reports whether a flag that is set has come from the command line or its variable.
func (f fileFlags) typed(name string) bool { return !f.fromFile(name) }

func (c *promoteCommand) promoteRun(region string) fleetCommand {
	which := fleet.Which{Pause: string(c.Pause), Release: int(c.Release), Share: (*int)(c.At)}
	if c.Pause == "" {
		which.Region = region
	}
	return func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		return f.Promote(ctx, request, which)
	}
}

func (c *promoteCommand) runFleet(s *session) error {
	return c.carryOn(s, &c.goingOn, c.promoteRun(""))
}

// promoteInRegion is for --region with a service that has several. It reports
// whether the release there was part of the run of them all, which then goes on.
func (c *promoteCommand) promoteInRegion(s *session, service string) (wasInRun bool, err error) {
	request, err := s.requestOfRegions(service)
	if err != nil {
		return true, err
	}
	for i := range request.Services {
		request.Services[i].Spec = s.commandsFor(service, &c.goingOn)
	}
	region := s.Region
	own := goingOn{team: c.team, Returning: s.returningOf(request, &c.Returning)}
	s.Region = "" // the advice is about every region
	run, err := c.attendFleet(s, own, request, c.promoteRun(region))
	if errors.Is(err, fleet.ErrNoRun) && c.Pause == "" {
		s.flags.setFor(service)
		s.Region, s.view = region, nil
		return false, nil
	}
	return true, s.summarize(run, err)
}

// describePause is for status.
func (s *session) describePause(run *fleet.Run) orchestrator.Event {
	event := s.withGlobalsIn(run.PauseEvent())
	switch event.Time = time.Now().UTC(); {
	case event.Time.After(event.Until):
		event.Message += "\nThat time has passed, so it can no longer be approved."
	case run.Deserted(event.Time):
		event.Message += "\nNo process is running it."
	default:
		event.Message += "\nIt is held by " + run.Lease.Process + "."
	}
	return event
}
