package display

import (
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// FleetView is a View of many services at once.
type FleetView interface {
	View
	// Watch is told of the run before its first event.
	Watch(run *fleet.Run, now time.Time)
}

// NewFleetLive returns a FleetView that redraws a table, below the failures and notices.
func NewFleetLive(terminal Terminal, services int) FleetView {
	return &fleetLive{live: live{Terminal: terminal}, services: services}
}

type fleetLive struct {
	live
	services, checked int
	// roster is nil during preflight. Nothing is drawn while settled.
	roster  *roster
	settled bool
}

func (l *fleetLive) Watch(run *fleet.Run, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.roster = newRoster(run, now)
}

// Event leaves the table to the next Tick, so that a burst costs one drawing.
func (l *fleetLive) Event(event orchestrator.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.now, l.settled = event.Time, false; l.roster != nil {
		l.roster.update(event)
	}
	text := Text(about(event) + Ending(event.Message, event.Advice))
	switch event.Type {
	case fleet.EventChecked:
		l.checked++
	case orchestrator.EventNotice, orchestrator.EventOutput, orchestrator.EventApproved, fleet.EventLongWait:
		l.redraw(text, l.table)
	case orchestrator.EventPaused:
		l.redraw(l.paint(yellow, "Paused: ")+text, l.table)
	case orchestrator.EventRollingBack:
		l.redraw(l.paint(red, "Rolling back ")+text, l.table)
	case orchestrator.EventRetry, orchestrator.EventWaiting:
		if event.Service == "" || l.roster == nil {
			l.redraw(text, l.table)
		}
	}
}

func about(event orchestrator.Event) string {
	if event.Service == "" {
		return ""
	}
	return fleet.Label(event.Service, event.Region) + ": "
}

func (l *fleetLive) Tick(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.now = now; !l.settled && !l.behind() {
		l.redraw("", l.table)
	}
}

// Settle takes the table away, since what follows says it all again.
func (l *fleetLive) Settle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.settled = true
	l.redraw("", func(int) []string { return nil })
}

func (l *fleetLive) table(height int) []string {
	switch {
	case l.roster != nil:
		return l.roster.lines(l.now, height, l.paint)
	case l.checked > 0:
		return []string{fmt.Sprintf("Preflight: %d of %d checked", l.checked, l.services)}
	}
	return nil
}

// NewFleetLines returns a FleetView for logs: a line for each write and each change of state, and the counts each minute.
func NewFleetLines(out io.Writer, services int) FleetView {
	return &fleetLines{lines: lines{out: out}, services: services}
}

type fleetLines struct {
	lines
	services, checked int
	roster            *roster
	counted           time.Time
}

func (l *fleetLines) Watch(run *fleet.Run, now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.roster, l.counted = newRoster(run, now), now
}

func (l *fleetLines) Event(event orchestrator.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.roster != nil {
		l.roster.update(event)
	}
	switch event.Type {
	case fleet.EventChecked:
		l.checked++
	case fleet.EventService:
		l.print(event.Time, string(event.State), about(event)+Ending(event.Message, event.Advice))
	case orchestrator.EventReading:
		if l.readings.admits(event) {
			l.print(event.Time, labelOf(event.Type), about(event)+event.Message)
		}
	case orchestrator.EventPlan,
		orchestrator.EventStep,
		orchestrator.EventUndo,
		orchestrator.EventInstance,
		orchestrator.EventProgress,
		orchestrator.EventFinished,
		fleet.EventSummary:
	default:
		l.print(event.Time, labelOf(event.Type), about(event)+Ending(event.Message, event.Advice))
	}
}

func (l *fleetLines) Tick(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case l.counted.IsZero():
		l.counted = now
	case now.Sub(l.counted) < quietFor:
	case l.roster == nil:
		l.counted = now
		l.print(now, "status", fmt.Sprintf("preflight has checked %d of %d", l.checked, l.services))
	default:
		l.counted = now
		l.print(now, "status", l.roster.counts(func(_ ansi.Style, text string) string { return text }))
	}
}

// NewFleetJSON returns a FleetView that writes every event but the summary, which its command writes in full.
func NewFleetJSON(out io.Writer) FleetView { return fleetJSON{NewJSON(out)} }

type fleetJSON struct{ View }

func (j fleetJSON) Watch(run *fleet.Run, now time.Time) {
	for _, m := range run.Members {
		event := m.Event(now)
		event.Message = Gist(m)
		j.Event(event)
	}
}

func (j fleetJSON) Event(event orchestrator.Event) {
	if event.Type != fleet.EventSummary {
		j.View.Event(event)
	}
}
