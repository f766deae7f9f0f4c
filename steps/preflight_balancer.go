package steps

import (
	"net/netip"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
)

// This file checks that the balancers can reach green, and let blue go gently.

// unreached lists those of the subnets that some balancer is known not to serve.
func (p *planner) unreached(ids []string) []string {
	var unreached []string
	for _, subnet := range p.facts.subnets {
		for _, b := range p.facts.balancers {
			if slices.Contains(ids, subnet.ID) && (len(b.Zones) > 0 && !slices.Contains(b.Zones, subnet.Zone) || b.VPC != "" && b.VPC != subnet.VPC) {
				unreached = append(unreached, subnet.ID)
			}
		}
	}
	return union(unreached)
}

func (p *planner) chooseFallback() {
	subnets := without(inOrder(p.spec.FallbackSubnets), p.work.Subnets)
	unreached := p.unreached(subnets)
	if len(unreached) > 0 {
		p.warn("the load balancer does not reach the fallback subnet %s, so it will not be used: enable its zone on the balancer", some(unreached))
	}
	p.work.Fallback = cloud.Fallback{Subnets: without(subnets, unreached), Types: without(inOrder(p.spec.FallbackTypes), typeNames(p.mix().Types))}
	if len(p.work.Fallback.Types) > 0 && (p.mix().ByAttributes || p.source.Spot) {
		p.refuse("AWS does not let --fallback-types join types that are chosen by attributes, or a template that asks for Spot: widen the attributes, or move Spot to a mixed instances policy")
	}
	if len(p.work.Fallback.Types) > 0 {
		p.work.Fallback.FirstType = p.source.Type
	}
}

func (p *planner) judgeBalancers() {
	switch unreached := p.unreached(p.work.Subnets); {
	case len(unreached) == 0:
	case len(unreached) == len(p.work.Subnets):
		p.refuse("the load balancer reaches none of the subnets %s: enable their zones on it, or give other --subnets", some(unreached))
	default:
		p.warn("the load balancer does not reach %s, so an instance there can never be healthy: enable its zone on the balancer", some(unreached))
	}
	for _, tg := range p.targetGroups {
		name := describeTargetGroup(tg.ARN)
		if least := time.Duration(tg.Passes) * tg.Interval; p.spec.HealthTimeout <= least {
			p.warn("--health-timeout is %s, and %s takes %s (%d checks, %s apart) to pass an instance that failed a check while it booted: give it that and the boot time",
				p.spec.HealthTimeout, name, least, tg.Passes, tg.Interval)
		}
		if b := p.facts.balancers[tg.Balancer]; b != nil && p.facts.hasIngress && tg.HealthPort > 0 && !admits(p.facts.ingress, tg.HealthPort, b) {
			p.warn("no rule of the security group %s lets the health check of %s in on port %d: admit the load balancer", some(p.source.SecurityGroups), name, tg.HealthPort)
		}
		if p.blue != nil {
			p.judgeDraining(tg, name)
		}
	}
}

// admits gives the benefit of the doubt to an address range when the balancer's are not known.
func admits(rules []cloud.Ingress, port int, b *placedBalancer) bool {
	return len(b.Zones) == 0 || slices.ContainsFunc(rules, func(rule cloud.Ingress) bool {
		return rule.FromPort <= port && port <= rule.ToPort && (overlap(union(rule.Groups), union(b.SecurityGroups)) ||
			slices.ContainsFunc(rule.Ranges, func(admitted netip.Prefix) bool {
				return len(b.subnets) == 0 || slices.ContainsFunc(b.subnets, func(s cloud.Subnet) bool { return admitted.Overlaps(s.Range) })
			}))
	})
}

func (p *planner) judgeDraining(tg cloud.TargetGroup, name string) {
	if tg.Drain == 0 && isClassic(tg.ARN) {
		p.warn("connection draining is off in %s, which cuts the requests that are on blue when it is detached: turn it on", name)
	}
	if tg.KeepsConnections {
		p.note("The %s leaves connections open after the drain. Any that last longer end with blue's instances.", name)
	}
	if zones := len(p.zonesOf(p.work.Subnets)); tg.Zonal && p.work.Needed < zones {
		p.warn("cross-zone balancing is off for %s, and green is too small to be in all %d zones. If it lands in another than blue's, clients that hold the old address fail for a minute: turn cross-zone on",
			name, zones)
	}
}
