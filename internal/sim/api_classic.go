package sim

import "cmp"

var classicActions = map[string]queryAction{
	"DescribeLoadBalancers": onClassic(func(w *World, tg *TargetGroup, _ *node) *node {
		return branch("LoadBalancerDescriptions", member(
			leaf("LoadBalancerName", tg.Name),
			leaf("VPCId", vpc),
			list("AvailabilityZones", w.zonesOf(tg), textMember),
			branch("SecurityGroups", textMember(balancerSecurityGroup)),
			list("Subnets", w.subnetsOfBalancer(tg), func(s *Subnet) *node { return textMember(s.ID) }),
			branch("HealthCheck", leaf("Target", "HTTP:80/ping"), leaf("Interval", int(tg.Interval.Seconds())),
				leaf("HealthyThreshold", tg.HealthyThreshold), leaf("UnhealthyThreshold", tg.UnhealthyThreshold)),
		))
	}),

	"DescribeLoadBalancerAttributes": onClassic(func(_ *World, tg *TargetGroup, _ *node) *node {
		return branch(
			"LoadBalancerAttributes",
			branch("CrossZoneLoadBalancing", leaf("Enabled", !tg.Zonal)),
			branch("ConnectionDraining", leaf("Enabled", tg.Drain > 0),
				leaf("Timeout", cmp.Or(int(tg.Drain.Seconds()), 300))),
		)
	}),

	"DescribeInstanceHealth": onClassic(func(w *World, tg *TargetGroup, _ *node) *node {
		w.tell(Happening{Kind: HealthRead, TargetGroup: tg})
		return list(
			"InstanceStates",
			w.recall(healthKey+tg.ARN, func() *node { return describeTargets(tg) }).items(),
			func(t *node) *node {
				state, description := "OutOfService", "Instance has failed at least the UnhealthyThreshold number of health checks consecutively."
				switch t.str("TargetHealth", "State") {
				case healthy:
					state, description = inService, "N/A"
				case initial:
					description = "Instance registration is still in progress."
				case draining:
					if state, description = inService, "Instance deregistration currently in progress."; tg.SilentDrain {
						description = "N/A"
					}
				}
				return member(leaf("InstanceId", t.str("Target", "Id")), leaf("State", state),
					leaf("Description", description))
			},
		)
	}),

	"DeregisterInstancesFromLoadBalancer": onClassic(func(w *World, tg *TargetGroup, in *node) *node {
		var ids []string
		for _, instance := range in.get("Instances").items() {
			ids = append(ids, instance.str("InstanceId"))
		}
		w.deregisterByID(tg, ids)
		return nil
	}),
}

func onClassic(act func(*World, *TargetGroup, *node) *node) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		name := cmp.Or(in.str("LoadBalancerName"), in.str("LoadBalancerNames", "1"))
		if tg := w.TargetGroup(name); tg != nil && tg.Kind == classic {
			return []*node{act(w, tg, in)}, nil
		}
		return nil, refuse("LoadBalancerNotFound", "There is no ACTIVE Load Balancer named '%s'", name)
	}
}
