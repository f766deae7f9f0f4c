package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/outbox"
	"github.com/cutover/cutover/orchestrator"
)

const notificationsAtOnce = 16

// warnOfLongWaits names each service once, and sends one message for many.
func (r *runner) warnOfLongWaits(ctx context.Context) {
	limit := r.run.Policy.WaitWarning
	if r.since(r.run.Warned) < limit {
		return
	}
	var overdue []*Member
	var reasons []string
	names := map[string][]string{}
	for _, m := range r.run.Members {
		waitedLong := !m.Ready.IsZero() && r.since(m.Ready) >= limit
		if m.State == Waiting && waitedLong && !m.Warned {
			if m.Warned, overdue = true, append(overdue, m); names[m.Message] == nil {
				reasons = append(reasons, m.Message)
			}
			names[m.Message] = append(names[m.Message], m.Label())
			r.touch(m)
		}
	}
	if len(overdue) == 0 {
		return
	}
	lines := []string{
		fmt.Sprintf("After %s, %d of the fleet's %d services cannot begin yet:", limit, len(overdue),
			len(r.run.Members)),
	}
	for _, reason := range reasons[:min(len(reasons), 5)] {
		lines = append(lines, Some(names[reason])+": "+reason)
	}
	r.run.Warned = r.Clock.Now()
	r.notify(ctx, overdue, orchestrator.Event{Type: EventLongWait, Message: strings.Join(lines, "\n")})
}

// notify sends an event about the run to the team, and to the topics of the members that it concerns.
func (r *runner) notify(ctx context.Context, concerned []*Member, event orchestrator.Event) {
	event.Time = r.Clock.Now()
	r.emit(event)
	receivers, notified := slices.Clone(r.Receivers), map[[3]string]bool{}
	for _, m := range concerned {
		for _, topic := range m.Spec.Topics {
			if key := [3]string{m.Place.Account, m.Place.Region, topic}; !notified[key] {
				notified[key] = true
				receivers = append(receivers, r.sites[m.Place].account.Topics(topic)...)
			}
		}
	}
	out := outbox.New(r.Clock)
	for i, receive := range receivers {
		out.Send(ctx, i%notificationsAtOnce, string(event.Type), func(ctx context.Context) error {
			return receive(ctx, event)
		})
	}
	for _, failure := range out.Flush() {
		r.say(orchestrator.EventNotice, "%v", failure)
	}
}

func (r *runner) notifyEnding(ctx context.Context) {
	event := orchestrator.Event{Type: EventSummary, Message: r.run.ending()}
	if event.Actor = r.run.Actor; r.run.AbortedBy != nil {
		event.Decision = &orchestrator.Decision{
			Action: orchestrator.ActionAborted, Time: r.run.Ended, Actor: *r.run.AbortedBy,
		}
	}
	r.notify(ctx, r.run.Members, event)
}

// Some lists the first few names.
func Some(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), len(names)-most+1)
	}
	return strings.Join(names, ", ")
}
