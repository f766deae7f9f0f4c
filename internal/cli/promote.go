package cli

import "github.com/cutover/cutover"

type promoteCommand struct {
	onService
	goingOn
}

func (promoteCommand) Help() string {
	return `If no process runs the release, this one takes it to its ending, and needs each --check again.

Examples:
  cutover promote web
  cutover promote web --check ./smoke.sh --yes`
}

func (c *promoteCommand) run(s *session) error {
	return change(s, c.goingOn, (*cutover.Client).Promote, c.Service)
}
