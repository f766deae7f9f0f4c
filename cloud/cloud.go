// Package cloud is what the steps need from AWS, as narrow interfaces over
// plain values. Paging, batching and error codes stay behind them.
//
// Any read may show the past. Any write that returns an error other than a
// permanent one may still have happened. Errors are of type *Error.
package cloud

import "context"

// Cloud gathers the interfaces. It is a struct so that it can gain more
// without breaking those who implement the present ones.
type Cloud struct {
	Groups    Groups
	Fittings  Fittings
	Teardown  Teardown
	Routing   Routing
	Templates Templates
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
	// LaunchFailure is AWS's text for the group's latest failed launch, or "".
	LaunchFailure(ctx context.Context, name string) (string, error)
}

// Fittings are the parts of a group that its creation does not cover.
type Fittings interface {
	Hooks(ctx context.Context, group string) ([]Hook, error)
	PutHook(ctx context.Context, group string, hook Hook) error
	PutTags(ctx context.Context, group string, tags []Tag) error
	// Automation counts a group's scaling policies, scheduled actions and
	// notification topics.
	Automation(ctx context.Context, group string) (Automation, error)
}

// Teardown removes a group and whatever would stand in the way.
type Teardown interface {
	// Delete returns ErrBusy while instances or activities remain.
	Delete(ctx context.Context, group string) error
	// ForceDelete ends the instances at once and runs no termination hook.
	ForceDelete(ctx context.Context, group string) error
	Unprotect(ctx context.Context, group string, instances []string) error
	ResumeTermination(ctx context.Context, group string) error
	DeleteWarmPool(ctx context.Context, group string) error
	// DeleteHook abandons the launches that wait on the hook.
	DeleteHook(ctx context.Context, group, hook string) error
}

// Routing covers target groups and the groups' membership of them.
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
