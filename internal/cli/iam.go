package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cloud/awscloud"
	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/orchestrator"
)

type iamCommand struct {
	Service    string   `arg:"" optional:"" help:"The service to read and to fit the policy to. Default: any service, with no call to AWS."`
	Features   []string `placeholder:"NAME" help:"The features to allow, beside those that the service is found to use. Default without a service: all but keep-failed."`
	Parameters []string `placeholder:"NAME|ARN" help:"Systems Manager parameters that AMIs come from, such as /images/*, beside AWS's public ones and those that the service uses."`
	ReadOnly   bool     `help:"Allow only the commands that change nothing."`

	command.Settings `group:"With a service, the flags that its releases have:"`
}

func (iamCommand) Help() string {
	return "The features are " + strings.Join(iampolicy.Features, ", ") + `.

Examples:
  cutover iam
  cutover iam --features target-groups,images
  cutover iam --read-only --parameters '/images/*'
  cutover iam web --from web-asg --in-place
  cutover iam web --from web-asg --ami ami-0123456789abcdef0`
}

// admitInPlace is for a policy that no plan says the needs of. With --in-place, no group is handed over.
func (c *iamCommand) admitInPlace(scope *iampolicy.Scope) {
	if c.InPlace != nil && *c.InPlace {
		scope.InPlace, scope.HandedOver = scope.HandedOver, nil
		scope.Features = append(slices.Clone(scope.Features), iampolicy.InPlace)
	} else if len(c.Features) == 0 || slices.Contains(c.Features, iampolicy.InPlace) {
		scope.InPlace, scope.AlsoReplaces = scope.HandedOver, true
	}
}

func (c *iamCommand) check() error {
	for _, feature := range c.Features {
		if !slices.Contains(iampolicy.Features, feature) {
			return orchestrator.Refuse("--features has %q: choose from %s", feature,
				strings.Join(iampolicy.Features, ", "))
		}
	}
	for _, name := range c.Parameters {
		if !iampolicy.IsParameter(name) {
			return orchestrator.Refuse("--parameters has %q: give a parameter's name or ARN, or the start of one "+
				"and a *, such as /images/*. A role that may read every parameter may read your secrets", name)
		}
	}
	for _, name := range c.SNS {
		if !iampolicy.IsTopic(name) {
			return orchestrator.Refuse("--sns %q is not the name or ARN of an SNS topic", name)
		}
	}
	return nil
}

func (c *iamCommand) fitToAny(s *session, scope *iampolicy.Scope) error {
	metrics, err := command.ResolveMetrics(c.Metric, s.flags.metrics)
	if err != nil {
		return orchestrator.Refuse("--metric %w", err)
	}
	scope.Roles, scope.HandedOver, scope.Topics = []string{"*"}, []string{cmp.Or(c.From, "*")}, c.SNS
	if len(c.Features) == 0 {
		scope.Features = iampolicy.UsualFeatures()
	} else if len(c.SNS) > 0 {
		scope.Features = append(scope.Features, iampolicy.Topics)
	}
	if c.KeepFailed > 0 {
		scope.Features = append(scope.Features, iampolicy.KeepFailed)
	}
	selector, selects := orchestrator.ParseAMISelector(strings.TrimSpace(c.AMI))
	if selects && selector.Parameter != "" {
		scope.Parameters = []string{selector.Parameter}
	}
	c.admitInPlace(scope)
	iampolicy.AddMetrics(&scope.Needs, metrics)
	return nil
}

func (c *iamCommand) fitToService(s *session, scope *iampolicy.Scope) error {
	c.Force = true
	spec, err := s.spec(c.Service, c.Settings)
	if err != nil {
		return err
	}
	ctx := context.Background()
	config, err := s.connect(ctx)
	if err != nil {
		return err
	}
	account := app.Open(config, s.Table, nil)
	proposal, err := account.Engine(orchestrator.Config{PlanWhileLocked: true, OnEvent: func(event cutover.Event) {
		if event.Type != orchestrator.EventPlan {
			s.aside(event)
		}
	}}).Plan(ctx, spec)
	if err != nil {
		return err
	}
	scope.Needs, scope.Region, scope.Account = proposal.Needs, proposal.Plan.Region, proposal.Plan.Account
	scope.Features = slices.Concat(scope.Features, c.Features)
	if scope.ReadOnly {
		return nil
	}
	return scope.Complete(ctx, awscloud.New(config))
}

func (c *iamCommand) run(s *session) error {
	if err := c.check(); err != nil {
		return err
	}
	scope := iampolicy.Scope{
		Needs:    orchestrator.Needs{Features: c.Features},
		Service:  c.Service,
		Table:    s.Table,
		Region:   s.Region,
		Account:  s.Account,
		ReadOnly: c.ReadOnly,
	}
	if c.Service == "" {
		if err := c.fitToAny(s, &scope); err != nil {
			return err
		}
	} else if err := c.fitToService(s, &scope); err != nil {
		return orchestrator.Refuse(
			"%w\nWithout a service, cutover iam reads nothing and prints the policy for any", err)
	}
	if len(c.Parameters) > 0 {
		scope.Parameters = slices.Concat(scope.Parameters, c.Parameters)
		scope.Features = slices.Concat(scope.Features, []string{iampolicy.Parameters})
	}
	policy := iampolicy.For(scope)
	if policy.Size() > iampolicy.ManagedSize {
		policy = policy.Shortened()
	}
	if policy.Size() > iampolicy.ManagedSize {
		display.Println(s.stderr, "notice: the policy has %d characters, and a managed policy may have %d. "+
			"Make it an inline policy of the role, or divide its statements between two", policy.Size(), iampolicy.ManagedSize)
	}
	encoder := json.NewEncoder(s.stdout)
	if !s.JSON {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(policy)
}
