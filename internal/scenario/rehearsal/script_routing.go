package rehearsal

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"
)

// This file writes the target groups and their rules.

func (s setup) names(match func(targetGroup) bool) []string {
	return each(slices.DeleteFunc(slices.Clone(s.targetGroups), func(tg targetGroup) bool { return !match(tg) }),
		func(tg targetGroup) string { return tg.Name })
}

// routing also returns a group for each other service that shares a rule, so that its requests are answered.
func (s setup) routing() (lines, others []*line) {
	// hosts maps a balancer to its first target group.
	hosts := map[string]string{}
	for _, tg := range s.targetGroups {
		ruled := s.rulesOf(tg) > 0
		l := s.targetGroupLine(tg)
		switch host := hosts[tg.Balancer]; {
		case tg.partner && len(hosts) > 0:
			l.with(true, "--balancer %s", word(tg.partnerOf))
		case ruled && host != "":
			l.with(true, "--balancer %s", host)
		case ruled:
			hosts[tg.Balancer] = word(tg.Name)
			l.with(true, "--no-rule")
		case tg.partner:
			l.with(true, "--no-listener")
		default:
			l.with(true, "--rate %d", s.requests(tg.rate))
		}
		lines = append(lines, l)
	}
	var strangers []string
	for _, rt := range s.routes {
		rule, rate := newLine("rule"), 0.0
		for _, weight := range rt.Weights {
			if tg := s.targetGroup(weight.TargetGroup); tg != nil {
				rule.with(true, "%s=%d", word(tg.Name), weight.Weight)
				rate += tg.rate / float64(max(s.rulesOf(*tg), 1))
				continue
			}
			if weight.Weight == 0 {
				continue
			}
			stranger := rt.balancer + weight.TargetGroup
			isNew := !slices.Contains(strangers, stranger)
			if isNew {
				strangers = append(strangers, stranger)
			}
			name := fmt.Sprint("other-service-", slices.Index(strangers, stranger)+1)
			if rule.with(true, "%s=%d", name, weight.Weight); isNew {
				lines = append(lines,
					newLine("target-group %s --balancer %s --zones %s", name, hosts[rt.balancer], s.letters()))
				others = append(
					others,
					newLine(
						"group %s --template %s:1 --capacity 1:1:1 --target-groups %[1]s --set VPCZoneIdentifier=%[3]s",
						name, s.spec.Service, word(s.subnets[0].ID)),
				)
			}
		}
		lines = append(
			lines,
			rule.with(true, "--port %d", rt.Port).
				with(rt.Priority > 0, "--priority %d", rt.Priority).
				with(true, "--rate %d", s.requests(rate)).
				with(rt.Sticky > 0, "--sticky %s", short(rt.Sticky)).
				with(rt.HasSecret, "--auth oidc"),
		)
	}
	return lines, others
}

func (s setup) targetGroupLine(tg targetGroup) *line {
	failsOpenBelow := s.failsOpenBelow(tg)
	return newLine(
		"target-group %s --interval %s --healthy-threshold %d --unhealthy-threshold %d --drain %s --zones %s",
		word(tg.Name), short(cmp.Or(tg.Interval, 30*time.Second)), cmp.Or(tg.Passes, 5), cmp.Or(tg.Failures, 2),
		short(tg.Drain), s.letters(tg.zones...)).
		with(tg.Network, "--kind network").
		with(tg.classic(), "--kind classic").
		with(tg.Zonal, "--zonal").
		with(failsOpenBelow > 1, "--min-healthy %d", failsOpenBelow).
		with(tg.Cookie == "lb_cookie" || tg.Cookie == "app_cookie", "--cookie %s", tg.Cookie)
}

// failsOpenBelow turns a percentage into a count, which is all that the simulator
// knows. It is taken of the most targets that there will be.
func (s setup) failsOpenBelow(tg targetGroup) int {
	targets := s.instances(s.blue.Desired)
	if !s.weighted() {
		targets *= 2
	}
	return max(int(math.Ceil(float64(tg.MinHealthy)/s.instancesEach)), (targets*tg.MinHealthyPercent+99)/100)
}

// rulesOf counts the rules that send it requests.
func (s setup) rulesOf(tg targetGroup) int {
	return len(
		slices.DeleteFunc(slices.Clone(s.routes), func(rt route) bool { return weightOf(rt.Route, tg.ARN) == 0 }),
	)
}

// requests turns a real rate into a simulated one, which is whole.
func (s setup) requests(rate float64) int {
	return int(max(math.Round(rate/s.requestsEach), min(math.Ceil(rate), 1)))
}
