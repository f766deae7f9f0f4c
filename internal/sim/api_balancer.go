package sim

import (
	"cmp"
	"slices"
)

var balancerActions = map[string]queryAction{
	"DescribeTargetGroups": func(w *World, in *node) ([]*node, *fault) {
		names, arns := in.strs("Names"), in.strs("TargetGroupArns")
		if len(names) > 0 && len(arns) > 0 {
			return nil, invalid("Target group names and target group ARNs cannot be specified at the same time")
		}
		var found []*node
		balancer := in.str("LoadBalancerArn")
		for _, tg := range w.TargetGroups {
			isBehind := balancer == "" || w.named(tg) && tg.balancerARN() == balancer
			if tg.Kind != classic && isBehind &&
				(len(names)+len(arns) == 0 || slices.Contains(names, tg.Name) || slices.Contains(arns, tg.ARN)) {
				found = append(found, w.describeTargetGroup(tg))
			}
		}
		for i := len(found) - 1; i >= 0; i-- {
			if w.recall(targetGroupKey+found[i].str("TargetGroupArn"), func() *node { return found[i] }) == nil {
				found = slices.Delete(found, i, i+1)
			}
		}
		if len(found) < len(names)+len(arns) {
			return nil, noTargetGroup()
		}
		if len(names)+len(arns) == 0 {
			return w.marked(branch("TargetGroups", found...), in)
		}
		return []*node{branch("TargetGroups", found...)}, nil
	},

	"DescribeLoadBalancers": describeBalancers,

	"DescribeLoadBalancerAttributes": onBalancer(func(_ *World, tg *TargetGroup) *node {
		return branch("Attributes", member(leaf("Key", "load_balancing.cross_zone.enabled"), leaf("Value", !tg.Zonal)))
	}),

	"DescribeTargetGroupAttributes": onTargetGroup(func(_ *World, tg *TargetGroup) *node {
		attribute := func(key string, value any) *node { return member(leaf("Key", key), leaf("Value", value)) }
		return branch(
			"Attributes",
			attribute("deregistration_delay.timeout_seconds", int(tg.Drain.Seconds())),
			attribute("slow_start.duration_seconds", int(tg.SlowStart.Seconds())),
			attribute("stickiness.enabled", tg.Cookie != ""),
			attribute("stickiness.type", cmp.Or(tg.Cookie, "lb_cookie")),
			attribute("load_balancing.cross_zone.enabled", "use_load_balancer_configuration"),
			attribute("target_group_health.unhealthy_state_routing.minimum_healthy_targets.count", tg.MinHealthy),
			attribute("target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage", "off"),
		)
	}),

	// A target that is not registered is no error.
	"DeregisterTargets": func(w *World, in *node) ([]*node, *fault) {
		return onTargetGroup(func(w *World, tg *TargetGroup) *node {
			var ids []string
			for _, named := range in.get("Targets").items() {
				if named.number("Port", 80) == 80 {
					ids = append(ids, named.str("Id"))
				}
			}
			w.deregisterByID(tg, ids)
			return nil
		})(w, in)
	},

	"DescribeTargetHealth": func(w *World, in *node) ([]*node, *fault) {
		return onTargetGroup(func(w *World, tg *TargetGroup) *node {
			w.tell(Happening{Kind: HealthRead, TargetGroup: tg})
			return narrowHealth(w.recall(healthKey+tg.ARN, func() *node { return describeTargets(tg) }), in)
		})(w, in)
	},
}

// narrowHealth answers for the targets that a call names, even those that are not registered.
func narrowHealth(all, in *node) *node {
	if in.get("Targets") == nil {
		return all
	}
	return list(all.name, in.get("Targets").items(), func(asked *node) *node {
		id := asked.str("Id")
		unused := member(branch("Target", leaf("Id", id)),
			branch("TargetHealth", leaf("State", "unused"), leaf("Reason", "Target.NotRegistered")))
		return cmp.Or(find(all.children, func(t *node) bool { return t.str("Target", "Id") == id }), unused)
	})
}

