package sim

import (
	"slices"
	"strconv"
)

func (r *Rule) listenerARN() string { return r.balancer.arn("listener", strconv.Itoa(r.Port)) }

func (r *Rule) arn() string {
	return r.balancer.arn("listener-rule", strconv.Itoa(r.Port), strconv.Itoa(r.Priority))
}

// describeRule has both forms of a forward action to one target group, and no OIDC secret.
func describeRule(r *Rule) *node {
	priority := "default"
	if r.Priority > 0 {
		priority = strconv.Itoa(r.Priority)
	}
	forward := member(
		leaf("Type", "forward"),
		leaf("Order", len(r.before)+1),
		when(len(r.Weights) == 1, leaf("TargetGroupArn", r.Weights[0].TargetGroup.ARN)),
		branch("ForwardConfig", r.stickiness, list("TargetGroups", r.Weights, func(w Weight) *node {
			return member(leaf("TargetGroupArn", w.TargetGroup.ARN), leaf("Weight", w.Weight))
		})),
	)
	return member(leaf("RuleArn", r.arn()), leaf("Priority", priority), leaf("IsDefault", r.Priority == 0),
		branch("Conditions", r.conditions...), branch("Actions", append(slices.Clone(r.before), forward)...))
}

func (w *World) describeRules(listener string) *node {
	return list("Rules", slices.DeleteFunc(w.Rules(), func(r *Rule) bool { return r.listenerARN() != listener }),
		describeRule)
}

func (w *World) defaultRule(listener string) (*Rule, *fault) {
	if rule := find(w.Rules(), func(r *Rule) bool {
		return r.listenerARN() == listener && r.Priority == 0
	}); rule != nil {
		return rule, nil
	}
	return nil, noListener()
}

func (w *World) rule(arn string) (*Rule, *fault) {
	switch rule := find(w.Rules(), func(r *Rule) bool { return r.arn() == arn }); {
	case rule == nil:
		return nil, noRule()
	case rule.Priority == 0:
		return nil, refuse("OperationNotPermitted", "Default rule cannot be modified or deleted")
	default:
		return rule, nil
	}
}

var ruleActions = map[string]queryAction{
	"DescribeListeners": describeListeners,
	"DescribeRules":     describeAskedRules,

	"ModifyListener": func(w *World, in *node) ([]*node, *fault) {
		rule, failed := w.defaultRule(in.str("ListenerArn"))
		if failed != nil {
			return nil, failed
		}
		return nil, w.modify(rule, in.get("DefaultActions"))
	},

	"ModifyRule": func(w *World, in *node) ([]*node, *fault) {
		rule, failed := w.rule(in.str("RuleArn"))
		if failed != nil {
			return nil, failed
		}
		return nil, w.modify(rule, in.get("Actions"))
	},

	"CreateRule": createRule,

	"DeleteRule": func(w *World, in *node) ([]*node, *fault) {
		rule, failed := w.rule(in.str("RuleArn"))
		if failed == nil {
			w.beforeRuleChange(rule)
			w.tell(Happening{Kind: RuleChanging, Rule: rule})
			rule.deleted = true
			w.afterRuleLag(func() { w.rules = slices.DeleteFunc(w.rules, func(r *Rule) bool { return r == rule }) })
		}
		return nil, failed
	},
}

// marked is paged for the balancer's API.
func (w *World) marked(items, in *node) ([]*node, *fault) {
	in.put(leaf("NextToken", in.str("Marker")))
	page, next, failed := w.page(items.children, in, "PageSize", 400, 400)
	return []*node{{name: items.name, children: page}, when(next != nil, leaf("NextMarker", next.str()))}, failed
}

func (w *World) beforeRuleChange(rule *Rule) {
	if w.Timing.Stale > 0 {
		w.remember(rulesKey+rule.listenerARN(), w.describeRules(rule.listenerARN()))
	}
}

// modify replaces the whole list of actions.
func (w *World) modify(rule *Rule, actions *node) *fault {
	after := *rule
	if failed := w.takeActions(&after, actions, true); failed != nil {
		return failed
	}
	w.beforeRuleChange(rule)
	w.tell(Happening{Kind: RuleChanging, Rule: rule, After: &after})
	rule.Weights, rule.before, rule.stickiness = after.Weights, after.before, after.stickiness
	w.afterRuleLag(func() { rule.routing = after.Weights })
	return nil
}

