package orchestrator

import "context"

// Receiver is notified of a release's started, share, paused, approved, stuck and finished
// events, and of locked and unlocked. It runs beside the release, and its error becomes a notice.
type Receiver func(context.Context, Event) error

// isNews leaves out the routine deletion of a kept group, unless it goes wrong.
func isNews(plan Plan, event Event) bool {
	inTrouble := event.State == StateNeedsPerson || event.Type == EventStuck
	unforeseenEnding := plan.Reason != "" && event.Type == EventFinished
	return plan.Kind != KindRetire || inTrouble || unforeseenEnding
}

func (h *holder) notify(ctx context.Context, release *Release, event Event) {
	if h.Receivers == nil || !isNews(release.Plan, event) {
		return
	}
	event.Time, event.Service, event.Release = h.Clock.Now(), h.service, release.Number
	event.Region = h.Region
	event.Evidence = nil // a console is not for a chat room
	for i, receive := range h.Receivers(release.Spec) {
		h.outbox.Send(ctx, i, string(event.Type), func(ctx context.Context) error { return receive(ctx, event) })
	}
}

func (h *holder) reportUndelivered(failures []error) {
	for _, failure := range failures {
		h.say(EventNotice, "%v", failure)
	}
}

func (h *holder) flush() { h.reportUndelivered(h.outbox.Flush()) }
