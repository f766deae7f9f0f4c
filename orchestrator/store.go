package orchestrator

import (
	"context"
	"errors"
)

// Store keeps records. Reads are strongly consistent. An error with a
// Permanent method that returns true is not retried.
type Store interface {
	// Load returns a record with Revision 0 for an unknown service. It never
	// creates anything.
	Load(ctx context.Context, service string) (*Record, error)
	// Save stores the record if the stored revision is still record.Revision,
	// and then raises record.Revision. Otherwise it returns ErrConflict. After
	// any other error the record may or may not have been stored.
	Save(ctx context.Context, record *Record) error
	// Archive keeps a past release. Repeating it is harmless.
	Archive(ctx context.Context, release *Release) error
	// Archived returns a service's past releases, newest first.
	Archived(ctx context.Context, service string) ([]*Release, error)
	// Services returns the name of every service, sorted.
	Services(ctx context.Context) ([]string, error)
}

// Errors that a Store returns.
var (
	ErrConflict = errors.New("the record changed since it was read")
	// ErrPreparing means that the store is being created: save again shortly.
	ErrPreparing = errors.New("being created")
)
