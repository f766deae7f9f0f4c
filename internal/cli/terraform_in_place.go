package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/deploy/probe"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/fleet/fleetfile"
	"github.com/cutover/cutover/internal/terraform"
)

// releaseFlags are those of deploy that terraform apply takes with --in-place.
type releaseFlags struct {
	command.Settings
	command.Pacing
	team
}

// leftToTerraform drops the flags that say what to release, and two that the command declares itself.
var leftToTerraform = kong.IgnoreFields(
	`^(terraformApplyCommand|releaseFlags)\.(From|LaunchTemplate|AMI|AMIOwner|InstanceType|Tag|CopyTemplate|` +
		`Capacity|Subnets|TargetGroups|FallbackSubnets|FallbackTypes|Force|InPlace|HealthTimeout)$`,
)

// Validate refuses a gate that would be ignored. A variable may well be meant for deploy.
func (c *terraformApplyCommand) Validate(line *kong.Context) error {
	for _, given := range line.Path {
		onlyInPlace := given.Flag != nil && given.Flag.Group != nil && given.Flag.Group.Key == withInPlace
		if onlyInPlace && !given.Resolved && !c.Releases {
			return fmt.Errorf("--%s needs --in-place: add that, or leave it out", given.Flag.Name)
		}
	}
	return nil
}

const withInPlace = "With --in-place:"

func (c *terraformApplyCommand) releasing(s *session, options terraform.Options) (terraform.Releasing, error) {
	receivers, err := c.receivers()
	if err == nil {
		_, err = s.spec("", c.Settings)
	}
	return terraform.Releasing{
		Named:     func(region, group string) string { return serviceOf(s.flags.file, region, group) },
		Request:   func(services []string) (fleet.Request, error) { return c.request(s, options, services) },
		Receivers: receivers,
		Fleet: func(ctx context.Context, request fleet.Request) (*fleet.Run, error) {
			config := fleet.Config{
				Table:     options.Table,
				Actor:     options.Actor,
				Clock:     options.Clock,
				Interrupt: options.Interrupt,
				Receivers: receivers,
				RunCheck:  probe.Run,
				Connect:   func(ctx context.Context, at fleet.Place) (aws.Config, error) { return options.Connect(ctx, at.Region) },
			}
			return s.releaseBetweenApplies(ctx, config, request)
		},
	}, err
}

// serviceOf finds the service whose from is the group.
func serviceOf(file *fleetfile.File, region, group string) string {
	for _, name := range file.Names {
		values := file.Of(name)
		there := fleetfile.Get[string](values, "region")
		isThere := there == "" || slices.Contains(fleetfile.Regions(there), region)
		if fleetfile.Get[string](values, "from") == group && isThere {
			return name
		}
	}
	return ""
}

// request has each service's settings: the file's, under the flags that were given.
func (c *terraformApplyCommand) request(s *session, options terraform.Options, names []string) (fleet.Request, error) {
	request := fleet.Request{Regions: fleetfile.Get[[]string](s.flags.file.Top, "regions"), Policy: c.Policy()}
	chosen := map[string]bool{}
	for _, name := range names {
		chosen[name] = true
	}
	defer s.flags.setFor("")
	for _, name := range names {
		values := s.flags.setFor(name)
		if _, judged := s.blanks.warnings[name]; !judged {
			if err := s.judgeBlanks(name); err != nil {
				return request, err
			}
			for _, warning := range s.blanks.warnings[name] {
				event := cutover.Event{Time: time.Now().UTC(), Type: terraform.EventWarning, Message: warning}
				options.OnEvent(event)
			}
		}
		c.HealthTimeout = c.Patience
		spec, err := s.spec(name, c.Settings)
		if err != nil {
			return request, err
		}
		request.Services = append(request.Services, fleet.Service{
			Spec: spec, Wave: fleetfile.Get[int](values, "wave"), After: s.flags.file.After(name, chosen),
			Reason: s.messageFromFile(),
		})
	}
	return request, nil
}

// releaseBetweenApplies shows a fleet's run in lines, as Terraform's output is.
func (s *session) releaseBetweenApplies(
	ctx context.Context,
	c fleet.Config,
	request fleet.Request,
) (*fleet.Run, error) {
	view := display.NewFleetLines(s.stdout, len(request.Services))
	if s.JSON {
		view = display.NewFleetJSON(s.stdout)
	}
	s.view.Settle()
	c.OnEvent = func(event cutover.Event) { view.Event(s.withGlobalsIn(event)) }
	c.OnPlan = func(run *fleet.Run) { view.Watch(run, time.Now().UTC()) }
	ticking, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for c.Clock.Sleep(ticking, time.Second) == nil {
			view.Tick(time.Now())
		}
	}()
	run, err := fleet.New(c).Deploy(ctx, request)
	if view.Settle(); run != nil && run.ID == "" && err != nil {
		s.narrate("%s", s.withGlobals(display.FleetPlan(run))) // which has the refusals
	}
	return run, s.summarize(run, err)
}
