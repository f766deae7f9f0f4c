package sim

import (
	"cmp"
	"slices"
)

var classicActions = map[string]queryAction{
	"DescribeLoadBalancers": describeClassics,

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

func describeClassics(w *World, in *node) ([]*node, *fault) {
	var all []string
	for _, tg := range w.TargetGroups {
		if tg.Kind == classic {
			all = append(all, tg.Name)
		}
	}
	found := branch("LoadBalancerDescriptions")
	for _, name := range orAll(in.strs("LoadBalancerNames"), all...) {
		if !slices.Contains(all, name) {
			return nil, noClassic(name)
		}
		found.children = append(found.children, w.describeClassic(w.TargetGroup(name)))
	}
	return []*node{found}, nil
}

func (w *World) describeClassic(tg *TargetGroup) *node {
	return member(
		leaf("LoadBalancerName", tg.Name),
		leaf("VPCId", vpc),
		list("AvailabilityZones", w.zonesOf(tg), textMember),
		branch("SecurityGroups", textMember(balancerSecurityGroup)),
		list("Subnets", w.subnetsOfBalancer(tg), func(s *Subnet) *node { return textMember(s.ID) }),
		branch("HealthCheck", leaf("Target", "HTTP:80/ping"), leaf("Interval", int(tg.Interval.Seconds())),
			leaf("HealthyThreshold", tg.HealthyThreshold), leaf("UnhealthyThreshold", tg.UnhealthyThreshold)),
	)
}

func noClassic(name string) *fault {
	return refuse("LoadBalancerNotFound", "There is no ACTIVE Load Balancer named '%s'", name)
}

func onClassic(act func(*World, *TargetGroup, *node) *node) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		name := in.str("LoadBalancerName")
		if tg := w.TargetGroup(name); tg != nil && tg.Kind == classic {
			return []*node{act(w, tg, in)}, nil
		}
		return nil, noClassic(name)
	}
}
