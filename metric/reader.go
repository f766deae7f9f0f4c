package metric

import (
	"context"
	"errors"
	"time"
)

// Reader asks a provider. Each call makes one attempt, and its errors are of type *Error.
type Reader interface {
	// Latest sends the query as written, and returns each series' newest point. A value may be NaN or infinite.
	Latest(ctx context.Context, query Query, now time.Time) ([]Series, error)
	// Counts returns how many events each series had in each window of the span. A point's time is its
	// window's start. A window that is not known, or may not be whole yet, is left out.
	Counts(ctx context.Context, query Query, span Span) ([]Series, error)
}

// Query is one question about one side of a release.
type Query struct {
	Source
	// Text has placeholders, which the Reader fills in from Subject.
	Text    string
	Subject Subject
	// Given says that this process was itself given the Source, and did not just find it in a record.
	// Only then may a secret from the environment be sent to it.
	Given bool
}

// Subject is the side that a query asks about.
type Subject struct {
	// Group is empty in place, where the group holds both versions.
	Group                string
	Instances, Addresses []string
	// TargetGroups and LoadBalancers are ARNs.
	TargetGroups, LoadBalancers []string
}

// Span is the windows from Start up to End, both of which are multiples of Window.
type Span struct {
	Start, End time.Time
	Window     time.Duration
}

// Series is one line of an answer, with its oldest point first.
type Series struct {
	Labels map[string]string
	Points []Point
}

// Point is a value at a time.
type Point struct {
	At    time.Time
	Value float64
}

// The kinds of Error. Test with errors.Is.
var (
	// ErrUnavailable covers throttling, timeouts and faults of the server or the network.
	ErrUnavailable = errors.New("no answer")
	// ErrMalformed means that the query, or the address, can never work as it is.
	ErrMalformed = errors.New("malformed query")
	// ErrDenied means that the credentials are missing, were refused, or may not go to this address.
	ErrDenied = errors.New("not allowed")
)

// Error is a query that got no answer.
type Error struct {
	Kind error
	// Reason is fit to show and to store: it holds no secret.
	Reason string
	// RetryAfter is how long the provider asked to be left alone, or 0.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.Reason }

func (e *Error) Unwrap() error { return e.Kind }
