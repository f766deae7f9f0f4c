package preflight

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/launchtemplate"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/orchestrator"
)

// facts is what the checks read. A part stays empty when its read fails, and
// whatever would be judged from it then is not.
type facts struct {
	image cloud.Image
	// running is about the version that blue runs.
	running launchtemplate.Inspection
	// latest is the newest version of the owner's template that green's is a copy of.
	latest cloud.Template
	// sourceRoot is the root device of the AMI that green's template itself names.
	sourceRoot string
	subnets    []cloud.Subnet
	ingress    []cloud.Ingress
	hasIngress bool
	Roles      []string
	types      map[string]cloud.InstanceType
	offerings  map[string][]string
	limits     map[cloud.Quota]*int
	inUse      map[cloud.Quota]int
	balancers  map[string]*placedBalancer
	Alarms     AlarmFacts
	OwnAlarms  []string
	dryRun     error
	unlisted   []cloud.UnlistedTargetGroup
	// perMinute is the requests that blue has lately had, if that was read.
	perMinute *int
}

type placedBalancer struct {
	cloud.Balancer
	subnets []cloud.Subnet
}

// check is one read. A refusal from it is a finding; any other error means
// that it could not run. Each writes only its own part of the facts.
type check struct {
	what string
	read func(context.Context) error
}

// Check looks for whatever would make the release fail, without a write.
func (c *Candidate) Check(ctx context.Context) error {
	c.runChecks(ctx,
		slices.Concat(c.nameChecks(), c.launchChecks(), c.surroundingChecks(), c.trafficChecks(), c.unlistedChecks(),
			c.runningChecks(), c.gateAlarmChecks(), c.latestChecks()))
	c.runChecks(ctx, slices.Concat(c.registrationChecks(), c.rootChecks()))
	c.chooseFallback()
	c.judgeRunning()
	c.judgeExclusive()
	c.judgeTypes()
	c.judgeDryRun()
	c.judgeHeadroom()
	c.judgeBalancers()
	c.judgeTraffic()
	c.judgeRootDevice()
	c.judgeTemplateTags()
	c.judgeLatest()
	c.judgeImageAge()
	return ctx.Err()
}

func (c *Candidate) runChecks(ctx context.Context, checks []check) {
	limited, cancel := c.Clock.WithTimeout(ctx, observe.CheckWithin)
	defer cancel()
	errs, gaps := make([]error, len(checks)), make([]string, len(checks))
	var reads []func()
	for i, c := range checks {
		reads = append(reads, func() {
			if errs[i] = c.read(limited); errs[i] != nil && !errors.Is(errs[i], orchestrator.ErrRefused) {
				gaps[i] = observe.Unchecked(limited, c.what, errs[i])
			}
		})
	}
	orchestrator.Together(c.Clock, reads...)
	for i, err := range errs {
		if gaps[i] != "" {
			c.Warn("%s", gaps[i])
		} else if err != nil {
			c.refuseFor(err)
		}
	}
}

// nameChecks find out whether all that the template and the flags name exists.
func (c *Candidate) nameChecks() []check {
	inventory, source, f := c.Cloud.Inventory, c.Source, &c.Facts
	template := "launch template " + source.Name + ":" + source.Ref.Version
	var checks []check
	named := func(kind cloud.Resource, names []string, namedBy string, read func(context.Context) error) {
		if names = sets.Without(names, []string{""}); len(names) == 0 {
			return
		}
		checks = append(checks, check{"the " + string(kind), func(ctx context.Context) error {
			err := read(ctx)
			if errors.Is(err, cloud.ErrNotFound) || isMalformed(err) {
				return c.RefuseMissing(ctx, kind, names, namedBy, err)
			}
			return err
		}})
	}
	if image, namedBy := c.Image(), template; image != "" {
		if c.Spec.AMI != "" {
			namedBy = "--ami"
		}
		checks = append(checks, check{"the image", func(ctx context.Context) (err error) {
			f.image, err = c.CheckImage(ctx, image, namedBy)
			// A guess at a mistyped name would offer a rollback some other version.
			if c.Plan.Kind == orchestrator.KindRollback && errors.Is(err, orchestrator.ErrRefused) {
				return orchestrator.Refuse(
					"the earlier version's AMI %s can no longer be launched: deploy one that can, with --ami", image)
			}
			return err
		}})
	}
	subnets := sets.Union(c.State.Subnets, c.Spec.FallbackSubnets)
	named(cloud.AnySubnet, subnets, c.subnetsNamedBy(), func(ctx context.Context) (err error) {
		f.subnets, err = inventory.Subnets(ctx, subnets)
		return err
	})
	named(cloud.AnySecurityGroup, source.SecurityGroups, template, func(ctx context.Context) (err error) {
		f.ingress, err = inventory.SecurityGroups(ctx, sets.Union(source.SecurityGroups))
		f.hasIngress = err == nil
		return err
	})
	named(cloud.AnyKeyPair, []string{source.KeyPair}, template, func(ctx context.Context) error {
		return inventory.KeyPair(ctx, source.KeyPair)
	})
	named(cloud.AnyProfile, []string{source.Profile}, template, func(ctx context.Context) (err error) {
		f.Roles, err = inventory.ProfileRoles(ctx, source.Profile)
		return err
	})
	return checks
}

