package cloud

import "context"

// The lifecycle hooks that cutover gives a group where the stack is installed.
// They are not among the group's Fittings.
const (
	LaunchHook      = "cutover-launch"
	TerminationHook = "cutover-terminate"
	// HooksPerGroup is AWS's limit.
	HooksPerGroup = 50
)

// Stack is the Lambda and what comes with it.
type Stack interface {
	// Installed reports whether it has lately been seen at work.
	Installed(ctx context.Context) (bool, error)
}

// Lifecycle covers what only an account with the stack needs.
type Lifecycle interface {
	// OwnHooks returns those of LaunchHook and TerminationHook that the group has.
	OwnHooks(ctx context.Context, group string) ([]string, error)
	// Complete lets the instance go on. It returns ErrNotFound when the action is
	// over, and also when it has not quite begun.
	Complete(ctx context.Context, action LifecycleAction) error
	// TaggedWithAny finds the groups that have one of the keys.
	TaggedWithAny(ctx context.Context, keys ...string) ([]Group, error)
	Tag(ctx context.Context, group string, tag Tag) error
	Untag(ctx context.Context, group, key string) error
}

// LifecycleAction is an instance's wait for one hook. Only an event has its Token.
type LifecycleAction struct {
	Group    string `json:"group"`
	Hook     string `json:"hook"`
	Instance string `json:"instance"`
	Token    string `json:"token,omitempty"`
}
