package cli

import "github.com/cutover/cutover"

type rollbackCommand struct {
	onService
	team
}

func (rollbackCommand) Help() string {
	return `With a group kept by --keep-old, traffic goes back to it at once. With none, the version before the live one is released again. An unfinished release is aborted instead. Running it again goes back no further.

Examples:
  cutover rollback web
  cutover rollback web --yes`
}

func (c *rollbackCommand) run(s *session) error {
	return change(s, goingOn{team: c.team}, (*cutover.Client).Rollback, c.Service)
}
