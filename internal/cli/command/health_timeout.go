package command

import (
	"errors"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/orchestrator"
)

// HealthTimeout is the value of --health-timeout: a duration, auto, or auto:DURATION.
// It fills two fields of a Spec.
type HealthTimeout struct {
	Limit time.Duration
	Auto  bool
}

const auto = "auto"

var usualHealthTimeout = orchestrator.NewSpec("").HealthTimeout

func healthTimeoutOf(spec orchestrator.Spec) HealthTimeout {
	return HealthTimeout{Limit: spec.HealthTimeout, Auto: spec.AutoHealthTimeout}
}

// UnmarshalText leaves the duration's bounds to the Spec.
func (t *HealthTimeout) UnmarshalText(given []byte) error {
	text := strings.TrimSpace(string(given))
	if text == auto {
		*t = HealthTimeout{Limit: usualHealthTimeout, Auto: true}
		return nil
	}
	text, isAuto := strings.CutPrefix(text, auto+":")
	limit, err := time.ParseDuration(text)
	if err != nil {
		return errors.New("give a duration with its unit, such as 90s or 5m, or auto")
	}
	*t = HealthTimeout{Limit: limit, Auto: isAuto}
	return nil
}

func (t HealthTimeout) String() string {
	switch {
	case !t.Auto:
		return describe.Duration(t.Limit)
	case t.Limit == usualHealthTimeout:
		return auto
	default:
		return auto + ":" + describe.Duration(t.Limit)
	}
}
