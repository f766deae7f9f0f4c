package sim

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

type balancer struct {
	region, name, kind string
	minutes            map[int64]*minute
}

func (b *balancer) arn(resource string, ids ...string) string {
	return arnIn(b.region, "elasticloadbalancing",
		strings.Join(append([]string{resource, b.kind[:3], b.name, "0123456789abcdef"}, ids...), "/"))
}

// Rule is a listener's rule; with Priority 0, its default.
type Rule struct {
	Port, Priority int
	Weights        []Weight
	ByCutover      bool

	balancer *balancer
	tags     map[string]string
	// The conditions, the other actions and the stickiness are kept as they were sent.
	conditions, before []*node
	stickiness         *node
	// routing is the weights that requests follow, which may lag.
	routing []Weight
	clients []client
	open    bool
	deleted bool
}

// Weight is a target group's part of a Rule.
type Weight struct {
	TargetGroup *TargetGroup
	Weight      int
}

// RuleOptions describes a rule of a story.
type RuleOptions struct {
	Port     int `default:"80"`
	Priority int `help:"0 is the listener's default rule."`
	Rate     int `default:"10"`
	Sticky   time.Duration
	Auth     string `default:"" enum:",oidc,cognito"`
}

// AddRule adds or replaces a rule on a target group's balancer, at once.
func (w *World) AddRule(on *TargetGroup, options RuleOptions, weights []Weight) {
	rule := find(w.rules, func(r *Rule) bool {
		return r.balancer == on.balancer && r.Port == options.Port && r.Priority == options.Priority
	})
	if rule == nil {
		rule = &Rule{Port: options.Port, Priority: options.Priority, balancer: on.balancer}
		w.rules = append(w.rules, rule)
	}
	rule.Weights, rule.routing, rule.clients = weights, weights, make([]client, options.Rate)
	rule.stickiness = branch("TargetGroupStickinessConfig",
		when(options.Sticky > 0, leaf("DurationSeconds", int(options.Sticky.Seconds()))),
		leaf("Enabled", options.Sticky > 0))
	if path := fmt.Sprintf("/%d/*", options.Priority); options.Priority > 0 {
		rule.conditions = []*node{
			member(leaf("Field", "path-pattern"), branch("PathPatternConfig", branch("Values", textMember(path))),
				branch("Values", textMember(path))),
		}
	}
	rule.before = map[string][]*node{
		"oidc": {member(branch("AuthenticateOidcConfig", leaf("AuthorizationEndpoint", "https://id.example/a"), leaf("ClientId", "web"), leaf("Issuer", "https://id.example"),
			leaf("TokenEndpoint", "https://id.example/t"), leaf("UserInfoEndpoint", "https://id.example/u")), leaf("Order", 1), leaf("Type", "authenticate-oidc"))},
		"cognito": {member(branch("AuthenticateCognitoConfig", leaf("UserPoolArn", w.arnOf("cognito-idp", "userpool/web")), leaf("UserPoolClientId", "web"), leaf("UserPoolDomain", "web")),
			leaf("Order", 1), leaf("Type", "authenticate-cognito"))},
	}[options.Auth]
}

// Rules returns those that exist.
func (w *World) Rules() []*Rule {
	return slices.DeleteFunc(slices.Clone(w.rules), func(r *Rule) bool { return r.deleted })
}

// Balancer names the rule's load balancer.
func (r *Rule) Balancer() string { return r.balancer.name }

// Share is a target group's part of the rule's requests, from 0 to 1.
func (r *Rule) Share(tg *TargetGroup) float64 { return shareIn(r.Weights, tg) }

func shareIn(weights []Weight, tg *TargetGroup) float64 {
	own, total := 0, 0
	for _, weight := range weights {
		if total += weight.Weight; weight.TargetGroup == tg {
			own = weight.Weight
		}
	}
	return float64(own) / float64(max(total, 1))
}

// Rest is a text of all but the rule's weights.
func (r *Rule) Rest() string { return fmt.Sprint(r.conditions, r.before, r.sticky()) }

func (r *Rule) sticky() time.Duration {
	if r.stickiness.str("Enabled") != "true" {
		return 0
	}
	return time.Duration(r.stickiness.number("DurationSeconds", 0)) * time.Second
}

func (r *Rule) names(tg *TargetGroup) bool {
	return !r.deleted && slices.ContainsFunc(r.Weights, func(weight Weight) bool { return weight.TargetGroup == tg })
}

func (w *World) named(tg *TargetGroup) bool {
	if tg.namedBy == nil || !tg.namedBy.names(tg) {
		tg.namedBy = find(w.rules, func(r *Rule) bool { return r.names(tg) })
	}
	return tg.namedBy != nil
}

// Routed reports whether some rule sends requests to the target group, or is about to.
func (w *World) Routed(tg *TargetGroup) bool {
	return slices.ContainsFunc(w.rules, func(r *Rule) bool {
		return !r.deleted && r.Share(tg) > 0 || shareIn(r.routing, tg) > 0
	})
}

// Weighted reports whether the target group shares a rule with another.
func (w *World) Weighted(tg *TargetGroup) bool {
	return slices.ContainsFunc(w.rules, func(r *Rule) bool { return r.names(tg) && len(r.Weights) > 1 })
}

// HasBalancer reports whether a rule can be added beside the target group's.
func (tg *TargetGroup) HasBalancer() bool { return tg.balancer != nil }

func (w *World) afterRuleLag(do func()) {
	if w.Timing.RuleLag == 0 {
		do()
	} else {
		w.After(w.Timing.RuleLag, do)
	}
}
