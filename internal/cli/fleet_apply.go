package cli

import (
	"cmp"
	"os"
	"slices"

	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/cli/planfile"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// This file saves the plan of a run, and applies it.

func (c *planCommand) saveRun(s *session, f *fleet.Fleet, request fleet.Request, run *fleet.Run) error {
	saved, err := f.Save(request, run)
	if err != nil {
		return err
	}
	data, err := planfile.EncodeRun(saved)
	if err != nil {
		return err
	}
	return c.save(s, data)
}

func (c *planCommand) save(s *session, data []byte) error {
	if err := os.WriteFile(c.Out, data, 0o644); err != nil {
		return orchestrator.Refuse("could not save the plan: %w. Give another --out", err)
	}
	flags := s.globalFlags()
	if c.ReturnAtPause && s.flags.typed("return-at-pause") {
		flags += " --return-at-pause" // it is about the command, so no plan holds it
	}
	display.Println(s.stderr, "Saved. To run it: cutover apply %s%s", shell.Quote(c.Out), flags)
	return nil
}

func (c *applyCommand) runFleet(s *session, saved *fleet.Saved) error {
	request, err := saved.Request(func(service *fleet.Service) error { return c.complete(s, saved, service) })
	if s.flags.set(nil); err == nil {
		err = s.checkRunPauses(request, c.Returning)
	}
	if err != nil {
		return err
	}
	named := selection{All: saved.All}
	for _, service := range request.Services {
		named.Services = append(named.Services, service.Name())
	}
	named.Services = slices.Compact(named.Services)
	own := goingOn{team: c.team, Returning: s.returningOf(request, &c.Returning)}
	return s.summarize(named.attendFleet(s, own, request, (*fleet.Fleet).Deploy))
}

// complete gives a service of the plan its role and its commands, from the flags and from cutover.yaml.
func (c *applyCommand) complete(s *session, saved *fleet.Saved, service *fleet.Service) (err error) {
	given, planned := s.commandsFor(service.Name(), &c.goingOn), service.Place
	if err := c.checkPlace(s, saved.Table, planned.Region, planned.Account); err != nil {
		return err
	}
	if err := s.judgeBlanks(service.Name()); err != nil {
		return err
	}
	service.Place = s.place(planned.Region, planned.Account)
	if s.flags.typed("message") {
		service.Reason = cmp.Or(s.actor().Tidied().Message, service.Reason)
	}
	if service.Spec, err = service.Spec.WithCommandsOf(given); err != nil {
		return err
	}
	if len(given.Hooks) > len(service.Spec.Hooks) || len(given.Checks) > len(service.Spec.Checks) {
		display.Println(s.stderr, "Warning: %s was planned without some of this command's checks or hooks, "+
			"so those are not run", service.Label())
	}
	return nil
}

// checkPlace refuses flags that point somewhere else than a saved plan does.
func (c *applyCommand) checkPlace(s *session, table, region, account string) error {
	switch {
	case table != "" && table != s.Table:
		return orchestrator.Refuse(
			"%s was planned with the table %s: give --table %s",
			c.File,
			table,
			shell.Quote(table),
		)
	case s.Region != "" && s.flags.typed("region") && s.Region != region:
		return orchestrator.Refuse("%s is for %s, and --region says %s: leave the flag out", c.File, region, s.Region)
	case s.Account != "" && s.Account != cmp.Or(account, s.Account):
		return orchestrator.Refuse("%s is for account %s, and --account says %s: make a plan there",
			c.File, account, s.Account)
	}
	return nil
}
