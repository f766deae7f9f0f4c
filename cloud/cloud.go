// Package cloud is what the steps need from AWS, as narrow interfaces over
// plain values. Paging, batching and error codes stay behind them.
//
// Any read may show the past. Any write that returns an error other than a
// permanent one may still have happened. Errors are of type *Error.
//
// It imports only the standard library and package metric.
package cloud

import (
	"context"

	"github.com/cutover/cutover/metric"
)

// Cloud gathers the interfaces. It is a struct so that it can gain more
// without breaking those who implement the present ones.
type Cloud struct {
	Groups    Groups
	Fittings  Fittings
	Teardown  Teardown
	Routing   Routing
	Templates Templates
	Instances Instances
	Alarms    Alarms
	Inventory Inventory
	Listeners Listeners
	Monitor   Monitor
	// Stack may be nil, which counts as not installed. Lifecycle is needed with it.
	Stack     Stack
	Lifecycle Lifecycle
	// Registrations may be nil, which skips that check of preflight.
	Registrations Registrations
	// Members and Upkeep may be nil, which refuses a release in place.
	Members Members
	Upkeep  Upkeep
	// Applications may be nil, which leaves those checks out of health.
	Applications Applications
	// Refreshes may be nil: no step uses it.
	Refreshes Refreshes
	// History may be nil: Groups.Activities is then read, and the clocks are taken to agree.
	History History
	// TerminationHooks may be nil, which leaves an instance that never served to wait in them.
	TerminationHooks TerminationHooks
	// AlarmDefinitions may be nil: a plan then warns only of the alarms that Alarms.Watching names.
	AlarmDefinitions AlarmDefinitions
	// LoneInstances may be nil, which refuses a release that is to keep a failed instance.
	LoneInstances LoneInstances
	// Images may be nil, which refuses an AMI that is not given by its id.
	Images Images
	// AlarmHistory may be nil: after a pause that nobody watched, only the alarms' present states then count.
	AlarmHistory AlarmHistory
	// Metrics may be nil, which refuses a release that has a gate on one.
	Metrics metric.Reader
}

// Groups reads, makes and changes Auto Scaling groups.
type Groups interface {
	// Named leaves out the groups that it does not find.
	Named(ctx context.Context, names ...string) ([]Group, error)
	// Tagged finds groups by a tag. An empty value matches any.
	Tagged(ctx context.Context, key, value string) ([]Group, error)
	// Create returns ErrExists when the name is taken, by anyone.
	Create(ctx context.Context, group NewGroup) error
	Update(ctx context.Context, name string, change GroupChange) error
	// AddFallback widens where or on what the group launches, and marks the
	// addition so that a copy of the group leaves it out.
	AddFallback(ctx context.Context, name string, fallback Fallback) error
	// Activities returns the group's latest, newest first.
	Activities(ctx context.Context, name string) ([]Activity, error)
}

// Fittings reads and copies the parts of a group.
type Fittings interface {
	// Read takes one of the Sources.
	Read(ctx context.Context, owner Owner, source Source) ([]Fitting, error)
	Schedule(ctx context.Context, group string) ([]ScheduledAction, error)
	// PutScheduledAction returns ErrBusy when the action's start has just passed.
	PutScheduledAction(ctx context.Context, group string, action ScheduledAction) error
	Suspend(ctx context.Context, group string, processes []string) error
}

// Instances covers what only EC2 knows of a group's members.
type Instances interface {
	// Passing returns those of the instances that pass their status checks.
	Passing(ctx context.Context, ids []string) ([]string, error)
	// Addresses maps instances to their private addresses.
	Addresses(ctx context.Context, ids []string) (map[string]string, error)
	// Console may be empty, and may hold secrets.
	Console(ctx context.Context, id string) (string, error)
}

// Alarms covers CloudWatch alarms. Copying them is a part of Fittings.
type Alarms interface {
	// Watching names the alarms on the group's metrics, apart from those that
	// AWS keeps for target tracking.
	Watching(ctx context.Context, group string) ([]string, error)
	// Prefixed names the alarms whose names start with the prefix.
	Prefixed(ctx context.Context, prefix string) ([]string, error)
	DeleteAlarm(ctx context.Context, name string) error
}

// Teardown removes a group and whatever would stand in the way.
type Teardown interface {
	// Delete returns ErrBusy while instances or activities remain.
	Delete(ctx context.Context, group string) error
	// ForceDelete ends the instances without draining. AWS may still run their termination hooks.
	ForceDelete(ctx context.Context, group string) error
	// Protect sets or clears the instances' protection from scale-in.
	Protect(ctx context.Context, group string, instances []string, protected bool) error
	ResumeTermination(ctx context.Context, group string) error
	DeleteWarmPool(ctx context.Context, group string) error
	// DeleteLaunchHooks abandons the launches that wait on them.
	DeleteLaunchHooks(ctx context.Context, group string) error
}

// Routing covers target groups and the groups' membership of them. A classic
// balancer counts as a target group whose ARN is ClassicPrefix and its name.
type Routing interface {
	// TargetGroup takes a name or an ARN.
	TargetGroup(ctx context.Context, nameOrARN string) (TargetGroup, error)
	Targets(ctx context.Context, targetGroupARN string) ([]Target, error)
	// Attachments maps target group ARNs to the state of the group's attachment.
	Attachments(ctx context.Context, group string) (map[string]AttachmentState, error)
	Attach(ctx context.Context, group, targetGroupARN string) error
	// Detach returns ErrNotFound when the group is not attached. It is tried
	// only once, so that the caller can look again before a second try.
	Detach(ctx context.Context, group, targetGroupARN string) error
	// Deregister starts the drain of targets at once, where Detach takes a while.
	Deregister(ctx context.Context, targetGroupARN string, targets []Target) error
}

// Templates covers launch templates and their images.
type Templates interface {
	// Template resolves a name or id, and a version number, $Latest or $Default.
	Template(ctx context.Context, nameOrID, version string) (Template, error)
	// TaggedTemplates returns templates without a version or an image.
	TaggedTemplates(ctx context.Context, key, value string) ([]Template, error)
	// CopyTemplate returns ErrExists when the name is taken, by anyone.
	CopyTemplate(ctx context.Context, spec TemplateCopy) (TemplateRef, error)
	DeleteTemplate(ctx context.Context, id string) error
	Image(ctx context.Context, id string) (Image, error)
}
