package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// This file checks that green can launch, and fits beside blue.

func (p *planner) mix() cloud.Mix {
	var mix cloud.Mix
	if p.blue != nil {
		mix = p.blue.Mix
	}
	if len(mix.Types) == 0 && !mix.ByAttributes && p.source.Type != "" {
		mix.Types = []cloud.WeightedType{{Name: p.source.Type, Units: 1}}
	}
	mix.ByAttributes = mix.ByAttributes || len(mix.Types) == 0 && p.source.ByAttributes
	if p.source.Spot {
		mix.OnDemandBase, mix.SpotPercent = 0, 100
	}
	return mix
}

// likelyTypes is what green's room is counted with. Where attributes choose, that is a guess: the types that blue runs now.
func (p *planner) likelyTypes() (types []cloud.WeightedType, guessed bool) {
	if mix := p.mix(); !mix.ByAttributes || p.blue == nil {
		return mix.Types, false
	}
	for _, instance := range p.blue.Instances {
		if t := (cloud.WeightedType{Name: instance.Type, Units: instance.Units}); t.Name != "" && !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	return types, true
}

func typeNames(types []cloud.WeightedType) []string {
	var names []string
	for _, t := range types {
		names = append(names, t.Name)
	}
	return names
}

// demand is the units that green needs On-Demand (false) and as Spot (true).
func (p *planner) demand(units int) map[bool]int {
	mix := p.mix()
	spot := max(units-mix.OnDemandBase, 0) * mix.SpotPercent / 100
	return map[bool]int{false: units - spot, true: spot}
}

func (p *planner) launchChecks() []check {
	inventory, f := p.cloud.Inventory, &p.facts
	checks := []check{{"the limit on groups", func(ctx context.Context) error {
		used, limit, err := inventory.GroupLimit(ctx)
		if limit > 0 && used >= limit && p.keeper() == nil {
			return orchestrator.Refuse("the region has %d of the %d groups that it may have, and green needs one more: delete one, or raise the quota", used, limit)
		}
		return err
	}}}
	likely, guessed := p.likelyTypes()
	own, byAttributes := typeNames(likely), p.mix().ByAttributes
	switch {
	case p.source.Ref.ID == "":
	case byAttributes && len(own) > 0:
		p.warn("the instance types are chosen by attributes, so their zones and a dry run were not checked, and the vCPUs are counted as for blue's %s", some(own))
	case byAttributes:
		p.warn("the instance types are chosen by attributes, so their zones, the vCPU quota and a dry run were not checked")
	case len(own) == 0:
		p.refuse("launch template %s:%s names no instance type: give it one", p.source.Name, p.source.Ref.Version)
	}
	if len(own) == 0 {
		return checks
	}
	types := union(own, p.spec.FallbackTypes)
	checks = append(checks,
		check{"the instance type", func(ctx context.Context) (err error) {
			if f.types, err = inventory.InstanceTypes(ctx, types); errors.Is(err, cloud.ErrRejected) {
				return orchestrator.Refuse("%w. Correct the template, the group or --fallback-types", err)
			}
			return err
		}},
		check{"the use of the vCPU quota", func(ctx context.Context) (err error) {
			f.inUse, err = inventory.VCPUsInUse(ctx)
			return err
		}})
	if guessed {
		return append(checks, p.quotaChecks(own)...)
	}
	checks = append(checks, check{"the offering of the instance type", func(ctx context.Context) (err error) {
		f.offerings, err = inventory.Offerings(ctx, types)
		return err
	}})
	if p.source.Ref.ID != "" {
		launch := cloud.Launch{Template: p.source.Ref, Image: p.spec.AMI, Type: own[0], Subnet: cmp.Or(p.work.Subnets...)}
		checks = append(checks, check{"a dry run of the launch", func(ctx context.Context) error {
			err := inventory.DryRun(ctx, launch)
			if errors.Is(err, cloud.ErrRejected) || errors.Is(err, cloud.ErrNotFound) {
				f.dryRun, err = err, nil
			}
			return err
		}})
	}
	return append(checks, p.quotaChecks(own)...)
}

func (p *planner) quotaChecks(types []string) (checks []check) {
	p.facts.limits = map[cloud.Quota]*int{}
	for _, spot := range []bool{false, true} {
		for _, name := range types {
			quota := p.cloud.Inventory.Quota(name, spot)
			if quota.Code == "" || p.demand(p.work.Needed)[spot] == 0 || p.facts.limits[quota] != nil {
				continue
			}
			limit := new(-1)
			p.facts.limits[quota] = limit
			checks = append(checks, check{"the " + quota.Name + " vCPU quota", func(ctx context.Context) error {
				value, err := p.cloud.Inventory.VCPULimit(ctx, quota)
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
func (p *planner) judgeDryRun() {
	if p.facts.dryRun != nil && len(p.refusals) == 0 {
		p.refuse("%v. Correct launch template %s:%s", p.facts.dryRun, p.source.Name, p.source.Ref.Version)
	}
}

func (p *planner) zonesOf(subnets []string) []string {
	var zones []string
	for _, subnet := range p.facts.subnets {
		if slices.Contains(subnets, subnet.ID) {
			zones = append(zones, subnet.Zone)
		}
	}
	return union(zones)
}

func (p *planner) judgeTypes() {
	f, own, zones := &p.facts, typeNames(p.mix().Types), p.zonesOf(p.work.Subnets)
	for _, name := range inOrder(slices.Concat(own, p.spec.FallbackTypes)) {
		if runs := f.types[name].Architectures; len(runs) > 0 && f.image.Architecture != "" && !slices.Contains(runs, f.image.Architecture) {
			p.refuse("image %s is for %s, and the instance type %s is %s: change one of them", f.image.ID, f.image.Architecture, name, strings.Join(runs, " or "))
		}
	}
	if f.offerings == nil || len(zones) == 0 {
		return
	}
	bare := zones
	for _, name := range own {
		bare = without(bare, f.offerings[name])
	}
	// Auto Scaling works round a zone that lacks the type, and blue may always have done so.
	asBefore := p.blue != nil && (p.source.Type == p.running.Type || len(p.blue.Mix.Types) > 0) && within(p.work.Subnets, p.blue.Subnets)
	switch text := fmt.Sprintf("the instance type %s is not offered in %s", some(own), some(bare)); {
	case len(bare) == 0:
	case asBefore && len(bare) < len(zones):
		p.warn("%s, so all instances will be in the other zones", text)
	default:
		p.refuse("%s: choose another type, or other subnets", text)
	}
	for _, name := range p.spec.FallbackTypes {
		if !overlap(f.offerings[name], p.zonesOf(union(p.work.Subnets, p.work.Fallback.Subnets))) {
			p.warn("the fallback type %s is offered in none of the group's zones", name)
		}
	}
}

// judgeRoom refuses only when even the smallest way to launch green cannot fit.
func (p *planner) judgeRoom() {
	if keeper := p.keeper(); keeper != nil {
		keeper.Keep(p.roomNeeded())
		return
	}
	mix, pooled := p.mix(), 0
	if p.blue != nil {
		pooled = p.blue.Pooled
	}
	for _, spot := range []bool{false, true} {
		if lack := p.lackOfVCPUs(p.demand(p.work.Needed)[spot], spot); lack != "" && mix.ByAttributes {
			p.warn("blue and green may not fit side by side: with blue's types, %s", lack)
		} else if lack != "" {
			p.refuse("blue and green do not fit side by side: %s", lack)
		} else if lack := p.lackOfVCPUs(p.demand(p.work.Needed + pooled)[spot], spot); lack != "" && !spot {
			p.warn("green's warm pool may not fill until blue is gone: with it, %s", lack)
		}
	}
	if len(mix.Types) == 0 || len(p.facts.subnets) == 0 {
		return
	}
	free, usable := 0, union(p.work.Subnets, p.work.Fallback.Subnets)
	for _, subnet := range p.facts.subnets {
		if !subnet.Range.IsValid() {
			return // IPv6 does not run out
		}
		if slices.Contains(usable, subnet.ID) {
			free += subnet.Free
		}
	}
	largest := slices.MaxFunc(mix.Types, func(a, b cloud.WeightedType) int { return a.Units - b.Units })
	if need := instancesFor(p.work.Needed, largest); free < need && len(usable) > 0 {
		p.refuse("blue and green do not fit side by side: green needs %d addresses, and %s have %d free. Free some, or give --fallback-subnets", need, some(usable), free)
	}
}

func instancesFor(units int, t cloud.WeightedType) int { return (units + t.Units - 1) / t.Units }

// lackOfVCPUs is "" if any of the types fits, or may.
func (p *planner) lackOfVCPUs(units int, spot bool) (lack string) {
	f := &p.facts
	types, _ := p.likelyTypes()
	for _, t := range types {
		quota := p.cloud.Inventory.Quota(t.Name, spot)
		limit, need := f.limits[quota], instancesFor(units, t)*f.types[t.Name].VCPUs
		if limit == nil || *limit < 0 || f.inUse == nil || need == 0 || f.inUse[quota]+need <= *limit {
			return ""
		}
		lack = cmp.Or(lack, fmt.Sprintf("green needs %d vCPUs of the %s quota (%s), and %d of its %d are in use. Raise it in Service Quotas, or end other instances",
			need, quota.Name, quota.Code, f.inUse[quota], *limit))
	}
	return lack
}
