// Package display shows releases to people and to programs: as a live view on
// a terminal, as one plain line for each change, or as JSON.
//
// It is part of the command line, and may import any package but the steps and the parent package
// cli.
package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/text/printable"
	"github.com/cutover/cutover/orchestrator"
)

// View follows one command. Its methods may be called from any goroutine.
// A write that fails is dropped: a broken pipe must not stop a release.
type View interface {
	Event(orchestrator.Event)
	// Tick tells the view what time it is.
	Tick(now time.Time)
	// Settle leaves the screen free for other output, until the next event.
	Settle()
}

// Text makes names, tags and AWS's messages safe for a terminal or a log.
func Text(s string) string { return printable.Text(s) }

// Println writes a line of Text.
func Println(w io.Writer, format string, args ...any) {
	_, _ = io.WriteString(w, Text(fmt.Sprintf(format, args...))+"\n")
}

// hang indents every line but the first.
func hang(text string, by int) string {
	return strings.ReplaceAll(text, "\n", "\n"+strings.Repeat(" ", by))
}

const noReturn = "point of no return"

// Ending is a command's last words, with the commands to go on with.
func Ending(message string, advice []orchestrator.Advice) string {
	for _, a := range advice {
		message += fmt.Sprintf("\nTo %s:\n  %s", a.To, a.Command)
	}
	return message
}

// Count is "1 group" or "2 groups".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Duration is one as a person types it, to the second: 5m, not 5m0s.
func Duration(d time.Duration) string {
	return describe.Duration(d.Round(time.Second))
}
