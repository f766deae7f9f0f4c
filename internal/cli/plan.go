package cli

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/cli/planfile"
	"github.com/cutover/cutover/orchestrator"
)

type planCommand struct {
	selection
	command.Settings
	command.Returning
	command.Pacing `group:"With several services:"`
	Out            string `placeholder:"FILE" help:"Save the plan for apply, with the AMI and the launch template's version resolved."`
	Format         string `default:"text" enum:"text,json,markdown" help:"How to print it: text, json or markdown."`
}

func (planCommand) Help() string {
	return `It runs preflight and changes nothing. It exits 2 if deploy would refuse.

Examples:
  cutover plan web --ami ami-0123456789abcdef0
  cutover plan web --launch-template web --out web.plan --format markdown
  cutover plan --all --out fleet.plan`
}

func (c *planCommand) propose(s *session, service string, onPlan func(cutover.Event)) (*cutover.Proposal, error) {
	spec, err := s.spec(service, c.Settings)
	if err != nil {
		return nil, err
	}
	if err := s.checkHasPause(c.Returning, spec); err != nil {
		return nil, err
	}
	ctx := context.Background()
	config, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	if c.Out != "" {
		// This hides when the session ends: a saved plan is applied in another, which is judged then.
		config.Credentials = aws.CredentialsProviderFunc(config.Credentials.Retrieve)
	}
	options := cutover.Options{Table: s.Table, Actor: s.actor(), ReturnAtPause: c.ReturnAtPause}
	options.OnEvent = func(event cutover.Event) {
		if event.Type == orchestrator.EventPlan {
			onPlan(s.blanks.inEvent(event))
		} else {
			s.aside(event)
		}
	}
	return cutover.New(config, options).Plan(ctx, spec)
}

// aside keeps retries out of what a reading command prints.
func (s *session) aside(event cutover.Event) {
	display.Println(s.stderr, "%s: %s", event.Type, display.InRegion(cmp.Or(event.Region, s.among), event.Message))
}

func (c *planCommand) run(s *session) error {
	s.JSON = s.JSON || c.Format == "json"
	if c.isFleet() {
		return c.runFleet(s)
	}
	service, err := c.only()
	if err != nil {
		return err
	}
	proposal, err := c.propose(s, service, func(event cutover.Event) {
		s.job.summarize(display.PlanMarkdown(event.Message, event.Plan))
		switch {
		case s.JSON:
			display.JSON(s.stdout, event)
		case c.Format == "markdown":
			_, _ = io.WriteString(s.stdout, display.PlanMarkdown(event.Message, event.Plan))
		default:
			display.Println(s.stdout, "%s", display.PlanText(event.Message, event.Plan))
		}
	})
	if err != nil || c.Out == "" {
		return err
	}
	proposal.Table, proposal.Plan = s.Table, *s.blanks.in(service, &proposal.Plan)
	return c.save(s, planfile.Encode(proposal))
}

type applyCommand struct {
	File string `arg:"" help:"A file from plan --out."`
	goingOn
}

func (applyCommand) Help() string {
	return `It refuses if the service has had another release, or its group other settings, since the plan was made. Scaling does not count. Running it again goes on with the release that it began. The plan of several services is refused as a whole if any has moved on.

Examples:
  cutover apply web.plan
  cutover apply web.plan --check ./smoke.sh --yes`
}

func (c *applyCommand) run(s *session) error {
	file, err := os.Open(c.File)
	if err != nil {
		return orchestrator.Refuse("%w. Give a file from `cutover plan SERVICE --out FILE`", err)
	}
	defer func() { _ = file.Close() }()
	proposal, run, err := planfile.Open(c.File, file)
	if err != nil {
		return err
	}
	if run != nil {
		return c.runFleet(s, run)
	}
	s.flags.setFor(proposal.Spec.Service)
	if s.flags.fromFile("region") {
		s.Region = "" // the plan knows better
	}
	if err := c.checkPlace(s, proposal.Table, proposal.Plan.Region, proposal.Plan.Account); err != nil {
		return err
	}
	s.plannedRegion, s.plannedAccount = proposal.Plan.Region, proposal.Plan.Account
	if err := s.judgeBlanks(proposal.Spec.Service); err != nil {
		return err
	}
	if err := s.checkHasPause(c.Returning, proposal.Spec); err != nil {
		return err
	}
	return change(s, c.goingOn, (*cutover.Client).Apply, proposal)
}
