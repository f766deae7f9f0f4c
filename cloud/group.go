package cloud

import "time"

// Group is an Auto Scaling group. Sizes are in the group's own units.
type Group struct {
	Name, ARN         string
	Created           time.Time
	Min, Desired, Max int
	// Template is empty for a group on a launch configuration. Its version
	// may be $Latest or $Default.
	Template TemplateRef
	// OverridesImage is set when an override of a mixed instances policy
	// names its own template or image.
	OverridesImage bool
	Subnets        []string
	TargetGroups   []string
	// OtherBalancers holds classic balancers and VPC Lattice target groups.
	OtherBalancers []string
	Tags           []Tag
	Instances      []Instance
	Guards         Guards
	Suspended      []string
	WarmPool       bool
	// CollectsMetrics is set when any group metric is enabled.
	CollectsMetrics bool
	// Operator names the AWS service that owns the group, if one does.
	Operator string
	Deleting bool
}

// Tag returns the value of a tag, or "".
func (g *Group) Tag(key string) string {
	for _, tag := range g.Tags {
		if tag.Key == key {
			return tag.Value
		}
	}
	return ""
}

// Tag is a group's tag.
type Tag struct {
	Key, Value string
	// Propagate puts the tag on new instances too.
	Propagate bool
}

// Guards are the settings that can stop a group from being deleted.
type Guards struct {
	// DeletionProtection is "", PreventForceDeletion or PreventAllDeletion.
	DeletionProtection string `json:"deletion_protection,omitempty"`
	// Retain keeps an instance whose termination hook was abandoned.
	Retain bool `json:"retain,omitempty"`
}

// The levels of deletion protection.
const (
	PreventForceDeletion = "prevent-force-deletion"
	PreventAllDeletion   = "prevent-all-deletion"
)

// Instance is a member of a group.
type Instance struct {
	ID        string
	Lifecycle string
	// Healthy is Auto Scaling's opinion, not the load balancer's.
	Healthy   bool
	Protected bool
	// Units is how much of the group's capacity the instance provides.
	Units    int
	Template TemplateRef
}

// The lifecycle states that the steps tell apart.
const (
	InService           = "InService"
	Standby             = "Standby"
	PendingWait         = "Pending:Wait"
	TerminatingWait     = "Terminating:Wait"
	TerminatingRetained = "Terminating:Retained"
)

// NewGroup describes a group to create. Its desired capacity is Min.
type NewGroup struct {
	Name string
	// Like names the group from which every other setting is read, Guards
	// excepted. It is empty for a service's first group.
	Like         string
	Template     TemplateRef
	Min, Max     int
	Subnets      []string
	TargetGroups []string
	// Tags holds at most TagsPerCall.
	Tags []Tag
	// Grace is the health check grace period of a first group.
	Grace time.Duration
}

// AWS's limits on a group's tags.
const (
	TagsPerCall  = 25
	TagsPerGroup = 50
)

// GroupChange lists the settings to change. Nil leaves one alone.
type GroupChange struct {
	Min, Desired, Max *int
	Template          *TemplateRef
	// DeletionProtection is lifted by "".
	DeletionProtection *string
	Retain             *bool
}

// Hook is a lifecycle hook.
type Hook struct {
	Name string
	// OnLaunch is false for a termination hook.
	OnLaunch                     bool
	Heartbeat                    time.Duration
	DefaultResult                string
	TargetARN, RoleARN, Metadata string
}

// Automation counts what acts on a group or reports about it.
type Automation struct {
	Policies, ScheduledActions, Notifications int
}
