package fleet

import (
	"context"
	"errors"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the tag that lets the Lambda change a group which it is to take
// over. The Lambda may not set it, so a detached run does that for all at its start.

// unmarksAtOnce keeps a round short.
const unmarksAtOnce = 10

// markHandedOver saves first, so that no tag is set that the run does not know of.
func (r *runner) markHandedOver(ctx context.Context) error {
	takers := slices.DeleteFunc(slices.Clone(r.run.Members), func(m *Member) bool {
		return m.State != Waiting || !m.TakesOver
	})
	for _, m := range takers {
		m.Marked = m.Blue
		r.touch(m)
	}
	for _, m := range takers {
		err := r.retry(ctx, timeoutBeforeRelease, func() error {
			if err := r.save(ctx, false); err != nil {
				return err
			}
			return r.sites[m.Place].reads.ForSteps().Lifecycle.Tag(ctx, m.Blue,
				cloud.Tag{Key: tags.HandedOver, Value: m.Name()})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inheritMarks has a run see to the tags of the unfinished one that it replaces.
func (r *Run) inheritMarks(earlier *Run) {
	marked := map[string]*Member{}
	for _, m := range earlier.Members {
		marked[m.Label()] = m
	}
	for _, m := range r.Members {
		if old := marked[m.Label()]; old != nil && old.Place == m.Place {
			m.Marked = old.Marked
		}
	}
}

// unmarkUnused takes the tag off where a member has ended with no release of that group.
func (r *runner) unmarkUnused(ctx context.Context) {
	var due []*Member
	for _, m := range r.run.Members {
		switch {
		case m.Marked == "" || !m.State.Over():
		case m.Release > 0 && m.Marked == m.Blue:
			m.Marked = "" // its release has seen to it
			r.touch(m)
		case len(due) < unmarksAtOnce:
			due = append(due, m)
		}
	}
	errs := make([]error, len(due))
	r.each(len(due), unmarksAtOnce, func(i int) { errs[i] = r.unmark(ctx, due[i]) })
	for i, m := range due {
		err := errs[i]
		worthRetrying := !final(err) && r.since(later(m.Ended, r.run.Started)) < failureTimeout
		switch {
		case err == nil:
		case ctx.Err() != nil || worthRetrying:
			continue
		case !errors.Is(err, cloud.ErrNotFound):
			const message = "%s may still have the tag %s, which you can delete: %v"
			r.say(orchestrator.EventNotice, message, m.Marked, tags.HandedOver, err)
		}
		m.Marked = ""
		r.touch(m)
	}
}

func (r *runner) unmark(ctx context.Context, m *Member) error {
	s := r.sites[m.Place]
	record, err := s.account.Store.Load(ctx, m.Name())
	if err != nil {
		return err
	}
	// Another command's release may have come to rely on the tag.
	if record.Release.Unfinished() || record.Live.Keeps(m.Marked) {
		return nil
	}
	return s.reads.ForSteps().Lifecycle.Untag(ctx, m.Marked, tags.HandedOver)
}
