package cli

import (
	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
)

type rollbackCommand struct {
	onService
	command.Numbered
	team
}

func (rollbackCommand) Help() string {
	return `With a group kept by --keep-old, traffic goes back to it at once. With none, the version before the live one is released again. An unfinished release is aborted instead. Running it again goes back no further.

In a pipeline, give --release: it does nothing if that release has already been rolled back, and refuses if a later one has replaced it.

Examples:
  cutover rollback web
  cutover rollback web --release 7 --yes`
}

func (c *rollbackCommand) run(s *session) error {
	return change(s, goingOn{team: c.team}, c.act(), c.Service)
}

func (c *rollbackCommand) act() act {
	return onRelease(c.Release, (*cutover.Client).Rollback, (*cutover.Client).RollbackRelease)
}
