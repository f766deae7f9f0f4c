package cloud

import (
	"context"
	"strings"
	"time"
)

// Fitting is one part of a group: a setting, a hook, a policy and so on.
type Fitting struct {
	Kind Kind
	// Name and Value are the same on a group and on a faithful copy of it.
	// Value may hold secrets unless Kind is Setting.
	Name, Value string
	// ID is an alarm's real name, or the ARN of the role that a hook uses.
	ID string
	// OnTermination is set for a lifecycle hook that holds a terminating instance.
	OnTermination bool
	// Obstacle, if set, is why AWS would refuse a copy.
	Obstacle string
	// CopyTo gives another group this fitting, and may be called once. It is
	// nil for a Setting, which only the creation of a group copies.
	CopyTo func(ctx context.Context, to Owner) error
}

// Owner is what a fitting may name that differs from a group to its copy.
type Owner struct {
	Group string
	// TargetGroup is an ARN, set when the copy has another target group.
	TargetGroup string
	// more holds any further ARNs, with spaces between them, since an Owner must stay comparable.
	more string
}

// OwnerIn is an Owner with at least one target group. A copy's are in the same order as its original's.
func OwnerIn(group string, targetGroups []string) Owner {
	return Owner{Group: group, TargetGroup: targetGroups[0], more: strings.Join(targetGroups[1:], " ")}
}

// TargetGroups lists TargetGroup, and any further ones that OwnerIn was given.
func (o Owner) TargetGroups() []string { return strings.Fields(o.TargetGroup + " " + o.more) }

// Kind is a kind of Fitting, in words.
type Kind string

// The kinds of fitting.
const (
	Setting      Kind = "setting"
	GroupTag     Kind = "tag"
	Metrics      Kind = "metrics collection"
	Suspension   Kind = "suspended process"
	WarmPool     Kind = "warm pool"
	Hook         Kind = "lifecycle hook"
	Notification Kind = "notification topic"
	Policy       Kind = "scaling policy"
	// Forecast is a predictive scaling policy.
	Forecast Kind = "predictive policy"
	// Alarm is an alarm that sets off a step or simple policy.
	Alarm     Kind = "scaling alarm"
	Scheduled Kind = "scheduled action"
)

// The settings that a release chooses for itself. Lists are sorted and joined with commas.
const (
	SubnetsSetting      = "subnets"
	TargetGroupsSetting = "target groups"
	TemplateSetting     = "launch template"
)

// Source is a set of fittings that is read at once.
type Source int

// The Sources.
const (
	// Description has settings, tags, metrics, suspensions and the warm pool.
	Description Source = iota
	Hooks
	Notifications
	// Policies has the policies and then their alarms.
	Policies
)

// AlarmPrefix starts the name of every alarm that cutover makes.
const AlarmPrefix = "cutover/"

// AlarmName is the name of a group's copy of the alarm whose Fitting has that name.
func AlarmName(group, name string) string { return AlarmPrefix + group + "/" + name }

// Sizes is a change of a group's size. Nil leaves a part alone.
type Sizes struct {
	Min     *int `json:"min,omitempty"`
	Desired *int `json:"desired,omitempty"`
	Max     *int `json:"max,omitempty"`
}

// ScheduledAction runs at Start, and then by its Recurrence until End.
type ScheduledAction struct {
	Name string `json:"name"`
	Sizes
	Start      time.Time `json:"start,omitzero"`
	End        time.Time `json:"end,omitzero"`
	Recurrence string    `json:"recurrence,omitempty"`
	TimeZone   string    `json:"time_zone,omitempty"`
}
