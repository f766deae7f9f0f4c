package display

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/orchestrator"
)

// This file shows what the gates have measured.

const (
	// A log gets a gate's reading once in steadyEvery, and sooner if its verdict has changed.
	steadyEvery, changedEvery = 5 * time.Minute, time.Minute
	// fewReadings is how many a board that is short of room keeps.
	fewReadings    = 3
	widestGateName = 30
)

// readingLog holds the last reading that a log got of each service's gates.
type readingLog map[[2]string]loggedReading

type loggedReading struct {
	orchestrator.Event
	// hadValue says that some reading of this bake was logged with a value.
	hadValue bool
}

// admits lets in each bake's first reading and first value, each turn for the bad, and few others.
func (log *readingLog) admits(event orchestrator.Event) bool {
	key, now := [2]string{event.Service, event.Reading.Gate}, event.Reading
	last, logged := (*log)[key]
	sameBake, hasValue := logged && last.Step == event.Step && last.Release == event.Release, now.Green != nil
	if sameBake && (last.hadValue || !hasValue) {
		changed := now.Verdict != last.Reading.Verdict || hasValue != (last.Reading.Green != nil)
		since := event.Time.Sub(last.Time)
		isNews := changed && (now.Verdict == timeline.Failed || since >= changedEvery)
		if !isNews && since < steadyEvery {
			return false
		}
	}
	if *log == nil {
		*log = readingLog{}
	}
	(*log)[key] = loggedReading{event, hasValue || sameBake && last.hadValue}
	return true
}

// withReading replaces a gate's reading, and keeps the order.
func withReading(readings []orchestrator.Reading, latest orchestrator.Reading) []orchestrator.Reading {
	i := slices.IndexFunc(readings, func(r orchestrator.Reading) bool { return r.Gate == latest.Gate })
	if i < 0 {
		return append(readings, latest)
	}
	readings[i] = latest
	return readings
}

// readingLines has a line for each gate, or else for the few that stand worst.
func readingLines(readings []orchestrator.Reading, all bool, paint painter) []string {
	if len(readings) == 0 {
		return nil
	}
	shown := readings
	if !all && len(readings) > fewReadings+1 {
		worstFirst := []string{timeline.Failed, timeline.Undecided, timeline.Passing}
		shown = slices.SortedStableFunc(slices.Values(readings), func(a, b orchestrator.Reading) int {
			return slices.Index(worstFirst, a.Verdict) - slices.Index(worstFirst, b.Verdict)
		})[:fewReadings]
	}
	nameOf := func(r orchestrator.Reading) string { return ansi.Truncate(Text(r.Gate), widestGateName, "…") }
	width := 0
	for _, r := range shown {
		width = max(width, ansi.StringWidth(nameOf(r)))
	}
	lines := []string{""}
	for _, r := range shown {
		mark, style := "?", yellow
		switch r.Verdict {
		case timeline.Passing:
			mark, style = "✓", green
		case timeline.Failed:
			mark, style = "✗", red
		}
		gap := strings.Repeat(" ", width-ansi.StringWidth(nameOf(r))+2)
		lines = append(lines, "  "+paint(style, mark+" "+nameOf(r))+gap+paint(plain, r.String()))
	}
	if more := len(readings) - len(shown); more > 0 {
		lines = append(lines, paint(faint, fmt.Sprintf("    and %d more gates", more)))
	}
	return lines
}

// Tally is as in "40 readings, 1 bad, 2 without evidence".
func Tally(gate orchestrator.GateSummary) string {
	text := Count(gate.Count, "reading")
	if gate.Bad > 0 {
		text += fmt.Sprintf(", %d bad", gate.Bad)
	}
	if gate.NoEvidence > 0 {
		text += fmt.Sprintf(", %d without evidence", gate.NoEvidence)
	}
	return text
}

// storedReadings has a line for each of a release's gates that measured something.
func storedReadings(r *orchestrator.Release) (lines []string) {
	for _, gate := range r.Readings() {
		line := fmt.Sprintf("%s: %s. The last, at %s: %s",
			gate.Gate, Tally(gate), gate.Time.UTC().Format(time.TimeOnly), gate.Reading)
		lines = append(lines, strings.ReplaceAll(line, "\n", " "))
	}
	return lines
}
