package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// roster is where each service of a fleet run stands, as its events have told.
type roster struct {
	began time.Time
	title string
	rows  []*row
	named map[string]*row
}

type row struct {
	name, step, message string
	state               fleet.State
	until               time.Time
	// troubled marks a running release that is rolling back or retrying.
	troubled bool
}

func newRoster(run *fleet.Run, now time.Time) *roster {
	r := &roster{began: cmp.Or(run.Started, now), title: "Fleet of " + ServicesIn(run), named: map[string]*row{}}
	if run.OnlyService() != "" {
		r.title = "Releasing " + ServicesIn(run)
	}
	for _, m := range run.Members {
		r.named[m.Label()] = &row{name: m.Label(), state: m.State, message: Gist(m)}
		r.rows = append(r.rows, r.named[m.Label()])
	}
	return r
}

func (r *roster) update(event orchestrator.Event) {
	row := r.named[fleet.Label(event.Service, event.Region)]
	if row == nil {
		return
	}
	switch event.Type {
	case fleet.EventService:
		row.state, row.step, row.until, row.troubled = fleet.State(event.State), "", time.Time{}, false
		row.message = gist(event.Message)
	case orchestrator.EventStep:
		row.step, row.message, row.until = "", event.Message, time.Time{}
	case orchestrator.EventUndo, orchestrator.EventRollingBack:
		row.step, row.message, row.until, row.troubled = "rolling back", event.Message, time.Time{}, true
	case orchestrator.EventRetry, orchestrator.EventWaiting:
		row.message, row.until = event.Message, time.Time{}
	case orchestrator.EventProgress:
		row.message, row.until = cmp.Or(event.Message, row.message), event.Snapshot.Until
	}
}

func (r *roster) in(match func(fleet.State) bool) []*row {
	return slices.DeleteFunc(slices.Clone(r.rows), func(row *row) bool { return !match(row.state) })
}

// counts is as in "57 live, 10 running, 130 waiting".
func (r *roster) counts(paint painter) string {
	counts := map[fleet.State]int{}
	for _, row := range r.rows {
		counts[row.state]++
	}
	var parts []string
	for _, state := range fleet.States {
		if _, style := markOf(state); counts[state] > 0 {
			parts = append(parts, paint(style, fmt.Sprintf("%d %s", counts[state], state.Words())))
		}
	}
	return strings.Join(parts, ", ")
}

func markOf(state fleet.State) (string, ansi.Style) {
	switch {
	case state.Good():
		return "✓", green
	case state.Failed():
		return "✗", red
	case state == fleet.Running:
		return "▸", bold
	case state == fleet.Reverted:
		return "↺", yellow
	default:
		return "·", faint
	}
}

// lines has a row for each service if they all fit. Otherwise the running ones
// come first, then those that failed, and the waiting ones are grouped by what they wait for.
func (r *roster) lines(now time.Time, height int, paint painter) []string {
	const barWidth = 30
	filled := barWidth * len(r.in(fleet.State.Over)) / len(r.rows)
	lines := []string{
		"", paint(bold, r.title) + "  " + paint(blue, strings.Repeat("█", filled)) +
			paint(faint,
				strings.Repeat("░", barWidth-filled)+"  "+max(now.Sub(r.began), 0).Truncate(time.Second).String()),
		"  " + r.counts(paint),
	}
	room := height - len(lines)
	if len(r.rows) <= room {
		return append(lines, r.draw(r.rows, room, "", now, paint)...)
	}
	running := r.in(func(s fleet.State) bool { return s == fleet.Running })
	running = slices.Concat(
		slices.DeleteFunc(slices.Clone(running), func(row *row) bool { return !row.troubled }),
		slices.DeleteFunc(running, func(row *row) bool { return row.troubled }),
	)
	waiting := r.queues(room/5, paint)
	failed := r.draw(r.in(fleet.State.Failed), max(room/4, room-len(waiting)-len(running)), "failed", now, paint)
	lines = slices.Concat(lines, r.draw(running, room-len(waiting)-len(failed), "running", now, paint), failed, waiting)
	return lines[:min(len(lines), max(height, 0))]
}

func (r *roster) draw(rows []*row, room int, what string, now time.Time, paint painter) (lines []string) {
	if room <= 0 {
		return nil
	}
	shown, width := rows, 0
	if len(rows) > room {
		shown = rows[:room-1]
	}
	for _, row := range r.rows {
		width = max(width, min(len(row.name), 28))
	}
	for _, row := range shown {
		mark, style := markOf(row.state)
		if row.troubled {
			mark, style = "↺", yellow
		}
		lines = append(
			lines,
			"  "+paint(
				style,
				fmt.Sprintf("%s %-*s  %-14s", mark, width, ansi.Truncate(row.name, width, "…"),
					cmp.Or(row.step, row.state.Words())),
			)+
				" "+paint(plain, row.message+timeLeft(now, row.until)),
		)
	}
	if len(rows) > room {
		lines = append(lines, paint(faint, fmt.Sprintf("    and %d more %s", len(rows)-len(shown), what)))
	}
	return lines
}

// queues has a line for each of the commonest things that services wait for.
func (r *roster) queues(room int, paint painter) (lines []string) {
	var reasons []string
	names := map[string][]string{}
	for _, row := range r.in(func(s fleet.State) bool { return s == fleet.Waiting }) {
		if names[row.message] = append(names[row.message], row.name); len(names[row.message]) == 1 {
			reasons = append(reasons, row.message)
		}
	}
	slices.SortStableFunc(reasons, func(a, b string) int { return len(names[b]) - len(names[a]) })
	for _, reason := range reasons[:min(len(reasons), max(room, 0))] {
		who := names[reason][0]
		if n := len(names[reason]); n > 1 {
			who += fmt.Sprintf(" and %d more", n-1)
		}
		lines = append(lines, paint(faint, "  · "+who+": "+reason))
	}
	return lines
}
