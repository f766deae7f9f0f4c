package sim

import (
	"regexp"
	"slices"
	"time"
)

var targetGroupName = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]{0,30}[A-Za-z0-9])?$`)

// grpcOK is what a gRPC application answers its check with. AWS expects 12 unless it is told otherwise.
const grpcOK = "0"

var targetGroupActions = map[string]queryAction{
	// It is idempotent for the same settings, and starts with default attributes.
	"CreateTargetGroup": func(w *World, in *node) ([]*node, *fault) {
		wanted := TargetGroup{
			Name:               in.str("Name"),
			Kind:               "application",
			Zones:              "abc",
			NoListener:         true,
			Drain:              300 * time.Second,
			MinHealthy:         1,
			Tags:               map[string]string{},
			Interval:           time.Duration(in.number("HealthCheckIntervalSeconds", 30)) * time.Second,
			HealthyThreshold:   in.number("HealthyThresholdCount", 5),
			UnhealthyThreshold: in.number("UnhealthyThresholdCount", 2),
			GRPC:               in.str("ProtocolVersion") == "GRPC",
			vpc:                in.str("VpcId"),
		}
		for _, tag := range in.get("Tags").items() {
			wanted.Tags[tag.str("Key")] = tag.str("Value")
		}
		if like := w.TargetGroup(wanted.Tags["cutover:source"]); like != nil {
			wanted.Lasting, wanted.Zones = like.Lasting, like.Zones // these belong to the clients and the balancer
			wanted.misconfigured = wanted.GRPC != like.GRPC || like.GRPC && in.str("Matcher", "GrpcCode") != grpcOK
		}
		tg := w.TargetGroup(wanted.Name)
		_, noVPC := w.visiblePart(kindVPC, wanted.vpc)
		switch {
		case wanted.vpcID() != vpc && noVPC != nil:
			return nil, invalid("The VPC ID '%s' is not found", wanted.vpc)
		case !targetGroupName.MatchString(wanted.Name):
			return nil, invalid("Target group name '%s' is not valid", wanted.Name)
		case tg == nil:
			tg = w.AddTargetGroup(wanted)
			w.remember(targetGroupKey+tg.ARN, nil)
		case tg.Interval != wanted.Interval:
			return nil, refuse("DuplicateTargetGroupName",
				"A target group with the same name exists, but with different settings")
		}
		return []*node{branch("TargetGroups", w.describeTargetGroup(tg))}, nil
	},

	"ModifyTargetGroupAttributes": func(w *World, in *node) ([]*node, *fault) {
		return onTargetGroup(func(_ *World, tg *TargetGroup) *node {
			for _, attribute := range in.get("Attributes").items() {
				switch attribute.str("Key") {
				case "deregistration_delay.timeout_seconds":
					tg.Drain = time.Duration(attribute.number("Value", 0)) * time.Second
				case "slow_start.duration_seconds":
					tg.SlowStart = time.Duration(attribute.number("Value", 0)) * time.Second
				case "stickiness.enabled":
					tg.Cookie = "lb_cookie"
				}
			}
			return nil
		})(w, in)
	},

	"DescribeTags": func(w *World, in *node) ([]*node, *fault) {
		tg := w.TargetGroup(in.str("ResourceArns", "1"))
		if tg == nil {
			return nil, noTargetGroup()
		}
		tags := list("Tags", sortedKeys(tg.Tags), func(key string) *node {
			return member(leaf("Key", key), leaf("Value", tg.Tags[key]))
		})
		return []*node{branch("TagDescriptions", member(tags))}, nil
	},

	"DeleteTargetGroup": func(w *World, in *node) ([]*node, *fault) {
		switch tg := w.TargetGroup(in.str("TargetGroupArn")); {
		case tg == nil:
		case w.named(tg):
			return nil, refuse("ResourceInUse", "Target group '%s' is currently in use by a listener or a rule", tg.ARN)
		default:
			w.tell(Happening{Kind: TargetGroupDeleting, TargetGroup: tg})
			w.TargetGroups = slices.DeleteFunc(w.TargetGroups, func(other *TargetGroup) bool { return other == tg })
		}
		return nil, nil
	},
}
