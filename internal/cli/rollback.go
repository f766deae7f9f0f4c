package cli

import (
	"errors"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
)

type rollbackCommand struct {
	onService
	To command.ReleaseNumber `placeholder:"N" noblank:"" help:"Go back to the version that this release ran, as history lists it."`
	command.Numbered
	command.Hooks
	team
}

func (rollbackCommand) Help() string {
	return `With a group kept by --keep-old, traffic goes back to it at once. With none, the version before the live one is released again. An unfinished release is aborted instead. Running it again goes back no further.

With --to, it goes back to the launch template version, AMI, instance type and tags of any release that went live. The sizes stay as they are. It does nothing if that version serves already.

In several regions, it takes back only those that the latest deploy changed. It runs only the rolled-back hooks.

In a pipeline, give --release: it does nothing if that release has already been rolled back, and refuses if a later one has replaced it.

Examples:
  cutover rollback web
  cutover rollback web --to 4
  cutover rollback web --release 7 --yes`
}

// Validate is for kong.
func (c *rollbackCommand) Validate() error {
	if c.To != 0 && c.Release != 0 {
		return errors.New("--to names a release to go back to, and --release one to take back: " +
			"give only one, and look for CUTOVER_TO and CUTOVER_RELEASE")
	}
	return nil
}

func (c *rollbackCommand) run(s *session) error {
	flags := goingOn{Hooks: c.Hooks, team: c.team}
	if s.inSeveralRegions() {
		return s.changeRegions(flags, regionalChange{service: c.Service, act: c.act(), spare: c.spare, goesBack: true})
	}
	return change(s, flags, c.act(), c.Service)
}

func (c *rollbackCommand) act() act {
	oneBack := onRelease(c.Release, (*cutover.Client).Rollback, (*cutover.Client).RollbackRelease)
	return onRelease(c.To, oneBack, (*cutover.Client).RollbackTo)
}
