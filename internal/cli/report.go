package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/cli/report"
	"github.com/cutover/cutover/internal/scenario/rehearsal"
	"github.com/cutover/cutover/orchestrator"
)

type reportCommand struct {
	Service   string `arg:"" optional:"" help:"The service whose release to show."`
	Release   uint   `placeholder:"N" help:"The release's number, as history lists it. Default: the latest."`
	Fleet     bool   `help:"Show the latest fleet run; with a SERVICE, the latest that it was in."`
	Rehearsal string `placeholder:"FILE" help:"Show the rehearsal that rehearse --json wrote to this file; - is stdin."`
	Format    string `default:"" enum:",html,markdown" placeholder:"html|markdown" help:"Default: markdown if --out ends in .md, and else html."`
	Out       string `placeholder:"FILE" help:"Where to write it. Default: stdout, or a file here if a page would land on a terminal."`
}

func (reportCommand) Help() string {
	return `It reads only the table, so it works on any machine, during a release or long after. The page needs no network and has no script. The exit code is 0 however the release ended.

Examples:
  cutover report web
  cutover report web --release 7 --out web-7.html
  cutover report web --format markdown >> "$GITHUB_STEP_SUMMARY"
  cutover report --fleet --out fleet.html
  cutover report --rehearsal rehearsal.json --out rehearsal.html`
}

type reportEvent struct {
	Time   time.Time `json:"time"`
	Type   string    `json:"type"`
	File   string    `json:"file"`
	Format string    `json:"format"`
}

const markdown = "markdown"

func formatOf(file string) string {
	if slices.Contains([]string{".md", ".markdown"}, strings.ToLower(filepath.Ext(file))) {
		return markdown
	}
	return "html"
}

func (c *reportCommand) run(s *session) error {
	if err := checkOutputs(c.Out, c.Rehearsal); err != nil {
		return err
	}
	made, name, err := c.gather(s)
	if err != nil {
		return err
	}
	format, file := cmp.Or(c.Format, formatOf(c.Out)), c.Out
	stdoutIsTaken := s.JSON || onTerminal(os.Stdout)
	switch {
	case file == "" && format == markdown && s.JSON:
		file = name + ".md"
	case file == "" && format != markdown && stdoutIsTaken:
		file = name + ".html"
	}
	if err = s.saveReport(made, format, file); err == nil && s.JSON {
		display.JSON(s.stdout, reportEvent{time.Now().UTC(), "report", file, format})
	}
	return err
}

// gather also returns a name for the report's file.
func (c *reportCommand) gather(s *session) (*report.Report, string, error) {
	namesRelease := c.Service != "" || c.Release != 0
	switch {
	case c.Fleet && c.Rehearsal == "" && c.Release == 0:
		return c.ofFleet(s)
	case !c.Fleet && c.Service != "" && c.Rehearsal == "":
		return s.reportOfRelease(context.Background(), c.Service, c.Release)
	case !c.Fleet && c.Rehearsal != "" && !namesRelease:
		return c.ofRehearsal()
	}
	return nil, "", orchestrator.Refuse(
		"say what to report: one of SERVICE [--release N], --fleet and --rehearsal FILE\nSee `cutover report --help`",
	)
}

// reportOfRelease takes 0 for the latest.
func (s *session) reportOfRelease(ctx context.Context, service string, number uint) (*report.Report, string, error) {
	config, err := s.connect(ctx)
	if err != nil {
		return nil, "", err
	}
	releases, err := cutover.New(config, cutover.Options{Table: s.Table, OnEvent: s.aside}).History(ctx, service)
	if err != nil {
		return nil, "", err
	}
	// A clean-up shares the number of the release before it, and is shown only while it needs attention.
	i := slices.IndexFunc(releases, func(r *cutover.Release) bool {
		asked := number == 0 || uint(r.Number) == number
		shown := r.Plan.Kind != orchestrator.KindRetire || r.State == orchestrator.StateNeedsPerson
		return asked && shown
	})
	switch {
	case i >= 0:
		return report.OfRelease(releases[i], time.Now()), fmt.Sprintf("%s-release-%d", service,
			releases[i].Number), nil
	case number > 0 && len(releases) > 0:
		return nil, "", orchestrator.Refuse("%s has no release %d on record: `cutover history %s` lists them",
			service, number, service)
	}
	return nil, "", orchestrator.Refuse(
		"%s has no release on record: check the name, the region and --table; `cutover status` lists the services",
		service)
}

func (c *reportCommand) ofRehearsal() (*report.Report, string, error) {
	file, name := os.Stdin, "stdin"
	if c.Rehearsal != "-" {
		var err error
		if file, err = os.Open(c.Rehearsal); err != nil {
			return nil, "", orchestrator.Refuse("%w. Give a file from `cutover rehearse SERVICE --json`", err)
		}
		defer func() { _ = file.Close() }()
		name = c.Rehearsal
	}
	saved, err := rehearsal.ReadSaved(name, file)
	if err != nil {
		return nil, "", err
	}
	return report.OfRehearsal(saved), "rehearsal", nil
}

// saveReport writes to stdout if no file is named.
func (s *session) saveReport(r *report.Report, format, file string) error {
	render := r.HTML
	if format == markdown {
		render = r.Markdown
	}
	content, err := render()
	switch {
	case err != nil:
		return fmt.Errorf("could not make the report: %w", err)
	case file == "":
		_, err = s.stdout.Write(content)
		return err
	}
	if err := os.WriteFile(file, content, 0o644); err != nil {
		return orchestrator.Refuse("could not save the report: %w. Name another file", err)
	}
	display.Println(s.stderr, "The report is in %s", file)
	return nil
}

// checkOutputs refuses, before any work, a file with no folder, or one that is named for two purposes.
func checkOutputs(files ...string) error {
	var seen []string
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return file == "" }) {
		path, _ := filepath.Abs(file) // without a working directory, the folder is missing too
		if _, err := os.Stat(filepath.Dir(path)); err != nil {
			return orchestrator.Refuse("there is no folder %s for %s: make it, or name another file",
				filepath.Dir(file), filepath.Base(file))
		}
		if slices.Contains(seen, path) {
			return orchestrator.Refuse(
				"%s is named twice, and one use would overwrite the other: name another file", file)
		}
		seen = append(seen, path)
	}
	return nil
}
