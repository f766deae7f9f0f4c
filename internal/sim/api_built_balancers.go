package sim

import (
	"slices"
	"strings"
)

// This file has the calls that make and delete Application Load Balancers and their listeners.

var builtBalancerActions = map[string]queryAction{
	"CreateLoadBalancer": createBalancer,
	"CreateListener":     createListener,

	// One that does not exist is no error.
	"DeleteLoadBalancer": func(w *World, in *node) ([]*node, *fault) {
		if b := w.builtBalancer(in.str("LoadBalancerArn")); b != nil {
			b.deleted = true
			w.After(listenersLinger, func() {
				for _, rule := range w.rules {
					rule.deleted = rule.deleted || rule.balancer == b.balancer
				}
				w.rules = slices.DeleteFunc(w.rules, func(r *Rule) bool { return r.balancer == b.balancer })
			})
			w.After(interfacesLinger, func() {
				w.built.balancers = slices.DeleteFunc(w.built.balancers, func(o *builtBalancer) bool { return o == b })
			})
		}
		return nil, nil
	},
}

func noBalancer() *fault {
	return refuse("LoadBalancerNotFound", "One or more load balancers not found")
}

func (w *World) builtBalancer(nameOrARN string) *builtBalancer {
	return find(w.built.balancers, func(b *builtBalancer) bool {
		return !b.deleted && (b.name == nameOrARN || b.arn("loadbalancer") == nameOrARN)
	})
}

func (w *World) describeBuiltBalancer(b *builtBalancer) *node {
	state := "active"
	if w.now.Before(b.active) {
		state = "provisioning"
	}
	return branch("LoadBalancers", member(
		leaf("LoadBalancerArn", b.arn("loadbalancer")), leaf("LoadBalancerName", b.name),
		leaf("Type", b.kind), leaf("DNSName", b.dnsName()), leaf("VpcId", b.vpc), branch("State", leaf("Code", state)),
		list("SecurityGroups", b.securityGroups, textMember),
		list("AvailabilityZones", b.subnets, func(id string) *node {
			return member(leaf("ZoneName", w.Subnet(id).Zone), leaf("SubnetId", id))
		})))
}

// createBalancer is idempotent for the same name.
func createBalancer(w *World, in *node) ([]*node, *fault) {
	b := &builtBalancer{
		balancer: &balancer{region: w.Region, name: in.str("Name"), kind: "application", minutes: map[int64]*minute{}},
		subnets:  in.strs("Subnets"), securityGroups: in.strs("SecurityGroups"),
		public: in.str("Scheme") != "internal", active: w.now.Add(balancerProvisioning),
	}
	if same := w.builtBalancer(b.name); same != nil {
		return []*node{w.describeBuiltBalancer(same)}, nil
	}
	zones := map[string]bool{}
	for _, id := range b.subnets {
		subnet, failed := w.visiblePart(kindSubnet, id)
		if failed != nil {
			return nil, refuse("SubnetNotFound", "%s", failed.message)
		}
		b.vpc, zones[w.Subnet(id).Zone] = subnet.vpc, true
	}
	for _, id := range b.securityGroups {
		if group, failed := w.visiblePart(kindSecurityGroup, id); failed != nil || group.vpc != b.vpc {
			return nil, refuse("InvalidSecurityGroup", "One or more security groups are invalid")
		}
	}
	switch {
	case !targetGroupName.MatchString(b.name) || strings.HasPrefix(b.name, "internal-"):
		return nil, invalid("The load balancer name '%s' is not valid", b.name)
	case len(zones) < 2:
		return nil, invalid("At least two subnets in two different Availability Zones must be specified")
	case b.public && w.partIn(b.vpc, kindGateway) == nil:
		return nil, refuse("InvalidSubnet", "VPC %s has no internet gateway", b.vpc)
	}
	w.built.balancers = append(w.built.balancers, b)
	return []*node{w.describeBuiltBalancer(b)}, nil
}

// createListener makes one that gets no requests but those of World.Request.
func createListener(w *World, in *node) ([]*node, *fault) {
	b := w.builtBalancer(in.str("LoadBalancerArn"))
	if b == nil {
		return nil, noBalancer()
	}
	rule := &Rule{Port: in.number("Port", 0), balancer: b.balancer}
	if taken, _ := w.defaultRule(rule.listenerARN()); taken != nil {
		return nil, refuse("DuplicateListener", "A listener already exists on this port for this load balancer")
	}
	if failed := w.takeActions(rule, in.get("DefaultActions"), false); failed != nil {
		return nil, failed
	}
	if slices.ContainsFunc(rule.Weights, func(to Weight) bool { return to.TargetGroup.vpcID() != b.vpc }) {
		return nil, refuse("InvalidConfigurationRequest", "The target groups must be in the load balancer's VPC")
	}
	rule.routing, w.rules = rule.Weights, append(w.rules, rule)
	return []*node{branch("Listeners", member(leaf("ListenerArn", rule.listenerARN()), leaf("Port", rule.Port)))}, nil
}
