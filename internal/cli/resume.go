package cli

import "github.com/cutover/cutover"

type resumeCommand struct {
	onService
	goingOn
}

func (resumeCommand) Help() string {
	return `It waits out the lease of a process that has died, and uses the settings that the release began with. No release stores its checks, so give each --check again.

Examples:
  cutover resume web
  cutover resume web --check ./smoke.sh --yes`
}

func (c *resumeCommand) run(s *session) error {
	return change(s, c.goingOn, (*cutover.Client).Resume, c.Service)
}
