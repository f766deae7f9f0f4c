package cloud

import (
	"context"
	"time"
)

// AlarmHistory reads what CloudWatch alarms have done.
type AlarmHistory interface {
	// FiredAt is when the alarm first went into ALARM from since on, or zero if it did not.
	FiredAt(ctx context.Context, name string, since time.Time) (time.Time, error)
}
