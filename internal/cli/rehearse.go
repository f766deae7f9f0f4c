package cli

import (
	"context"
	"os"
	"runtime/debug"
	"slices"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/cli/report"
	"github.com/cutover/cutover/internal/scenario/rehearsal"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

type rehearseCommand struct {
	command.Deploy
	rehearsal.Figures `group:"Figures that AWS cannot be asked for:"`
	Save              string   `placeholder:"FILE" help:"Write the copy as a scenario, for demo and for bug reports. It has no user data, tag or secret."`
	Report            []string `sep:"none" placeholder:"FILE" help:"Write the report too: as Markdown if the name ends in .md, and else as HTML. Can be repeated."`
}

func (rehearseCommand) Help() string {
	return `It takes a release's flags, as deploy does. It only reads the account, and runs no check or hook. The real engine then runs on the copy, in virtual time: as planned, with three kinds of bad AMI, with a full zone, throttled, and killed at every step.

It exits 0 if the planned release goes live and every run keeps the promises, 2 if deploy would refuse, 3 or 4 if the planned release would end so, and 1 if a promise was broken.

Examples:
  cutover rehearse web --ami ami-0123456789abcdef0
  cutover rehearse web --from web-asg --boot 2m --report rehearsal.html
  cutover rehearse web --shift 10,50,100 --bake 5m --compare --save web.txt`
}

// rehearsalGC spends some memory on speed: the SDK makes much short-lived garbage.
const rehearsalGC = 400

func (c *rehearseCommand) run(s *session) error {
	spec, err := s.spec(c.Service, c.Settings)
	if err != nil {
		return err
	}
	if err := c.Playable(); err != nil {
		return err
	}
	if err := checkOutputs(append([]string{c.Save}, c.Report...)...); err != nil {
		return err
	}
	ctx := context.Background()
	config, err := s.connect(ctx)
	if err != nil {
		return err
	}
	debug.SetGCPercent(rehearsalGC)
	result, err := rehearsal.Rehearse(ctx, config, s.Table, spec, c.Figures)
	if err != nil {
		return err
	}
	result.Warnings = slices.Concat(s.blanks.warnings[c.Service], result.Warnings)
	if s.JSON {
		display.JSON(s.stdout, result)
	}
	s.narrate("%s", result.Text())
	if err := c.writeFiles(s, result); err != nil {
		return err
	}
	s.finished.Message = result.Verdict()
	return result.Err()
}

func (c *rehearseCommand) writeFiles(s *session, result *rehearsal.Rehearsal) error {
	if c.Save != "" {
		if err := os.WriteFile(c.Save, []byte(result.Scenario()), 0o644); err != nil {
			return orchestrator.Refuse("could not save the scenario: %w. Give another --save", err)
		}
		display.Println(s.stderr, "Saved. To play it, with no account: cutover demo %s", shell.Quote(c.Save))
	}
	for _, file := range c.Report {
		if err := s.saveReport(report.OfRehearsal(result), formatOf(file), file); err != nil {
			return err
		}
	}
	return nil
}
