package steps

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// keptGroup is what the steps store with a kept group. Its JSON is a released format.
type keptGroup struct {
	Side         side          `json:"side"`
	TargetGroups []targetGroup `json:"target_groups"`
	// Runs is empty once the group must not be gone back to.
	Runs version `json:"runs"`

	until time.Time
}

func decodeKept(record *orchestrator.Record) ([]*keptGroup, error) {
	if record.Live == nil {
		return nil, nil
	}
	var kept []*keptGroup
	for _, entry := range record.Live.Kept {
		k := &keptGroup{until: entry.Until}
		if err := json.Unmarshal(entry.Work, k); err != nil {
			return nil, orchestrator.Refuse("the record of the kept group %s is damaged (%w): restore it, or delete the item", entry.Group, err)
		}
		kept = append(kept, k)
	}
	return kept, nil
}

func (e *estate) keptEntry(g *cloud.Group) *keptGroup {
	if i := slices.IndexFunc(e.kept, func(k *keptGroup) bool { return k.Side.Name == g.Name && k.Side.owns(e.record.Service, g) }); i >= 0 {
		return e.kept[i]
	}
	return nil
}

// noteKept adds a group to the kept ones, or brings its entry up to date.
func (r *release) noteKept(s *side, runs version, until time.Time) {
	data, _ := json.Marshal(keptGroup{Side: *s, TargetGroups: r.TargetGroups, Runs: runs}) // plain data
	live := r.run.Live()
	live.Kept = append(slices.DeleteFunc(live.Kept, func(k orchestrator.Kept) bool { return k.Group == s.Name }), orchestrator.Kept{Group: s.Name, Until: until, Work: data})
}

// keepBlue leaves blue running, at its held size, for a rollback.
func (r *release) keepBlue(ctx context.Context) (progress, error) {
	v, err := r.look(ctx)
	if err != nil {
		return again, err
	}
	if waiting, err := r.checkWeightsAgain(ctx, v); err != nil || !waiting.Done {
		return waiting, err
	}
	if err := r.copyKeptTemplate(ctx, v.group(r.Blue)); refused(err) {
		r.report("%s can launch only as long as its own launch template exists: %v", r.Blue.Name, err)
	} else if err != nil {
		return again, err
	}
	until := r.now().Add(r.spec.KeepOld)
	r.noteKept(r.Blue, r.Was, until)
	r.Forget = without(r.Forget, []string{r.Blue.Name})
	r.report("%s is kept until %s UTC; `cutover rollback %s` goes back to it.", r.Blue.Name, until.UTC().Format(time.DateTime), r.spec.Service)
	return done, nil
}

// clearAway takes the kept group, and any other that is where green will be,
// out of its target groups. That ends its time, even if this release fails.
func (r *release) clearAway(ctx context.Context) (progress, error) {
	if live := r.run.Live(); live != nil {
		for i, k := range live.Kept {
			live.Kept[i].Until = earlier(k.Until, r.run.Release.Started)
		}
	}
	v, err := r.look(ctx)
	if err != nil {
		return again, err
	}
	for _, s := range r.Leftovers {
		g := v.group(s)
		switch {
		case !s.Early || g == nil || g.Deleting:
		case s.Detached.IsZero():
			p, err := r.remove(ctx, v, s)
			return progress{After: p.After}, err
		case v.count(g, s.TargetGroups, isRoutable) > 0 && !r.shown(s.Detached):
			return r.wait(v, time.Time{}, "waiting for %s to leave its target groups", s.Name), nil
		case s.Kept:
			// Its target group may soon be green's, so weights no longer say anything of it.
			s.Balancer = ""
			r.noteKept(s, version{}, r.run.Release.Started)
		}
	}
	return done, nil
}

// removeEarly lets what clearAway began go on beside the release.
func (r *release) removeEarly(ctx context.Context, v *view) error {
	seen := r.seen
	defer func() { r.seen = seen }()
	for _, s := range r.Leftovers {
		if s.Early && !s.Gone && !s.Detached.IsZero() {
			// What goes wrong here says nothing of green, and comes up again at the end.
			_, _ = r.remove(ctx, v, s)
		}
	}
	return ctx.Err()
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
