package steps

import "context"

// deleteOldAlarms removes the copies that were made for earlier groups. AWS
// deletes an alarm with its policy only if it has no other action.
func (r *release) deleteOldAlarms(ctx context.Context) (progress, error) {
	return r.deleteNextAlarm(ctx, &r.OldAlarms)
}

func (r *release) deleteGreenAlarms(ctx context.Context) (progress, error) {
	if !r.passed(r.run.Release.TakenOver.Add(lateBy)) {
		return r.waitBlind("giving a last call of the earlier process time to land"), nil
	}
	return r.deleteNextAlarm(ctx, &r.GreenAlarms)
}

// deleteNextAlarm takes one at a time, so that a missing one cannot fail a batch.
func (r *release) deleteNextAlarm(ctx context.Context, names *[]string) (progress, error) {
	if len(*names) > 0 {
		name := (*names)[0]
		err := r.write(ctx, "deleted alarm "+name, func(ctx context.Context) error { return r.cloud.Alarms.DeleteAlarm(ctx, name) })
		if ignoreNotFound(err) != nil {
			return again, err
		}
		*names = (*names)[1:]
	}
	return progress{Done: len(*names) == 0}, nil
}
