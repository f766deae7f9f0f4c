package cli

import (
	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// abortCommand is abort for one service, or for a fleet's run.
type abortCommand struct {
	selection
	command.Numbered
	command.Hooks
	team
}

func (abortCommand) Help() string {
	return `The process that is running the release rolls it back at its next step. If there is none, this one rolls it back. Past the point of no return it exits 2.

Examples:
  cutover abort web
  cutover abort web --release 7 --yes
  cutover abort --all --yes`
}

func (c *abortCommand) run(s *session) error {
	flags := goingOn{Hooks: c.Hooks, team: c.team}
	if !c.isFleet() || c.spread {
		service, err := c.only()
		if err != nil {
			return err
		}
		if len(s.listedRegions(service)) > 1 {
			return c.runRegions(s, service, flags)
		}
		return change(s, flags, c.act(), service)
	}
	if c.Release != 0 {
		return orchestrator.Refuse("--release is for one service: name only that, or leave the flag out")
	}
	request, err := c.bareRequest(s)
	if err != nil {
		return err
	}
	for i, service := range request.Services {
		s.flags.setFor(service.Name())
		request.Services[i].Spec.Hooks = c.Hook
	}
	s.flags.set(nil)
	return s.summarize(c.attendFleet(s, flags, request, (*fleet.Fleet).Abort))
}

func (c *abortCommand) act() act {
	return onRelease(c.Release, (*cutover.Client).Abort, (*cutover.Client).AbortRelease)
}
