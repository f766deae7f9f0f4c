package cli

import (
	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/fleet"
)

// abortCommand is abort for one service, or for a fleet's run.
type abortCommand struct {
	selection
	team
}

func (abortCommand) Help() string {
	return `The process that is running the release rolls it back at its next step. If there is none, this one rolls it back. Past the point of no return it exits 2.

Examples:
  cutover abort web
  cutover abort --all --yes`
}

func (c *abortCommand) run(s *session) error {
	if !c.isFleet() {
		service, err := c.only()
		if err != nil {
			return err
		}
		return change(s, goingOn{team: c.team}, (*cutover.Client).Abort, service)
	}
	request, err := c.bareRequest(s)
	if err != nil {
		return err
	}
	return s.summarize(c.attendFleet(s, c.team, request, (*fleet.Fleet).Abort))
}