func (w *World) takeActions(rule *Rule, actions *node, hasSecret bool) *fault {
	items := actions.items()
	if len(items) == 0 || items[len(items)-1].str("Type") != "forward" {
		return refuse("InvalidLoadBalancerAction", "The last action must route the request")
	}
	rule.before, rule.Weights = nil, nil
	for _, action := range items[:len(items)-1] {
		kept := member(action.without()...)
		if oidc := action.get("AuthenticateOidcConfig"); oidc != nil {
			if oidc.str("UseExistingClientSecret") != "true" || !hasSecret {
				return refuse("InvalidLoadBalancerAction",
					"You must either specify a client secret or set UseExistingClientSecret to true")
			}
			kept.children[0] = branch(oidc.name, oidc.without("UseExistingClientSecret")...)
		}
		// The balancer fetches the client's secret with the caller's permissions.
		if pool := action.str("AuthenticateCognitoConfig", "UserPoolArn"); pool != "" &&
			w.authorize("cognito-idp:DescribeUserPoolClient", pool, nil) != nil {
			return refuse("InvalidLoadBalancerAction", "User is not authorized to perform 'describeUserPoolClient'")
		}
		rule.before = append(rule.before, kept)
	}
	forward := items[len(items)-1]
	tuples := forward.get("ForwardConfig", "TargetGroups").items()
	rule.stickiness = forward.get("ForwardConfig", "TargetGroupStickinessConfig")
	arn := forward.str("TargetGroupArn")
	contradicts := arn != "" && (len(tuples) != 1 || tuples[0].str("TargetGroupArn") != arn)
	if contradicts || len(tuples) == 0 || len(tuples) > 5 {
		return invalid(
			"ForwardConfig must have 1 to 5 target groups, and just the one of TargetGroupArn if that is set",
		)
	}
	for _, tuple := range tuples {
		tg, weight := w.TargetGroup(tuple.str("TargetGroupArn")), tuple.number("Weight", 1)
		switch {
		case tg == nil:
			return noTargetGroup()
		case weight < 0 || weight > 999:
			return invalid("A weight must be from 0 to 999")
		case w.named(tg) && tg.balancer != rule.balancer:
			return refuse("TargetGroupAssociationLimit",
				"The target group %s cannot be associated with more than one load balancer", tg.Name)
		case len(tuples) > 1 && tg.Cookie != "" && rule.sticky() == 0:
			return refuse(
				"InvalidLoadBalancerAction",
				"You must enable group stickiness on a rule if you enabled target stickiness on one of its target groups",
			)
		}
		tg.balancer, rule.Weights = rule.balancer, append(rule.Weights, Weight{tg, weight})
	}
	return nil
}

func createRule(w *World, in *node) ([]*node, *fault) {
	listener, failed := w.defaultRule(in.str("ListenerArn"))
	if failed != nil {
		return nil, failed
	}
	rule := &Rule{
		Port:       listener.Port,
		Priority:   in.number("Priority", 0),
		ByCutover:  true,
		balancer:   listener.balancer,
		conditions: in.get("Conditions").items(),
		clients:    make([]client, 1),
		tags:       map[string]string{},
	}
	for _, tag := range in.get("Tags").items() {
		rule.tags[tag.str("Key")] = tag.str("Value")
	}
	switch {
	case slices.ContainsFunc(w.Rules(), func(r *Rule) bool { return r.arn() == rule.arn() }):
		return nil, refuse("PriorityInUse", "Priority '%d' is currently in use", rule.Priority)
	case slices.ContainsFunc(rule.conditions, func(c *node) bool { return c.get("Values") != nil && c.get("PathPatternConfig") != nil }):
		return nil, invalid(
			"You cannot provide 'Values' and 'PathPatternConfig' for a condition of type 'path-pattern'",
		)
	}
	if failed := w.takeActions(rule, in.get("Actions"), false); failed != nil {
		return nil, failed
	}
	w.beforeRuleChange(rule)
	rule.routing, w.rules = rule.Weights, append(w.rules, rule)
	return []*node{branch("Rules", describeRule(rule))}, nil
}
