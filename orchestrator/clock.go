package orchestrator

import (
	"context"
	"sync"
	"time"
)

// Clock is the machine's only source of time.
type Clock interface {
	Now() time.Time
	// Sleep returns early, with the context's error, when the context ends.
	Sleep(ctx context.Context, d time.Duration) error
	// WithTimeout is context.WithTimeout on this clock.
	WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc)
	// Go starts f, and returns a function that waits for it. A virtual clock
	// must know of all that runs, to tell when it is all asleep.
	Go(f func()) (wait func())
}

// SystemClock returns the Clock that an Engine has by default.
func SystemClock() Clock { return systemClock{} }

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now().UTC() }

func (systemClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

func (systemClock) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, d)
}

func (systemClock) Go(f func()) func() {
	var running sync.WaitGroup
	running.Go(f)
	return running.Wait
}

// Together runs the functions side by side, and returns when all have.
func Together(clock Clock, functions ...func()) {
	for _, f := range functions {
		defer clock.Go(f)()
	}
}
