package sim

var balancerActions = map[string]queryAction{
	"DescribeTargetGroups": func(w *World, in *node) ([]*node, *fault) {
		names, arns := in.strs("Names"), in.strs("TargetGroupArns")
		if len(names) > 0 && len(arns) > 0 {
			return nil, invalid("Target group names and target group ARNs cannot be specified at the same time")
		}
		found := branch("TargetGroups")
		for _, id := range append(names, arns...) {
			tg := w.TargetGroup(id)
			if tg == nil {
				return nil, noTargetGroup()
			}
			balancer := "arn:aws:elasticloadbalancing:" + Region + ":" + Account + ":loadbalancer/app/main/0123456789abcdef"
			found.children = append(found.children, member(
				leaf("TargetGroupArn", tg.ARN), leaf("TargetGroupName", tg.Name), leaf("Protocol", "HTTP"), leaf("Port", 80), leaf("TargetType", "instance"),
				leaf("HealthCheckIntervalSeconds", int(tg.Interval.Seconds())), leaf("HealthyThresholdCount", tg.HealthyThreshold),
				leaf("UnhealthyThresholdCount", tg.UnhealthyThreshold), branch("LoadBalancerArns", when(!tg.NoListener, textMember(balancer)))))
		}
		return []*node{found}, nil
	},

	"DescribeTargetGroupAttributes": onTargetGroup(func(_ *World, tg *TargetGroup) *node {
		attribute := func(key string, value any) *node { return member(leaf("Key", key), leaf("Value", value)) }
		return branch("Attributes",
			attribute("deregistration_delay.timeout_seconds", int(tg.Drain.Seconds())),
			attribute("load_balancing.cross_zone.enabled", "use_load_balancer_configuration"),
			attribute("target_group_health.unhealthy_state_routing.minimum_healthy_targets.count", tg.MinHealthy),
			attribute("target_group_health.unhealthy_state_routing.minimum_healthy_targets.percentage", "off"))
	}),

	// A target that is not registered is no error.
	"DeregisterTargets": func(w *World, in *node) ([]*node, *fault) {
		return onTargetGroup(func(w *World, tg *TargetGroup) *node {
			if w.Timing.Stale > 0 {
				w.remember(healthKey+tg.ARN, describeTargets(tg))
			}
			for _, named := range in.get("Targets").items() {
				if t := find(tg.targets, func(t *target) bool { return t.instance.ID == named.str("Id") }); t != nil && named.number("Port", 80) == 80 {
					w.tell(Happening{Kind: GroupDetaching, Group: t.instance.Group, TargetGroup: tg})
					w.deregister(tg, t.instance)
				}
			}
			return nil
		})(w, in)
	},

	"DescribeTargetHealth": onTargetGroup(func(w *World, tg *TargetGroup) *node {
		w.tell(Happening{Kind: HealthRead, TargetGroup: tg})
		return w.recall(healthKey+tg.ARN, func() *node { return describeTargets(tg) })
	}),
}

func noTargetGroup() *fault {
	return refuse("TargetGroupNotFound", "One or more target groups not found")
}

func onTargetGroup(describe func(*World, *TargetGroup) *node) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		tg := w.TargetGroup(in.str("TargetGroupArn"))
		if tg == nil || tg.ARN != in.str("TargetGroupArn") {
			return nil, noTargetGroup()
		}
		return []*node{describe(w, tg)}, nil
	}
}

var reasonTexts = map[string]string{
	"Elb.InitialHealthChecking":       "Initial health checks in progress",
	"Target.ResponseCodeMismatch":     "Health checks failed with these codes: [502]",
	"Target.FailedHealthChecks":       "Health checks failed",
	"Target.DeregistrationInProgress": "Target deregistration is in progress",
	"Target.NotInUse":                 "Target group is not configured to receive traffic from the load balancer",
}

func describeTargets(tg *TargetGroup) *node {
	return list("TargetHealthDescriptions", tg.targets, func(t *target) *node {
		return member(
			branch("Target", leaf("Id", t.instance.ID), leaf("Port", 80)),
			branch("TargetHealth", leaf("State", t.state),
				when(t.reason != "", leaf("Reason", t.reason)), when(t.reason != "", leaf("Description", reasonTexts[t.reason]))))
	})
}
