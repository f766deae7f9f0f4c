package display

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

func readingAt(second int, gate, verdict string) orchestrator.Event {
	reading := orchestrator.Reading{Gate: gate, Verdict: verdict, Green: new(0.5), Blue: new(0.25), Max: new(1.0)}
	return orchestrator.Event{
		Type: orchestrator.EventReading, Time: time.Unix(int64(second), 0), Step: "bake",
		Reading: &reading, Message: gate + ": " + reading.String(),
	}
}

func TestALogGetsFewReadingsAndEachTurnForTheBad(t *testing.T) {
	var out bytes.Buffer
	view := NewLines(&out)
	empty := readingAt(0, "errors", "wait")
	empty.Reading.Green, empty.Message = nil, "errors: no evidence"
	view.Event(empty)
	for second := 0; second < 900; second += 15 {
		view.Event(readingAt(second, "errors", map[bool]string{false: "pass", true: "fail"}[second == 315]))
	}
	const want = `00:00:00 reading  errors: no evidence
00:00:00 reading  errors: green 0.5, blue 0.25, at most 1
00:05:00 reading  errors: green 0.5, blue 0.25, at most 1
00:05:15 reading  errors: green 0.5, blue 0.25, at most 1: bad
00:06:15 reading  errors: green 0.5, blue 0.25, at most 1
00:11:15 reading  errors: green 0.5, blue 0.25, at most 1
`
	if out.String() != want {
		t.Error(out.String())
	}
}

func TestASmallBoardKeepsTheWorstReadings(t *testing.T) {
	plan := &orchestrator.Plan{Steps: []orchestrator.PlannedStep{{Name: "bake", Intent: "watch it"}}}
	b := newBoard(orchestrator.Event{Plan: plan})
	for gate := range 20 {
		b.update(readingAt(0, fmt.Sprint("m\x1b[2J\n", gate), "pass"))
	}
	b.update(readingAt(15, "m\x1b[2J\n17", "fail"))
	draw := func(height int) string { return strings.Join(b.lines(time.Time{}, height, (&live{}).paint), "\n") }
	if tall := draw(40); strings.Count(tall, "green 0.5, blue 0.25") != 20 || strings.Contains(tall, "\x1b") {
		t.Error(tall)
	}
	for _, want := range []string{"▸ watch it", `✗ m\x1b[2J 17`, "and 17 more gates"} {
		if !strings.Contains(draw(12), want) {
			t.Errorf("no %s in:\n%s", want, draw(12))
		}
	}
}

func TestHistoryAndStatusHaveTheReadings(t *testing.T) {
	release := &orchestrator.Release{
		Timeline: []byte(
			`{"series":[{"gate":"errors","count":9,"bad":1,"missing":2,"points":"70:f,0.3,0.002,,0.01"}]}`,
		),
	}
	var out bytes.Buffer
	History(&out, []Entry{{Service: release.Spec.Service, Release: release}})
	Status(&out, &orchestrator.Status{Release: release}, "")
	const want = "errors: 9 readings, 1 bad, 2 without evidence. " +
		"The last, at 00:01:10: green 0.3, blue 0.002, at most 0.01: bad\n"
	if strings.Count(out.String(), want) != 2 {
		t.Error(out.String())
	}
}
