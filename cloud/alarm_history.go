package cloud

import (
	"context"
	"errors"
	"time"
)

// ErrUnknownHistory means that an alarm has changed state, and that its history does not say to what in a known form.
var ErrUnknownHistory = errors.New("its history is in an unknown form")

// AlarmHistory reads what CloudWatch alarms have done.
type AlarmHistory interface {
	// FiredAt is when the alarm first went into ALARM from since on, or zero if it did not.
	FiredAt(ctx context.Context, name string, since time.Time) (time.Time, error)
}
