package display

import (
	"cmp"
	"io"
	"sync"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// NewLines returns a View for logs: one plain line for each change.
func NewLines(out io.Writer) View { return &lines{out: out} }

type lines struct {
	mu       sync.Mutex
	out      io.Writer
	waiting  string
	until    time.Time
	lastLine time.Time
	readings readingLog
}

// quietFor is under the ten minutes of silence after which CI services end a job.
const quietFor = time.Minute

var labels = map[orchestrator.EventType]string{
	orchestrator.EventStarted:     "start",
	orchestrator.EventResumed:     "resume",
	orchestrator.EventRollingBack: "rollback",
	orchestrator.EventShare:       "traffic",
}

func (l *lines) Event(event orchestrator.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	event.Message = InRegion(event.Region, event.Message)
	switch event.Type {
	case orchestrator.EventPlan:
		Println(l.out, "%s", PlanText(event.Message, event.Plan))
	case orchestrator.EventProgress:
		changed := event.Message != l.waiting
		if l.waiting, l.until = event.Message, event.Snapshot.Until; changed {
			l.printWaiting(event.Time)
		}
	case orchestrator.EventReading:
		if l.readings.admits(event) {
			l.print(event.Time, labelOf(event.Type), event.Message)
		}
	case orchestrator.EventFinished, orchestrator.EventReturned:
		l.waiting = ""
	default:
		l.print(event.Time, labelOf(event.Type), Ending(event.Message, event.Advice))
	}
}

func labelOf(kind orchestrator.EventType) string { return cmp.Or(labels[kind], string(kind)) }

func (l *lines) Tick(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiting != "" && now.Sub(l.lastLine) >= quietFor {
		l.printWaiting(now)
	}
}

func (l *lines) Settle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = ""
}

func (l *lines) printWaiting(now time.Time) {
	l.print(now, "status", l.waiting+timeLeft(now, l.until))
}

func (l *lines) print(at time.Time, label, message string) {
	l.lastLine = at
	Println(l.out, "%s %-8s %s", at.UTC().Format(time.TimeOnly), label, hang(message, 18))
}

func timeLeft(now, until time.Time) string {
	if left := until.Sub(now).Round(time.Second); left > 0 {
		return ", " + left.String() + " left"
	}
	return ""
}
