package cloud

import "context"

// AlarmDefinitions reads what CloudWatch alarms watch.
type AlarmDefinitions interface {
	// All lists the metric alarms, apart from those that AWS keeps for target tracking.
	All(ctx context.Context) ([]AlarmDefinition, error)
	// Named has composite alarms too, and leaves out the names that it does not find.
	Named(ctx context.Context, names []string) ([]AlarmDefinition, error)
}

// AlarmDefinition is what an alarm names in its dimensions, its metric math or its query.
type AlarmDefinition struct {
	Name string
	// Groups has names of Auto Scaling groups, and TargetGroups the ends of ARNs: targetgroup/NAME/ID.
	Groups, TargetGroups []string
	// Metrics has the names of its metrics, sorted.
	Metrics []string
	// Parts names the alarms in the rule of a composite one.
	Parts []string
}
