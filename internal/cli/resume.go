package cli

import (
	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/fleet"
)

type resumeCommand struct {
	selection
	goingOn
}

func (resumeCommand) Help() string {
	return `It waits out the lease of a process that has died, and uses the settings that the release began with. Commands are never stored, so give each --check and --hook again.

Examples:
  cutover resume web
  cutover resume web --check ./smoke.sh --yes
  cutover resume --all`
}

func (c *resumeCommand) run(s *session) error {
	if c.isFleet() && !c.spread {
		return c.carryOn(s, &c.goingOn, (*fleet.Fleet).Resume)
	}
	service, err := c.only()
	if err != nil {
		return err
	}
	if len(s.listedRegions(service)) > 1 {
		return c.runRegions(s, service)
	}
	return change(s, c.goingOn, (*cutover.Client).Resume, service)
}
