package steps

import "context"

// bake watches green take requests beside blue.
func (r *release) bake(ctx context.Context) (progress, error) {
	until := r.deadline(r.spec.Bake)
	now, err := r.followGreen(ctx)
	if err != nil {
		return again, err
	}
	if now.known && r.LowReads == 0 && r.passed(until) {
		return done, nil
	}
	return r.wait(now.view, until, "%s has %d of %d healthy", r.Green.Name, now.healthy, r.Needed), nil
}
