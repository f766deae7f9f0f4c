package github

import (
	"os"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

func open(t *testing.T) (step *Step, written func(variable string) string) {
	t.Setenv("GITHUB_OUTPUT", t.TempDir()+"/outputs")
	t.Setenv("GITHUB_STEP_SUMMARY", t.TempDir()+"/summary")
	step, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	return step, func(variable string) string {
		data, _ := os.ReadFile(os.Getenv(variable))
		return string(data)
	}
}

func TestOutputs(t *testing.T) {
	event := func(kind orchestrator.EventType, service string, release int) orchestrator.Event {
		return orchestrator.Event{Type: kind, Service: service, Release: release, State: orchestrator.StateSucceeded}
	}
	started := event(orchestrator.EventStarted, "web", 4)
	for name, c := range map[string]struct {
		events []orchestrator.Event
		exit   int
		want   string
	}{
		"a plan's number is not the command's": {
			[]orchestrator.Event{event(orchestrator.EventPlan, "web", 4)}, 5, "outcome=busy\n",
		},
		"a deploy that changes nothing has no number to roll back": {
			[]orchestrator.Event{event(orchestrator.EventFinished, "web", 3), event(orchestrator.EventFinished, "web", 0)},
			0, "release=3\nrelease=\noutcome=unchanged\n",
		},
		"a deploy that got no further than ending another release has none either": {
			[]orchestrator.Event{{Type: orchestrator.EventFinished, Service: "web", Release: 3, Earlier: true}},
			4, "outcome=needs_person\n",
		},
		"an interrupted release has its number": {[]orchestrator.Event{started}, 1, "release=4\noutcome=error\n"},
		"several services have no one number": {
			[]orchestrator.Event{
				started, event(orchestrator.EventStarted, "api", 9), event(orchestrator.EventFinished, "web", 4),
			},
			0, "release=4\nrelease=\noutcome=succeeded\n",
		},
		"a run's pause is named, and keeps the number of its one service": {
			[]orchestrator.Event{started, {Type: orchestrator.EventReturned, Release: 4, Pause: "abc-1"}},
			0, "release=4\noutcome=paused\npause=abc-1\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			step, written := open(t)
			for _, e := range c.events {
				step.Hear(e)
			}
			if err := step.End(c.exit); err != nil || written("GITHUB_OUTPUT") != c.want {
				t.Errorf("got %q, %v; want %q", written("GITHUB_OUTPUT"), err, c.want)
			}
		})
	}
}

func TestSeveralServicesHaveNoNumberEvenInTheFirstWave(t *testing.T) {
	step, written := open(t)
	step.BeginRun(fleet.Request{Services: []fleet.Service{
		{Spec: orchestrator.Spec{Service: "web"}}, {Spec: orchestrator.Spec{Service: "api"}},
	}})
	step.Hear(orchestrator.Event{Type: orchestrator.EventStarted, Service: "web", Release: 4})
	step.Hear(orchestrator.Event{Type: orchestrator.EventReturned, Pause: "abc-1"})
	if err := step.End(0); err != nil || written("GITHUB_OUTPUT") != "outcome=paused\npause=abc-1\n" {
		t.Errorf("got %q, %v", written("GITHUB_OUTPUT"), err)
	}
}

func TestARunsOutcomeIsThatOfAllItsMembers(t *testing.T) {
	for want, states := range map[string][2]fleet.State{
		"succeeded":   {fleet.Live, fleet.UpToDate},
		"unchanged":   {fleet.UpToDate, fleet.UpToDate},
		"rolled_back": {fleet.Live, fleet.Skipped},
	} {
		step, written := open(t)
		step.EndRun(&fleet.Run{Members: []*fleet.Member{{State: states[0]}, {State: states[1]}}})
		if err := step.End(0); err != nil || written("GITHUB_OUTPUT") != "outcome="+want+"\n" {
			t.Errorf("%v: got %q, %v; want %s", states, written("GITHUB_OUTPUT"), err, want)
		}
	}
}

func TestTheSummaryStaysWithinGitHubsLimit(t *testing.T) {
	step, written := open(t)
	for range 5 {
		step.Summarize(strings.Repeat("x", 400<<10))
	}
	got := written("GITHUB_STEP_SUMMARY")
	if err := step.End(0); err != nil || len(got) > 1<<20 || strings.Count(got, tooLong) != 1 {
		t.Errorf("it wrote %d bytes, with %d notes of the rest: %v", len(got), strings.Count(got, tooLong), err)
	}
}
