package display

import (
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cutover/cutover/internal/cli/spool"
	"github.com/cutover/cutover/orchestrator"
)

// Terminal is where a live view is drawn.
type Terminal struct {
	Out io.Writer
	// Size is asked at each drawing, so that the view follows a resize.
	Size  func() (width, height int)
	Color bool
	// Asks says that the user will be asked about the plan, and must see it first.
	Asks bool
}

// NewLive returns a View that redraws a board below whatever is worth keeping.
// It leaves the terminal's modes alone, so nothing needs restoring after a kill.
func NewLive(terminal Terminal) View { return &live{Terminal: terminal} }

type live struct {
	Terminal
	mu sync.Mutex
	// board is nil while no release is running.
	board *board
	// drawn holds the lines that are on the screen, to be replaced.
	drawn []string
	now   time.Time
}

func (l *live) Event(event orchestrator.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.now = event.Time
	kept := ""
	switch event.Type {
	case orchestrator.EventPlan:
		l.leaveBoard()
		if kept = Text(PlanText(event.Message, event.Plan)); !l.Asks {
			kept = Text(
				strings.Join(append([]string{event.Message}, remarks(event.Plan)...), "\n"),
			) // the board is about to show the steps
		}
	case orchestrator.EventStarted, orchestrator.EventResumed:
		l.board = newBoard(event)
	case orchestrator.EventNotice, orchestrator.EventWaiting, orchestrator.EventOutput:
		kept = Text(event.Message)
	case orchestrator.EventPaused:
		kept = l.paint(yellow, "Paused: ") + Text(Ending(event.Message, event.Advice))
	case orchestrator.EventRetry:
		kept = l.paint(yellow, "Retrying: ") + Text(event.Message)
	case orchestrator.EventRollingBack:
		kept = l.paint(red, "Rolling back: ") + Text(event.Message)
	}
	if l.board != nil {
		l.board.update(event)
	}
	// Instances come in bursts, each of which ends with a progress event.
	if skipped := isMinor(event) && l.behind(); event.Type != orchestrator.EventInstance && !skipped {
		l.draw(kept)
	}
	if event.IsLast() {
		l.leaveBoard()
	}
}

func (l *live) Tick(now time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.now = now; !l.behind() {
		l.draw("")
	}
}

// behind reports whether the terminal has yet to take an earlier drawing, as after Ctrl-S.
func (l *live) behind() bool {
	spooled, is := l.Out.(*spool.Writer)
	return is && spooled.Backlog() > 0
}

func (l *live) Settle() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.leaveBoard()
}

// leaveBoard lets the last drawing stand.
func (l *live) leaveBoard() { l.board, l.drawn = nil, nil }

func (l *live) draw(kept string) {
	l.redraw(kept, func(height int) []string {
		if l.board == nil {
			return nil
		}
		return l.board.lines(l.now, height, l.paint)
	})
}

func (l *live) redraw(kept string, board func(height int) []string) {
	width, height := l.Size()
	next := board(height - 1)
	for i := range next {
		next[i] = ansi.Truncate(next[i], width-1, "…")
	}
	if kept == "" && slices.Equal(next, l.drawn) {
		return
	}
	var out strings.Builder
	if len(l.drawn) > 0 {
		out.WriteString("\r" + ansi.CursorUp(rowsOf(l.drawn, width)) + ansi.EraseScreenBelow)
	}
	if kept != "" {
		out.WriteString(kept + "\n")
	}
	for _, line := range next {
		out.WriteString(line + "\n")
	}
	_, _ = io.WriteString(l.Out, out.String())
	l.drawn = next
}

// rowsOf counts the wrapping that a narrower window has caused since the drawing.
func rowsOf(lines []string, width int) int {
	rows := 0
	for _, line := range lines {
		rows += max((ansi.StringWidth(line)+width-1)/width, 1)
	}
	return rows
}

var (
	plain  = ansi.Style{}
	bold   = ansi.Style{}.Bold()
	faint  = ansi.Style{}.Faint()
	red    = ansi.Style{}.ForegroundColor(ansi.Red)
	green  = ansi.Style{}.ForegroundColor(ansi.Green)
	yellow = ansi.Style{}.ForegroundColor(ansi.Yellow)
	blue   = ansi.Style{}.ForegroundColor(ansi.BrightBlue)
)

// painter also makes its text safe, and keeps it to one line.
type painter func(ansi.Style, string) string

func (l *live) paint(style ansi.Style, text string) string {
	text = strings.ReplaceAll(Text(text), "\n", " ")
	if !l.Color || len(style) == 0 {
		return text
	}
	return style.Styled(text)
}