func (c *Candidate) subnetsNamedBy() string {
	namedBy := "--subnets"
	if len(c.Spec.Subnets) == 0 && c.Blue != nil {
		namedBy = "group " + c.Blue.Name
	}
	if len(c.Spec.FallbackSubnets) > 0 {
		namedBy += " or --fallback-subnets"
	}
	return namedBy
}

// surroundingChecks read the account, the balancers and what else concerns blue.
func (c *Candidate) surroundingChecks() []check {
	inventory, f := c.Cloud.Inventory, &c.Facts
	checks := []check{{"the account", func(ctx context.Context) (err error) {
		c.Plan.Account, c.Plan.Region, err = inventory.Caller(ctx)
		return err
	}}}
	f.balancers = map[string]*placedBalancer{}
	for _, tg := range c.TargetGroups {
		if tg.Balancer == "" || f.balancers[tg.Balancer] != nil {
			continue
		}
		b := &placedBalancer{}
		f.balancers[tg.Balancer] = b
		checks = append(checks, check{"the reach of the load balancer", func(ctx context.Context) (err error) {
			if b.Balancer, err = inventory.Balancer(ctx, tg.Balancer); len(b.Subnets) > 0 {
				b.subnets, err = inventory.Subnets(ctx, b.Subnets)
			}
			return err
		}})
	}
	if c.Blue == nil {
		return checks
	}
	checks = append(checks,
		check{"whether an instance refresh is running", func(ctx context.Context) error {
			refreshing, err := inventory.Refreshing(ctx, c.Blue.Name)
			if refreshing {
				return orchestrator.Refuse("an instance refresh is running in %s: wait for it, or cancel it",
					c.Blue.Name)
			}
			return err
		}})
	if c.State.InPlace != nil {
		return append(checks, c.ownerChecks()...)
	}
	return append(checks,
		check{"whether other alarms watch " + c.Blue.Name, func(ctx context.Context) (err error) {
			if f.OwnAlarms, err = c.OwnAlarms(ctx, c.Spec.Service, c.Spared); err == nil {
				err = c.readAlarms(ctx)
			}
			return err
		}})
}

// isMalformed goes by EC2's error codes, such as InvalidSubnetID.Malformed.
func isMalformed(err error) bool {
	return errors.Is(err, cloud.ErrRejected) && strings.Contains(errorCode(err), "Malformed")
}

func errorCode(err error) string {
	var coded interface{ ErrorCode() string }
	if errors.As(err, &coded) {
		return coded.ErrorCode()
	}
	return ""
}

// ownerChecks look for a tool that is changing the group at this moment.
func (c *Candidate) ownerChecks() []check {
	stackID := c.Blue.Tag("aws:cloudformation:stack-id")
	if stackID == "" {
		return nil
	}
	return []check{{"whether CloudFormation is updating " + c.Blue.Name, func(ctx context.Context) error {
		stack, err := c.Cloud.Upkeep.UpdatingStack(ctx, stackID)
		if stack != "" {
			return orchestrator.Refuse(
				"the CloudFormation stack %s, which owns %s, is in the middle of an operation: wait for that to end",
				stack, c.Blue.Name)
		}
		return err
	}}}
}
