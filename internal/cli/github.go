package cli

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/cli/github"
	"github.com/cutover/cutover/internal/cli/report"
	"github.com/cutover/cutover/internal/fleet"
)

// job is what --github tells of the command. Without that flag it is nil, and hears nothing.
type job struct {
	step *github.Step

	mu      sync.Mutex
	reports []pendingReport
}

// pendingReport is read when the command ends.
type pendingReport struct {
	about string
	read  func(context.Context) (*report.Report, error)
}

// timeForReports keeps an AWS that does not answer from holding up the job.
const timeForReports = 30 * time.Second

func (s *session) openJob() error {
	if !s.GitHub {
		return nil
	}
	step, err := github.Open()
	if err == nil {
		s.job = &job{step: step}
	}
	return err
}

func (j *job) hear(event cutover.Event) {
	if j != nil {
		j.step.Hear(event)
	}
}

func (j *job) beginRun(request fleet.Request) {
	if j != nil {
		j.step.BeginRun(request)
	}
}

// leaveRun takes a run as the command has left it, which may be nil or unfinished.
func (j *job) leaveRun(run *fleet.Run) {
	if j != nil && run != nil && !run.Ended.IsZero() {
		j.step.EndRun(run)
	}
}

func (j *job) summarize(markdown string) {
	if j != nil {
		j.step.Summarize(markdown)
	}
}

// report replaces an earlier report about the same thing.
func (j *job) report(about string, read func(context.Context) (*report.Report, error)) {
	if j == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reports = slices.DeleteFunc(j.reports, func(r pendingReport) bool { return r.about == about })
	j.reports = append(j.reports, pendingReport{about, read})
}

func (s *session) tellJobOfRelease(event cutover.Event) {
	if s.job.hear(event); github.Concerns(event) {
		s.job.report(event.Service+" "+s.Region, func(ctx context.Context) (*report.Report, error) {
			made, _, err := s.reportOfRelease(ctx, event.Service, uint(event.Release))
			return made, err
		})
	}
}

func (s *session) tellJobOfRun(run *fleet.Run) {
	if run.ID != "" {
		s.job.report(run.ID, func(ctx context.Context) (*report.Report, error) { return s.reportOfRun(ctx, run), nil })
	}
}

// endJob only warns of its failures, since they do not change what the command has done.
func (s *session) endJob(exit int, lastWords string) {
	if s.job == nil {
		return
	}
	if lastWords != "" {
		s.job.summarize(asCodeBlock(lastWords))
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeForReports)
	defer cancel()
	for _, pending := range s.job.reports {
		made, err := pending.read(ctx)
		var page []byte
		if err == nil {
			page, err = made.Markdown()
		}
		if s.job.summarize(string(page)); err != nil {
			display.Println(s.stderr, "Warning: the job's summary lacks a report: %v", err)
		}
	}
	if err := s.job.step.End(exit); err != nil {
		display.Println(s.stderr, "Warning: the job's outputs or its summary are incomplete: %v", err)
	}
}

// asCodeBlock indents, since no text can end such a block as it can a fenced one.
func asCodeBlock(text string) string {
	var block strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		block.WriteString("    " + display.Text(line) + "\n")
	}
	return block.String()
}
