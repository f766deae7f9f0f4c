package cli

import (
	"context"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/orchestrator"
)

type promoteCommand struct {
	selection
	command.Approving
	Pause command.PauseID `placeholder:"ID" noblank:"" help:"For a run of several services or regions: approve only the pause with this id, which the run prints."`
	goingOn
}

func (promoteCommand) Help() string {
	return `If no process runs the release, this one takes it to its next pause or its ending, and needs each --check and --hook again. With --release it can be repeated, and exits 3 if that release has been rolled back.

Examples:
  cutover promote web
  cutover promote web --release 7 --yes
  cutover promote web --release 7 --at 10 --check ./smoke.sh --yes
  cutover promote --all --pause 3f9a1c2e --yes`
}

func (c *promoteCommand) run(s *session) error {
	if c.spread {
		return c.runRegions(s)
	}
	if c.isFleet() {
		return c.runFleet(s)
	}
	service, err := c.only()
	if err != nil {
		return err
	}
	if len(s.listedRegions(service)) > 1 {
		if wasInRun, err := c.promoteInRegion(s, service); wasInRun {
			return err
		}
	}
	if c.Pause != "" {
		return orchestrator.Refuse("--pause is for a run: name the same services as its deploy did, or give --all. " +
			"For one release, give --release")
	}
	return change(s, c.goingOn, c.act(), service)
}

// Validate is for kong.
func (c *promoteCommand) Validate() error {
	if c.At != nil && c.Release == 0 {
		return orchestrator.Refuse("--at names a pause of one release: give --release too")
	}
	return nil
}

func (c *promoteCommand) act() act {
	if c.At == nil {
		return onRelease(c.Release, (*cutover.Client).Promote, (*cutover.Client).PromoteRelease)
	}
	return func(client *cutover.Client, ctx context.Context, service string) (*cutover.Release, error) {
		return client.PromoteAt(ctx, service, int(c.Release), int(*c.At))
	}
}