func (tg *TargetGroup) balancerARN() string {
	if tg.balancer == nil {
		return "loadbalancer/none"
	}
	return tg.balancer.arn("loadbalancer")
}

func (w *World) describeTargetGroup(tg *TargetGroup) *node {
	protocol := "HTTP"
	if tg.Kind == network {
		protocol = "TCP"
	}
	return member(leaf("TargetGroupArn", tg.ARN), leaf("TargetGroupName", tg.Name), leaf("Protocol", protocol),
		leaf("Port", 80), leaf("TargetType", "instance"), leaf("VpcId", tg.vpcID()),
		when(tg.GRPC, leaf("ProtocolVersion", "GRPC")), when(tg.GRPC, branch("Matcher", leaf("GrpcCode", grpcOK))),
		leaf("HealthCheckPort", "traffic-port"), leaf("HealthCheckIntervalSeconds", int(tg.Interval.Seconds())),
		leaf("HealthyThresholdCount", tg.HealthyThreshold), leaf("UnhealthyThresholdCount", tg.UnhealthyThreshold),
		branch("LoadBalancerArns", when(w.named(tg), textMember(tg.balancerARN()))))
}

func (w *World) subnetsOfBalancer(tg *TargetGroup) []*Subnet {
	return slices.DeleteFunc(slices.Clone(w.Subnets), func(s *Subnet) bool {
		return !slices.Contains(w.zonesOf(tg), s.Zone)
	})
}

func onBalancer(describe func(*World, *TargetGroup) *node) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		arn := in.str("LoadBalancerArn")
		if tg := find(w.TargetGroups, func(tg *TargetGroup) bool { return tg.balancerARN() == arn }); tg != nil {
			return []*node{describe(w, tg)}, nil
		}
		return nil, noBalancer()
	}
}

func noTargetGroup() *fault {
	return refuse("TargetGroupNotFound", "One or more target groups not found")
}

func onTargetGroup(describe func(*World, *TargetGroup) *node) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		tg := w.TargetGroup(in.str("TargetGroupArn"))
		if tg == nil || tg.Kind == classic || tg.ARN != in.str("TargetGroupArn") {
			return nil, noTargetGroup()
		}
		return []*node{describe(w, tg)}, nil
	}
}

var reasonTexts = map[string]string{
	"Elb.InitialHealthChecking":       "Initial health checks in progress",
	"Target.ResponseCodeMismatch":     "Health checks failed with these codes: [502]",
	"Target.Timeout":                  "Request timed out",
	"Target.FailedHealthChecks":       "Health checks failed",
	"Target.DeregistrationInProgress": "Target deregistration is in progress",
	"Target.InvalidState":             "Target is in the stopped state",
	"Target.NotInUse":                 "Target group is not configured to receive traffic from the load balancer",
}

func describeTargets(tg *TargetGroup) *node {
	return list("TargetHealthDescriptions", tg.targets, func(t *target) *node {
		return member(
			branch("Target", leaf("Id", t.instance.ID), leaf("Port", 80)),
			branch(
				"TargetHealth",
				leaf("State", t.state),
				when(t.reason != "", leaf("Reason", t.reason)),
				when(t.reason != "", leaf("Description", reasonTexts[t.reason])),
			))
	})
}

func (w *World) deregisterByID(tg *TargetGroup, ids []string) {
	if w.Timing.Stale > 0 {
		w.remember(healthKey+tg.ARN, describeTargets(tg))
	}
	for _, t := range tg.targets {
		if slices.Contains(ids, t.instance.ID) {
			w.tell(Happening{Kind: GroupDetaching, Group: t.instance.Group, TargetGroup: tg})
			t.instance.deregistered = append(t.instance.deregistered, tg)
			w.deregister(tg, t.instance)
		}
	}
}
