package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/orchestrator"
)

// This file checks that green can launch, and fits beside blue.

// Mix is green's choice of instances.
func (c *Candidate) Mix() cloud.Mix {
	mix := c.OwnMix
	if len(mix.Types) == 0 && !mix.ByAttributes && c.Green().Type != "" {
		mix.Types = []cloud.WeightedType{{Name: c.Green().Type, Units: 1}}
	}
	mix.ByAttributes = mix.ByAttributes || len(mix.Types) == 0 && c.Source.ByAttributes
	if c.Source.Spot {
		mix.OnDemandBase, mix.SpotPercent = 0, 100
	}
	return mix
}

// likelyTypes is what green's room is counted with. Where attributes choose, that is a guess: the types that blue runs now.
func (c *Candidate) likelyTypes() (types []cloud.WeightedType, guessed bool) {
	if mix := c.Mix(); !mix.ByAttributes || c.Blue == nil {
		return mix.Types, false
	}
	for _, instance := range c.Blue.Instances {
		if t := (cloud.WeightedType{Name: instance.Type, Units: instance.Units}); t.Name != "" &&
			!slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	return types, true
}

// demand is the units that green needs On-Demand (false) and as Spot (true).
func (c *Candidate) demand(units int) map[bool]int {
	mix := c.Mix()
	spot := max(units-mix.OnDemandBase, 0) * mix.SpotPercent / 100
	return map[bool]int{false: units - spot, true: spot}
}

func (c *Candidate) launchChecks() []check {
	inventory, f := c.Cloud.Inventory, &c.Facts
	checks := []check{{"the limit on groups", func(ctx context.Context) error {
		used, limit, err := inventory.GroupLimit(ctx)
		if isFull := limit > 0 && used >= limit; isFull && c.keeper() == nil && c.makesGroup() {
			return orchestrator.Refuse(
				"the region has %d of the %d groups that it may have, and green needs one more: delete one, or raise the quota",
				used,
				limit,
			)
		}
		return err
	}}}
	likely, guessed := c.likelyTypes()
	own, byAttributes := cloud.Mix{Types: likely}.TypeNames(), c.Mix().ByAttributes
	switch {
	case c.Source.Ref.ID == "":
	case byAttributes && len(own) > 0:
		c.Warn(
			"the instance types are chosen by attributes, so their zones and a dry run were not checked, and the vCPUs are counted as for blue's %s",
			describe.List(own),
		)
	case byAttributes:
		c.Warn(
			"the instance types are chosen by attributes, so their zones, the vCPU quota and a dry run were not checked",
		)
	case len(own) == 0:
		c.Refuse(
			"launch template %s:%s names no instance type: give it one, or add --instance-type",
			c.Source.Name,
			c.Source.Ref.Version,
		)
	}
	if len(own) == 0 {
		return checks
	}
	types := sets.Union(own, c.Spec.FallbackTypes)
	checks = append(checks,
		check{"the instance type", func(ctx context.Context) (err error) {
			if f.types, err = inventory.InstanceTypes(ctx, types); errors.Is(err, cloud.ErrRejected) {
				return orchestrator.Refuse("%w. Correct %s or --fallback-types", err, c.typeNamedBy())
			}
			return err
		}},
		check{"the use of the vCPU quota", func(ctx context.Context) (err error) {
			f.inUse, err = inventory.VCPUsInUse(ctx)
			return err
		}})
	if guessed {
		return append(checks, c.quotaChecks(own)...)
	}
	checks = append(checks, check{"the offering of the instance type", func(ctx context.Context) (err error) {
		f.offerings, err = inventory.Offerings(ctx, types)
		return err
	}})
	if c.Source.Ref.ID != "" {
		launch := cloud.Launch{
			Template: c.Source.Ref,
			Image:    c.Spec.AMI,
			Type:     own[0],
			Subnet:   cmp.Or(c.State.Subnets...),

			NoInterfaces: len(c.Source.Fields) > 0 && c.Source.Fields[cloud.NetworkInterfaces] == "",
		}
		checks = append(checks, check{"a dry run of the launch", func(ctx context.Context) error {
			err := inventory.DryRun(ctx, launch)
			if isInUse(err) && len(c.HeldByBlue()) > 0 {
				return nil // judgeExclusive knows whether blue lets go in time
			}
			if errors.Is(err, cloud.ErrRejected) || errors.Is(err, cloud.ErrNotFound) {
				f.dryRun, err = err, nil
			}
			return err
		}})
	}
	return append(checks, c.quotaChecks(own)...)
}

func (c *Candidate) typeNamedBy() string {
	if c.Spec.InstanceType != "" {
		return "--instance-type"
	}
	return "the template, the group"
}

func (c *Candidate) quotaChecks(types []string) (checks []check) {
	c.Facts.limits = map[cloud.Quota]*int{}
	for _, spot := range []bool{false, true} {
		for _, name := range types {
			quota := c.Cloud.Inventory.Quota(name, spot)
			if quota.Code == "" || c.demand(c.extra())[spot] == 0 || c.Facts.limits[quota] != nil {
				continue
			}
			limit := new(-1)
			c.Facts.limits[quota] = limit
			checks = append(checks, check{"the " + quota.Name + " vCPU quota", func(ctx context.Context) error {
				value, err := c.Cloud.Inventory.VCPULimit(ctx, quota)
				if err == nil {
					*limit = value
				}
				return err
			}})
		}
	}
	return checks
}

// judgeDryRun keeps quiet when a better finding has been made: a dry run
// reports only the first fault, and most likely that one.
func (c *Candidate) judgeDryRun() {
	if c.Facts.dryRun == nil || len(c.Refusals) > 0 {
		return
	}
	suspects := "launch template " + c.Source.Name + ":" + c.Source.Ref.Version
	if c.Spec.InstanceType != "" {
		suspects = "--instance-type, or " + suspects
	}
	c.Refuse("%v. Correct %s", c.Facts.dryRun, suspects)
}

func (c *Candidate) zonesOf(subnets []string) []string {
	var zones []string
	for _, subnet := range c.Facts.subnets {
		if slices.Contains(subnets, subnet.ID) {
			zones = append(zones, subnet.Zone)
		}
	}
	return sets.Union(zones)
}

func (c *Candidate) judgeTypes() {
	f, own, zones := &c.Facts, c.Mix().TypeNames(), c.zonesOf(c.State.Subnets)
	for _, name := range sets.InOrder(slices.Concat(own, c.Spec.FallbackTypes)) {
		if runs := f.types[name].Architectures; len(runs) > 0 && f.image.Architecture != "" &&
			!slices.Contains(runs, f.image.Architecture) {
			c.Refuse("image %s is for %s, and the instance type %s is %s: change one of them", f.image.ID,
				f.image.Architecture, name, strings.Join(runs, " or "))
		}
	}
	if f.offerings == nil || len(zones) == 0 {
		return
	}
	bare := zones
	for _, name := range own {
		bare = sets.Without(bare, f.offerings[name])
	}
	sameTypes := c.Green().Type == c.Running.Type || len(c.OwnMix.Types) > 0
	// Auto Scaling works round a zone that lacks the type, and blue may always have done so.
	asBefore := c.Replaces && sameTypes && sets.Within(c.State.Subnets, c.OwnSubnets)
	switch text := fmt.Sprintf("the instance type %s is not offered in %s", describe.List(own), describe.List(bare)); {
	case len(bare) == 0:
	case asBefore && len(bare) < len(zones):
		c.Warn("%s, so all instances will be in the other zones", text)
	default:
		c.Refuse("%s: choose another type, or other subnets", text)
	}
	for _, name := range c.Spec.FallbackTypes {
		if !sets.Overlap(f.offerings[name], c.zonesOf(sets.Union(c.State.Subnets, c.State.Fallback.Subnets))) {
			c.Warn("the fallback type %s is offered in none of the group's zones", name)
		}
	}
}

// judgeHeadroom refuses only when even the smallest way to launch green cannot fit.
func (c *Candidate) judgeHeadroom() {
	if keeper := c.keeper(); keeper != nil {
		keeper.Keep(c.headroomNeeded())
		return
	}
	mix, pooled := c.Mix(), c.pooled()
	for _, spot := range []bool{false, true} {
		if lack := c.lackOfVCPUs(c.demand(c.extra())[spot], spot); lack != "" && mix.ByAttributes {
			c.Warn("blue and green may not fit side by side: with blue's types, %s", lack)
		} else if lack != "" {
			c.Refuse("blue and green do not fit side by side: %s. %s", lack, c.needsLess())
		} else if lack := c.lackOfVCPUs(c.demand(c.extra() + pooled)[spot], spot); lack != "" && !spot {
			c.Warn("green's warm pool may not fill until blue is gone: with it, %s", lack)
		}
	}
	if len(mix.Types) == 0 || len(c.Facts.subnets) == 0 {
		return
	}
	free, usable := 0, sets.Union(c.State.Subnets, c.State.Fallback.Subnets)
	for _, subnet := range c.Facts.subnets {
		if !subnet.Range.IsValid() {
			return // IPv6 does not run out
		}
		if slices.Contains(usable, subnet.ID) {
			free += subnet.Free
		}
	}
	largest := slices.MaxFunc(mix.Types, func(a, b cloud.WeightedType) int { return a.Units - b.Units })
	if need := instancesFor(c.extra(), largest); free < need && len(usable) > 0 {
		c.Refuse(
			"blue and green do not fit side by side: green needs %d addresses, and %s have %d free. Free some, or give --fallback-subnets",
			need,
			describe.List(usable),
			free,
		)
	}
}

func instancesFor(units int, t cloud.WeightedType) int { return (units + t.Units - 1) / t.Units }

// lackOfVCPUs is "" if any of the types fits, or may.
func (c *Candidate) lackOfVCPUs(units int, spot bool) (lack string) {
	f := &c.Facts
	types, _ := c.likelyTypes()
	for _, t := range types {
		quota := c.Cloud.Inventory.Quota(t.Name, spot)
		limit, need := f.limits[quota], instancesFor(units, t)*f.types[t.Name].VCPUs
		unknown := limit == nil || *limit < 0 || f.inUse == nil
		if unknown || need == 0 || f.inUse[quota]+need <= *limit {
			return ""
		}
		lack = cmp.Or(
			lack,
			fmt.Sprintf(
				"green needs %d vCPUs of the %s quota (%s), and %d of its %d are in use. Raise it in Service Quotas, or end other instances",
				need,
				quota.Name,
				quota.Code,
				f.inUse[quota],
				*limit,
			),
		)
	}
	return lack
}

func (c *Candidate) needsLess() string {
	if c.State.InPlace != nil {
		return "A smaller --surge needs less"
	}
	return "--in-place with a --surge needs less"
}
