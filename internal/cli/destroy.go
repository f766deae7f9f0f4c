package cli

import "github.com/cutover/cutover"

type destroyCommand struct {
	onService
	team
	supervision
}

func (destroyCommand) Help() string {
	return `Its groups stop serving. Your own launch templates and target groups stay, and so does the history.

Examples:
  cutover destroy web
  cutover destroy web --account 111122223333 --yes`
}

func (c *destroyCommand) run(s *session) error {
	return c.supervise(s, func() error {
		return change(s, goingOn{team: c.team}, (*cutover.Client).Destroy, c.Service)
	})
}
