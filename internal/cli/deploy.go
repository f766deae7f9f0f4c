package cli

import "github.com/cutover/cutover/internal/cli/command"

type deployCommand struct {
	selection
	command.Settings
	command.Pacing `group:"With several services:"`
	team
	detaching
	command.Returning
	supervision
}

func (deployCommand) Help() string {
	return `Running it again is always safe: it goes on with an unfinished release, and does nothing if the version is already live. The first Ctrl-C rolls back; a second, or SIGTERM, leaves the release for "cutover resume".

Examples:
  cutover deploy web --from web-asg --ami ami-0123456789abcdef0
  cutover deploy web --from web-asg --in-place --canary 1 --surge 25%
  cutover deploy web --launch-template web:7 --yes
  cutover deploy web --ami ami-0123456789abcdef0 --shift 10,50,100 --bake 5m --compare --keep-old 1h
  cutover deploy api --launch-template api --capacity 1:2:6 --subnets subnet-0a,subnet-0b --target-groups api
  cutover deploy --all --on-failure continue
  cutover deploy api web --parallel 1`
}

func (c *deployCommand) run(s *session) error {
	if err := c.checkReturnIsSeen(c.Returning); err != nil {
		return err
	}
	if c.isFleet() {
		return c.supervise(s, func() error { return c.runFleet(s) })
	}
	service, err := c.only()
	if err != nil {
		return err
	}
	spec, err := s.spec(service, c.Settings)
	if err != nil {
		return err
	}
	if err := s.checkHasPause(c.Returning, spec); err != nil {
		return err
	}
	flags := goingOn{team: c.team, Returning: c.Returning}
	return c.supervise(s, func() error { return c.release(s, flags, spec) })
}
