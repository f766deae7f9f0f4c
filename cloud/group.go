package cloud

import "time"

// Group is an Auto Scaling group. Sizes are in the group's own units.
type Group struct {
	Name, ARN         string
	Created           time.Time
	Min, Desired, Max int
	// Template is empty for a group on a launch configuration. Its version
	// may be $Latest or $Default.
	Template            TemplateRef
	LaunchConfiguration string
	// Mix and Subnets are the owner's choice, without what Added holds.
	Mix     Mix
	Subnets []string
	Added   Fallback
	Zones   []string
	// BalancedOnly keeps a launch that fails in one zone from moving to another.
	BalancedOnly bool
	TargetGroups []string
	// OtherBalancers holds VPC Lattice target groups.
	OtherBalancers []string
	Tags           []Tag
	Instances      []Instance
	Guards         Guards
	// ProtectsNew gives every new instance protection from scale-in.
	ProtectsNew bool
	// Grace is the health check grace period.
	Grace     time.Duration
	Suspended []string
	WarmPool  bool
	// Pooled is the number of instances in the warm pool.
	Pooled int
	// PoolDeleting says that the warm pool is on its way out. WarmPool is then false.
	PoolDeleting bool
	// Role is the ARN of the service-linked role.
	Role string
	// Operator names the AWS service that owns the group, if one does.
	Operator string
	Deleting bool
}

// Mix is a group's choice of instances. With no types, the template decides.
type Mix struct {
	Types []WeightedType
	// ByAttributes is set when types are chosen by their attributes.
	ByAttributes bool
	// OverridesImage is set when a type has an image or a template of its own.
	OverridesImage bool
	// SpotPercent is the share of Spot above the OnDemandBase.
	OnDemandBase, SpotPercent int
}

// TypeNames lists the names of its Types.
func (m Mix) TypeNames() (names []string) {
	for _, t := range m.Types {
		names = append(names, t.Name)
	}
	return names
}

// WeightedType is an instance type, and the units that one instance provides.
type WeightedType struct {
	Name  string
	Units int
}

// Fallback is what a group is given when capacity runs out.
type Fallback struct {
	Subnets []string `json:"subnets,omitempty"`
	Types   []string `json:"types,omitempty"`
	// FirstType is the template's type, which stays the first choice.
	FirstType string `json:"first_type,omitempty"`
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

// TagPrefix starts the keys of the tags that cutover sets. They are never copied.
const TagPrefix = "cutover:"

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
	ID, Zone, Type string
	Lifecycle      string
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
	// Hooked gives it LaunchHook and TerminationHook.
	Hooked bool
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

// Activity is something that Auto Scaling did or tried.
type Activity struct {
	Start                        time.Time
	Status, Description, Message string
	Failure                      Failure
	// Place is the zone or the subnet that a FailsInZone names, if it does.
	Place string
	// Cause is why it was done, in AWS's words.
	Cause string
	// Instance is the one that it is about, if any, and Exit why that left service, if it did.
	Instance string
	Exit     Exit
}

// Exit is the class of the cause for which an instance left service.
type Exit string

// The classes of exit.
const (
	// ExitFailedTargetCheck is for a load balancer's health check, and
	// ExitFailed for any other, or for a cause that is not known.
	ExitFailedTargetCheck Exit = "failed the target health check"
	ExitFailed            Exit = "failed"
	// ExitImposed is the doing of AWS or an owner, such as a Spot interruption.
	ExitImposed Exit = "imposed"
	// ExitStopped was found stopped or terminated, by AWS, by an owner or by itself.
	ExitStopped Exit = "stopped"
	// ExitRetired was terminated with a decrement of the desired capacity.
	ExitRetired Exit = "retired"
)

// Failure is the class of a failed launch. It is "" for any other activity.
type Failure string

// The classes of failure.
const (
	FailsForGood Failure = "permanent"
	FailsOnQuota Failure = "quota"
	FailsInZone  Failure = "one zone"
	// FailsOnCapacity is transient, and other types or zones may help.
	FailsOnCapacity Failure = "capacity"
	FailsInHook     Failure = "launch hook"
	// FailsForNow includes every text that is not known.
	FailsForNow Failure = "transient"
	// FailsAsUnsupported is for good, unless it concerns only one zone.
	FailsAsUnsupported Failure = "unsupported"
	// FailsOnBalancer is for good, unless the target group is new.
	FailsOnBalancer Failure = "load balancer"
	// FailsOnInterface lasts while another instance holds the network interface, or its address.
	FailsOnInterface Failure = "network interface"
)
