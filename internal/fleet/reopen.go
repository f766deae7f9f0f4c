package fleet

import (
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// resumableFor is how long what a stopped run has found stays good enough to go on from.
const resumableFor = time.Hour

// reopen readies a stopped run to go on, if it is for just what is asked now.
func (f *Fleet) reopen(ctx context.Context, run *Run, request Request) (bool, error) {
	if run == nil || len(run.Members) == 0 {
		return false, nil
	}
	stopped := run.Ended.IsZero() && run.Abort == ""
	if !stopped || run.Asked != request.asked() || f.isStale(run, request) {
		return false, nil
	}
	if err := f.open(ctx, run.Members); err != nil {
		return false, err
	}
	asked := map[string]orchestrator.Spec{}
	for _, s := range request.Services {
		asked[s.Label()] = s.Spec
	}
	held := heldBack(run.Members)
	for _, m := range run.Members {
		if moved, err := f.amiMoved(ctx, m, asked[m.Label()]); moved || err != nil {
			return false, err
		}
		if moved, err := f.templateMoved(ctx, m, asked[m.Label()].LaunchTemplate); moved || err != nil {
			return false, err
		}
		m.Spec.Hooks = asked[m.Label()].Hooks
		m.Spec.Checks, m.Spec.Metrics = asked[m.Label()].Checks, asked[m.Label()].Metrics
		m.Due, m.FailingSince, m.Doubled = time.Time{}, time.Time{}, false
		neverBegan := m.State == Unfinished && m.Began.IsZero()
		again := m.State == Skipped || neverBegan // the policy may have changed
		if m.State.Good() {
			good, err := f.stillGood(ctx, m)
			if err != nil {
				return false, err
			}
			again = !good
		}
		if again && held[m] == nil {
			m.State, m.Message, m.Ended = Waiting, "", time.Time{}
		}
	}
	if kept := run.Policy.PauseBetween; !request.Policy.PauseBetween.covers(kept) {
		request.Policy.PauseBetween = kept
		f.say(orchestrator.EventNotice, "the run goes on with its own --pause-between %s: "+
			"to change that, abort it and deploy again", kept)
	}
	run.Policy, run.Quotas, run.Execution = request.Policy, nil, ""
	return true, nil
}

// isStale reports whether a stopped run is better begun afresh. That of a saved plan could not be.
func (f *Fleet) isStale(run *Run, request Request) bool {
	switch now := f.Clock.Now(); {
	case request.saved != nil, run.NeedsPromote(now):
		return false
	case run.Paused():
		return now.After(run.Pause.Until)
	default:
		return f.since(run.Saved) > resumableFor
	}
}

// templateMoved reports whether a template's latest or default version is no longer the member's.
func (f *Fleet) templateMoved(ctx context.Context, m *Member, asked string) (moved bool, err error) {
	name, version, _ := strings.Cut(asked, ":")
	if _, err := strconv.Atoi(version); err == nil || asked == m.Spec.LaunchTemplate {
		return false, nil
	}
	floating := cloud.Latest
	if strings.EqualFold(strings.TrimPrefix(version, "$"), "default") {
		floating = cloud.Default
	}
	err = f.retry(ctx, timeoutBeforeRelease, func() error {
		template, err := f.sites[m.Place].reads.ForSteps().Templates.Template(ctx, name, floating)
		moved = template.Ref.String() != m.Spec.LaunchTemplate
		return err
	})
	if final(err) {
		return true, nil // for preflight to explain
	}
	return moved, err
}

// stillGood is false for a member whose ending another command has overtaken, and which exit 0 would belie.
func (f *Fleet) stillGood(ctx context.Context, m *Member) (good bool, err error) {
	group := m.Green
	if m.State == UpToDate {
		group = m.Blue
	}
	err = f.retry(ctx, timeoutBeforeRelease, func() error {
		record, err := f.sites[m.Place].account.Store.Load(ctx, m.Name())
		good = err == nil && !m.superseded(group, record)
		return err
	})
	return good, err
}
