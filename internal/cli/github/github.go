// Package github tells a job of GitHub Actions what a command has done, through the step's outputs and its summary.
//
// It may import orchestrator, fleet and cli's other parts. Only cli imports it.
package github

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// Step is the step of a job that this process is.
type Step struct {
	outputs, summary *os.File

	mu sync.Mutex
	// releases holds the last event of each service and region that has had a release, the latest last.
	releases []orchestrator.Event
	// ending is the last event that could have ended the command.
	ending orchestrator.Event
	// severalServices says that no one number is the command's. runOutcome is that of a run that has ended.
	severalServices bool
	runOutcome      string

	number  string
	written int
	err     error
}

// Open opens the files that the runner has named.
func Open() (*Step, error) {
	outputs, err := openNamed("GITHUB_OUTPUT")
	if err != nil {
		return nil, err
	}
	summary, err := openNamed("GITHUB_STEP_SUMMARY")
	if err != nil {
		return nil, errors.Join(err, outputs.Close())
	}
	return &Step{outputs: outputs, summary: summary}, nil
}

func openNamed(variable string) (*os.File, error) {
	name := os.Getenv(variable)
	if name == "" {
		return nil, orchestrator.Refuse("--github is for GitHub Actions, and %s is not set: leave it out", variable)
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, orchestrator.Refuse("--github cannot write to %s: %w. Check that variable", variable, err)
	}
	return file, nil
}

// Concerns reports whether the event is about a release that the command has begun or steered.
// A plan's number may yet go to someone else's release, and an earlier release is someone else's.
func Concerns(event orchestrator.Event) bool {
	return event.Release > 0 && !event.Earlier && (event.Type == orchestrator.EventStarted || isEnding(event))
}

func isEnding(event orchestrator.Event) bool {
	switch event.Type {
	case orchestrator.EventFinished, orchestrator.EventReturned, orchestrator.EventDetached:
		return true
	default:
		return false
	}
}

// Hear writes a release's number as soon as it has one, so that a job that is cancelled still gives it.
func (s *Step) Hear(event orchestrator.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isEnding(event) {
		s.ending = event
	} else if !Concerns(event) {
		return
	}
	// An ending without a number says that nothing was released there after all.
	s.releases = slices.DeleteFunc(s.releases, func(earlier orchestrator.Event) bool {
		return earlier.Service == event.Service && earlier.Region == event.Region
	})
	if Concerns(event) {
		s.releases = append(s.releases, event)
	}
	if number := s.releaseNumber(); number != s.number {
		s.number = number
		s.set("release", number)
	}
}

// BeginRun comes before the events of a fleet's run, which may release only some of its services.
func (s *Step) BeginRun(request fleet.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.severalServices = slices.ContainsFunc(request.Services, func(service fleet.Service) bool {
		return service.Name() != request.Services[0].Name()
	})
}

// EndRun takes the outcome from the whole run, since this command may have seen only a part of it.
func (s *Step) EndRun(run *fleet.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case run.Err() != nil: // which exits 0 after an abort
		s.runOutcome = string(orchestrator.StateRolledBack)
	case slices.ContainsFunc(run.Members, func(m *fleet.Member) bool { return m.State == fleet.Live }):
		s.runOutcome = string(orchestrator.StateSucceeded)
	default:
		s.runOutcome = unchanged
	}
}

// releaseNumber is empty for several services, since each has numbers of its own.
func (s *Step) releaseNumber() string {
	ofAnother := func(e orchestrator.Event) bool {
		first := s.releases[0].Service
		return e.Service != first && e.Service != "" && first != "" // a run's own event names no service
	}
	if len(s.releases) == 0 || s.severalServices || slices.ContainsFunc(s.releases, ofAnother) {
		return ""
	}
	return strconv.Itoa(s.latest().Release)
}

func (s *Step) latest() orchestrator.Event { return s.releases[len(s.releases)-1] }

// set takes only values of cutover's own making, which have no line break. The last value of a name counts.
func (s *Step) set(name, value string) {
	_, err := fmt.Fprintf(s.outputs, "%s=%s\n", name, value)
	s.err = cmp.Or(s.err, err)
}

// largestSummary is GitHub's limit, past which it shows nothing at all, less room for tooLong.
const largestSummary = 1<<20 - len(tooLong)

const tooLong = "\nThe rest is too long for this page. `cutover report` has it.\n"

// Summarize adds a section to the job's page.
func (s *Step) Summarize(markdown string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.written > largestSummary {
		return
	}
	markdown += "\n"
	if s.written += len(markdown); s.written > largestSummary {
		markdown = tooLong
	}
	_, err := s.summary.WriteString(markdown)
	s.err = cmp.Or(s.err, err)
}

// End writes the outcome, and returns the first failure of any write.
func (s *Step) End(exit int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.set("outcome", s.outcome(exit))
	if s.ending.Pause != "" {
		s.set("pause", s.ending.Pause)
	}
	return cmp.Or(s.err, s.outputs.Close(), s.summary.Close())
}

const unchanged = "unchanged"

var failures = map[int]string{
	command.Resumable:   "error",
	command.Refused:     "refused",
	command.RolledBack:  string(orchestrator.StateRolledBack),
	command.NeedsPerson: string(orchestrator.StateNeedsPerson),
	command.Busy:        "busy",
}

func (s *Step) outcome(exit int) string {
	switch {
	case exit != 0:
		return failures[exit]
	case s.runOutcome != "":
		return s.runOutcome
	case s.ending.Type == orchestrator.EventReturned:
		return "paused"
	case s.ending.Type == orchestrator.EventDetached:
		return "detached"
	case s.ending.Type == "":
		return "done"
	case len(s.releases) == 0:
		return unchanged
	default:
		return string(s.latest().State)
	}
}
