package display

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cutover/cutover/orchestrator"
)

const hostile = "web\x1b[2J\r\u202e"

func release(name string, instances int) []orchestrator.Event {
	at := time.Unix(0, 0)
	plan := &orchestrator.Plan{
		Kind:     orchestrator.KindDeploy,
		Version:  name,
		NoReturn: 1,
		Steps:    []orchestrator.PlannedStep{{Name: "a", Intent: "create " + name}, {Name: "b", Intent: "delete"}},
	}
	group := orchestrator.GroupState{Name: name, Role: "green", Desired: instances, Traffic: 40}
	for i := range instances {
		group.Instances = append(group.Instances, orchestrator.InstanceState{
			ID:        fmt.Sprint("i-", i),
			Lifecycle: "InService",
			Targets:   []orchestrator.TargetState{{TargetGroup: name, State: "initial"}},
		})
	}
	return []orchestrator.Event{
		{Time: at, Type: orchestrator.EventStarted, Service: name, Plan: plan, Message: name},
		{
			Time:    at,
			Type:    orchestrator.EventProgress,
			Message: name,
			Snapshot: &orchestrator.Snapshot{
				Groups:  []orchestrator.GroupState{group},
				Waiting: name,
				Until:   at.Add(time.Minute),
			},
		},
	}
}

// lastDrawing is what a terminal of that size shows in the end.
func lastDrawing(events []orchestrator.Event, width, height int, color bool) string {
	var out strings.Builder
	view := NewLive(Terminal{Out: &out, Color: color, Size: func() (int, int) { return width, height }})
	for _, event := range events {
		view.Event(event)
	}
	drawings := strings.Split(out.String(), ansi.EraseScreenBelow)
	return drawings[len(drawings)-1]
}

func TestTheBoardShowsStepsInstancesTrafficAndTime(t *testing.T) {
	drawing := lastDrawing(release("web", 2), 80, 24, false)
	for _, want := range []string{"▸ create web", "point of no return", "i-1  InService, initial in web", "40% of traffic", "1m0s left"} {
		if !strings.Contains(drawing, want) {
			t.Errorf("no %q in:\n%s", want, drawing)
		}
	}
	if colored := lastDrawing(release("web", 2), 80, 24, true); colored == drawing || ansi.Strip(colored) != drawing {
		t.Errorf("color is not the only difference:\n%q\n%q", colored, drawing)
	}
}

func TestTheBoardFitsAnyWindow(t *testing.T) {
	for _, size := range [][2]int{{80, 24}, {40, 10}, {10, 3}} {
		lines := strings.Split(lastDrawing(release("web", 500), size[0], size[1], true), "\n")
		if rows := rowsOf(lines, size[0]); rows > size[1] {
			t.Errorf("%d rows in a window of %v", rows, size)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	var log strings.Builder
	view := NewLines(&log)
	for _, event := range release(hostile, 1) {
		view.Event(event)
	}
	for _, output := range []string{log.String(), lastDrawing(release(hostile, 1), 200, 24, false)} {
		if strings.ContainsAny(output, "\x1b\r\u202e") || !strings.Contains(output, `web\x1b[2J`) {
			t.Errorf("got %q", output)
		}
	}
}

func TestALogHasALineForEachChangeAndIsNeverSilentForLong(t *testing.T) {
	var log strings.Builder
	view, events := NewLines(&log), release("web", 1)
	for range 3 {
		view.Event(events[1])
	}
	for second := range int64(130) {
		view.Tick(time.Unix(second, 0))
	}
	if want := "00:00:00 status   web, 1m0s left\n00:01:00 status   web\n00:02:00 status   web\n"; log.String() != want {
		t.Errorf("got:\n%s", &log)
	}
}

func TestNamesStayTextInMarkdown(t *testing.T) {
	const name = "a|b\n<img src=x> [link](http://x) @team `code`"
	plan := &orchestrator.Plan{
		Steps:    []orchestrator.PlannedStep{{Intent: name}},
		Changes:  []orchestrator.Change{{Resource: name}},
		Warnings: []string{name},
	}
	for _, markup := range []string{"a|b", "b\n", "<img", " [link]", "://", "@team", " `code"} {
		if page := PlanMarkdown(name, plan); strings.Contains(page, markup) {
			t.Errorf("%q is in:\n%s", markup, page)
		}
	}
}

func TestHistoryGivesNoAdviceThatMayBeStale(t *testing.T) {
	var out strings.Builder
	History(&out, []Entry{{Release: &orchestrator.Release{Report: []string{
		"web-v001 is kept until 2030-01-07 10:00:00 UTC; `cutover rollback web` goes back to it.",
		"The old instances of web are kept in standby until 10:00 UTC; `cutover rollback web` goes back to them.",
		"It used a fallback subnet.",
	}}}})
	if got := out.String(); strings.Contains(got, "kept") || !strings.Contains(got, "fallback") {
		t.Error(got)
	}
}

func TestAPlanWithNoStepsStillWarns(t *testing.T) {
	plan := &orchestrator.Plan{Region: "us-east-1", Warnings: []string{"web-old is kept"}}
	if got := PlanText("Nothing to do.", plan); got != "Nothing to do.\nWarning: web-old is kept" {
		t.Errorf("as text: %q", got)
	}
	if got := PlanMarkdown("Nothing to do.", plan); got != "### Nothing to do.\n\n> **Warning:** web-old is kept\n" {
		t.Errorf("as Markdown: %q", got)
	}
}

// A canary that shares the target groups has traffic, though the pause is stored as one at 0%.
func TestAPauseAfterACanaryIsNotShownAsOneWithoutTraffic(t *testing.T) {
	release := &orchestrator.Release{
		Pause: &orchestrator.Pause{},
		Spec:  orchestrator.Spec{Canary: &orchestrator.Amount{N: 1}},
	}
	if got := Outcome(release); !strings.HasPrefix(got, "paused after its canary") {
		t.Error(got)
	}
}
