package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/step"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/orchestrator"
)

// AtPause lists what a pause must pass beside the continuous gates. Once green has had traffic, no alarm may
// have fired while nobody watched. Before that, none may be firing when the first requests are approved.
func AtPause(env *step.Env, pause *orchestrator.Pause) []Gate {
	watched := alarms{env.Spec.Alarms}
	switch hadTraffic := env.GreenHadTraffic(); {
	case len(watched.names) == 0:
	case hadTraffic && !pause.Unwatched.IsZero() && env.Cloud.AlarmHistory != nil:
		return []Gate{pastAlarms{watched, pause.Unwatched}}
	case !hadTraffic && pause.Promoted:
		return []Gate{watched}
	}
	return nil
}

// pastAlarms fails for an alarm that has fired since then, even if it is OK again.
type pastAlarms struct {
	alarms
	since time.Time
}

func (a pastAlarms) Evaluate(ctx context.Context, env *step.Env, _ Window) (Result, error) {
	for _, name := range a.names {
		env.Calls++
		fired, err := env.Cloud.AlarmHistory.FiredAt(ctx, name, a.since)
		switch {
		case errors.Is(err, cloud.ErrDenied), errors.Is(err, cloud.ErrUnknownCall):
			// A role may be from before this call was needed.
			warnOfUnreadHistory(env, name, "Allow cloudwatch:DescribeAlarmHistory to have that checked.")
		case errors.Is(err, cloud.ErrUnknownHistory), errors.Is(err, cloud.ErrRejected):
			warnOfUnreadHistory(env, name, "Its history could not be read: look at it in CloudWatch.")
		case err != nil:
			return Result{}, err
		case !fired.IsZero():
			at := fired.UTC().Format(time.DateTime) + " UTC"
			env.Run.Gauge("alarm "+name, timeline.Failed, "ALARM at "+at)
			return failed("the alarm %s fired at %s, while nothing watched the pause", name, at), nil
		}
	}
	return Result{Verdict: Pass}, nil
}

// warnOfUnreadHistory is for a read that no retry would mend. The alarm's present state is still a gate.
func warnOfUnreadHistory(env *step.Env, name, advice string) {
	warning := fmt.Sprintf("Warning: it is not known whether the alarm %s fired while nothing watched the pause. %s",
		name, advice)
	if !slices.Contains(env.Run.Release.Report, warning) {
		env.Report("%s", warning)
	}
}
