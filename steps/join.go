package steps

import (
	"context"
	"fmt"
)

// join names green's target group in the rules, at weight 0. Until then AWS
// runs no health check in it, and refuses a request-count policy on it.
func (r *release) join(ctx context.Context) (progress, error) {
	if err := r.setShare(ctx, 0); err != nil {
		return again, err
	}
	if err := r.holdWeights(ctx); err != nil || r.Shift.Confirmed {
		return done, err
	}
	return r.waitBlind("waiting for AWS to show the new weights"), nil
}

// unjoin undoes join, once green is gone.
func (r *release) unjoin(ctx context.Context) (progress, error) {
	s := r.Shift
	if !s.Joined {
		return done, nil
	}
	if !r.passed(r.run.Release.TakenOver.Add(lateBy)) {
		return r.waitBlind("giving a last call of the earlier process time to land"), nil
	}
	if s.Restored == 0 && s.Written == len(s.Routes) {
		if _, err := r.readRoutes(ctx, true); err != nil { // to keep what someone else has changed
			return again, err
		}
	}
	return done, r.restoreWeights(ctx)
}

func (r *release) restoreWeights(ctx context.Context) error {
	s := r.Shift
	for ; s.Restored < len(s.Routes); s.Restored++ {
		rt := s.Routes[s.Restored]
		err := r.write(ctx, fmt.Sprintf("put %s back to %s", describeRule(rt.Rule), describeWeights(rt.Weights)), func(ctx context.Context) error {
			return r.cloud.Listeners.SetWeights(ctx, rt.Rule, rt.Weights)
		})
		// It is no fault if AWS refused to change the rule in the first place.
		if untouched := refused(err) && s.Restored >= s.Written && !s.Reached; ignoreNotFound(err) != nil && !untouched {
			return err
		}
	}
	return nil
}

// restoreRules is a destroy's last step: the rules get the user's own target group back.
func (r *release) restoreRules(ctx context.Context) (progress, error) {
	r.Shift.Written = len(r.Shift.Routes)
	if p, err := r.removeTestRules(ctx); err != nil || !p.Done {
		return p, err
	}
	if err := r.restoreWeights(ctx); err != nil {
		return again, err
	}
	return r.deleteTargetGroup(ctx)
}
