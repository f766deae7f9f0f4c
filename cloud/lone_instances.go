package cloud

import "context"

// LoneInstances covers an instance that outlives its place in a group.
type LoneInstances interface {
	// Tag sets a tag on the instance itself. Its Propagate means nothing.
	Tag(ctx context.Context, instance string, tag Tag) error
	// Detach drains an instance and takes it out of its group, with no lifecycle hook. It is tried only once.
	// It is refused unless the instance is in service or in standby, so a decrement never counts twice.
	Detach(ctx context.Context, group, instance string, decrement bool) error
	// Find returns nil for an instance that is terminated, or shutting down.
	Find(ctx context.Context, instance string) (*FoundInstance, error)
	// Terminate waits for no drain. It returns ErrRejected for an instance that has termination protection.
	Terminate(ctx context.Context, instance string) error
}

// FoundInstance is an instance that exists.
type FoundInstance struct {
	Tags map[string]string
	// Group and Lifecycle are empty if no Auto Scaling group has it.
	Group, Lifecycle string
}

// DetachingInstance is the lifecycle state of an instance that drains on its way out of its group.
const DetachingInstance = "Detaching"
