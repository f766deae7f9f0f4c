package preflight

import (
	"net/netip"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

// This file checks that the balancers can reach green, and let blue go gently.

// unreached lists those of the subnets that some balancer is known not to serve.
func (c *Candidate) unreached(ids []string) []string {
	var unreached []string
	for _, subnet := range c.Facts.subnets {
		for _, b := range c.Facts.balancers {
			otherZone := len(b.Zones) > 0 && !slices.Contains(b.Zones, subnet.Zone)
			otherVPC := b.VPC != "" && b.VPC != subnet.VPC
			if slices.Contains(ids, subnet.ID) && (otherZone || otherVPC) {
				unreached = append(unreached, subnet.ID)
			}
		}
	}
	return sets.Union(unreached)
}

func (c *Candidate) chooseFallback() {
	subnets := sets.Without(sets.InOrder(c.Spec.FallbackSubnets), c.State.Subnets)
	unreached := c.unreached(subnets)
	if len(unreached) > 0 {
		c.Warn(
			"the load balancer does not reach the fallback subnet %s, so it will not be used: enable its zone on the load balancer",
			describe.List(unreached),
		)
	}
	c.State.Fallback = cloud.Fallback{
		Subnets: sets.Without(subnets, unreached),
		Types:   sets.Without(sets.InOrder(c.Spec.FallbackTypes), c.Mix().TypeNames()),
	}
	if len(c.State.Fallback.Types) > 0 && (c.Mix().ByAttributes || c.Source.Spot) {
		c.Refuse(
			"AWS does not let --fallback-types join types that are chosen by attributes, or a template that asks for Spot: widen the attributes, or move Spot to a mixed instances policy",
		)
	}
	if len(c.State.Fallback.Types) > 0 {
		c.State.Fallback.FirstType = c.Green().Type
	}
}

func (c *Candidate) judgeBalancers() {
	switch unreached := c.unreached(c.State.Subnets); {
	case len(unreached) == 0:
	case len(unreached) == len(c.State.Subnets):
		c.Refuse(
			"the load balancer reaches none of the subnets %s: enable their zones on it, or give other --subnets",
			describe.List(unreached))
	default:
		c.Warn(
			"the load balancer does not reach %s, so an instance there can never be healthy: enable its zone on the load balancer",
			describe.List(unreached),
		)
	}
	for _, tg := range c.TargetGroups {
		name := describe.TargetGroup(tg.ARN)
		if least := time.Duration(tg.Passes) * tg.Interval; c.Spec.HealthTimeout <= least {
			c.Warn(
				"--health-timeout is %s, and %s takes %s (%d checks, %s apart) to pass an instance that failed a check while it booted: give it that and the boot time",
				c.Spec.HealthTimeout,
				name,
				least,
				tg.Passes,
				tg.Interval,
			)
		}
		b := c.Facts.balancers[tg.Balancer]
		known := b != nil && c.Facts.hasIngress && tg.HealthPort > 0
		if known && !admits(c.Facts.ingress, tg.HealthPort, b) {
			c.Warn(
				"no rule of the security group %s lets the health check of %s in on port %d: admit the load balancer",
				describe.List(c.Source.SecurityGroups), name, tg.HealthPort)
		}
		if c.Replaces {
			c.judgeDraining(tg, name)
		}
	}
}

// admits gives the benefit of the doubt to an address range when the balancer's are not known.
func admits(rules []cloud.Ingress, port int, b *placedBalancer) bool {
	coversBalancer := func(admitted netip.Prefix) bool {
		overlaps := func(s cloud.Subnet) bool { return admitted.Overlaps(s.Range) }
		return len(b.subnets) == 0 || slices.ContainsFunc(b.subnets, overlaps)
	}
	return len(b.Zones) == 0 || slices.ContainsFunc(rules, func(rule cloud.Ingress) bool {
		coversPort := rule.FromPort <= port && port <= rule.ToPort
		byGroup := sets.Overlap(sets.Union(rule.Groups), sets.Union(b.SecurityGroups))
		return coversPort && (byGroup || slices.ContainsFunc(rule.Ranges, coversBalancer))
	})
}

func (c *Candidate) judgeDraining(tg cloud.TargetGroup, name string) {
	if tg.Drain == 0 && state.IsClassic(tg.ARN) {
		c.Warn(
			"connection draining is off in %s, which cuts the requests that are on blue when it is detached: turn it on",
			name,
		)
	}
	if tg.KeepsConnections {
		c.Note("The %s leaves connections open after the drain. Any that last longer end with blue's instances.", name)
	}
	if zones := len(c.zonesOf(c.State.Subnets)); tg.Zonal && c.State.RequiredCapacity < zones {
		c.Warn(
			"cross-zone load balancing is off for %s, and green is too small to be in all %d zones. If it lands in another than blue's, clients that hold the old address fail for a minute: turn cross-zone on",
			name,
			zones,
		)
	}
}
