package sim

import (
	"slices"
)

// This file describes load balancers and their listeners, to one who may not yet know any ARN.

// describeBalancers has those that calls have built, and those that came with a target group.
func describeBalancers(w *World, in *node) ([]*node, *fault) {
	var all []*node
	seen := map[*balancer]bool{nil: true}
	for _, b := range w.built.balancers {
		if seen[b.balancer] = true; !b.deleted {
			all = append(all, w.describeBuiltBalancer(b).children...)
		}
	}
	names, arns := in.strs("Names"), in.strs("LoadBalancerArns")
	for _, tg := range w.TargetGroups {
		isAskedFor := len(arns) == 0 || slices.Contains(arns, tg.balancerARN())
		if isAskedFor && tg.Kind != classic && !seen[tg.balancer] {
			seen[tg.balancer], all = true, append(all, w.describeBalancerOf(tg))
		}
	}
	found := only(only(all, "LoadBalancerName", names), "LoadBalancerArn", arns)
	if len(found) < len(merged(names, arns)) {
		return nil, noBalancer()
	}
	return w.marked(branch("LoadBalancers", found...), in)
}

func (w *World) describeBalancerOf(tg *TargetGroup) *node {
	return member(
		leaf("LoadBalancerArn", tg.balancerARN()), leaf("LoadBalancerName", tg.balancer.name),
		leaf("Type", tg.balancer.kind), branch("State", leaf("Code", "active")), leaf("VpcId", vpc),
		branch("SecurityGroups", textMember(balancerSecurityGroup)),
		list("AvailabilityZones", w.subnetsOfBalancer(tg), func(s *Subnet) *node {
			return member(leaf("ZoneName", s.Zone), leaf("SubnetId", s.ID))
		}))
}

func describeListeners(w *World, in *node) ([]*node, *fault) {
	balancer, listeners := in.str("LoadBalancerArn"), in.strs("ListenerArns")
	if balancer == "" && len(listeners) == 0 {
		return nil, invalid("You must specify either listener ARNs or a load balancer ARN")
	}
	defaults := slices.DeleteFunc(w.Rules(), func(r *Rule) bool {
		isAskedFor := r.balancer.arn("loadbalancer") == balancer || slices.Contains(listeners, r.listenerARN())
		return r.Priority > 0 || !isAskedFor
	})
	if len(defaults) < len(listeners) {
		return nil, noListener()
	}
	return w.marked(list("Listeners", defaults, func(r *Rule) *node {
		return member(leaf("ListenerArn", r.listenerARN()), leaf("LoadBalancerArn", r.balancer.arn("loadbalancer")),
			leaf("Port", r.Port), branch("DefaultActions", describeRule(r).get("Actions").children...))
	}), in)
}

func noListener() *fault { return refuse("ListenerNotFound", "One or more listeners not found") }

func describeAskedRules(w *World, in *node) ([]*node, *fault) {
	listener, arns := in.str("ListenerArn"), in.strs("RuleArns")
	if listener != "" {
		return w.marked(w.recall(rulesKey+listener, func() *node { return w.describeRules(listener) }), in)
	}
	if len(arns) == 0 {
		return nil, invalid("You must specify either listener rule ARNs or a listener ARN")
	}
	found := only(list("", w.Rules(), describeRule).children, "RuleArn", arns)
	if len(found) < len(arns) {
		return nil, noRule()
	}
	return []*node{branch("Rules", found...)}, nil
}

func noRule() *fault { return refuse("RuleNotFound", "One or more rules not found") }
