package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/term"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// session is one run of one command.
type session struct {
	Globals
	*output `kong:"-"`
	flags   fileFlags
	blanks  blanks
	view    display.View
	// finished is the release's last event, once there is one.
	finished cutover.Event
	answers  *bufio.Reader
	// among is the region, if the session is for one of a service's several.
	among string
	// nowRuns ends a command that has changed a service in several regions.
	nowRuns []string
}

func onTerminal(f *os.File) bool { return term.IsTerminal(f.Fd()) }

func (s *session) openView(asks bool) {
	switch {
	case s.JSON:
		s.view = display.NewJSON(s.stdout)
	case canRedraw():
		terminal := s.liveTerminal()
		terminal.Asks = asks
		s.view = display.NewLive(terminal)
	default:
		s.view = display.NewLines(s.stdout)
	}
}

func canRedraw() bool { return onTerminal(os.Stdout) && os.Getenv("TERM") != "dumb" }

func (s *session) liveTerminal() display.Terminal {
	return display.Terminal{Out: s.stdout, Size: terminalSize, Color: os.Getenv("NO_COLOR") == ""}
}

// terminalSize allows for pseudo-terminals that report no size.
func terminalSize() (width, height int) {
	if width, height, err := term.GetSize(os.Stdout.Fd()); err == nil && width > 1 && height > 1 {
		return width, height
	}
	return 80, 24
}

func (s *session) show(event cutover.Event) {
	if event = s.withGlobalsIn(event); event.IsLast() {
		s.finished = event
	}
	s.tellJobOfRelease(event)
	s.view.Event(s.blanks.inEvent(event))
}

func (s *session) withGlobalsIn(event cutover.Event) cutover.Event {
	if event.Region = cmp.Or(event.Region, s.among); event.Region != s.among {
		s = s.in(event.Region)
	}
	event.Message, event.Advice = s.withGlobals(event.Message), s.adviceWithGlobals(event.Advice)
	return event
}

// globalFlags are those without which a suggested command would look somewhere else.
func (s *session) globalFlags() string {
	flags := ""
	for _, flag := range [][2]string{
		{"region", s.Region}, {"profile", s.Profile}, {"assume-role", s.AssumeRole}, {"external-id", s.ExternalID},
		{"account", s.Account}, {"table", s.Table}, {"file", s.File},
	} {
		isDefault := flag[1] == "" || flag == [2]string{"table", usualTable} || flag == [2]string{"file", noFile}
		oneOfSeveral := flag[0] == "region" && s.among != ""
		if oneOfSeveral || !isDefault && !s.flags.fromFile(flag[0]) {
			flags += " --" + flag[0] + " " + shell.Quote(flag[1])
		}
	}
	return flags
}

var suggestion = regexp.MustCompile("`cutover [a-z]+( [A-Za-z0-9][\\w.-]*| --all)?( --release \\d+)?`")

func (s *session) withGlobals(message string) string {
	return suggestion.ReplaceAllStringFunc(message, func(quoted string) string {
		return strings.TrimSuffix(quoted, "`") + s.globalFlags() + "`"
	})
}

func (s *session) adviceWithGlobals(advice []orchestrator.Advice) []orchestrator.Advice {
	advice = slices.Clone(advice)
	for i, a := range advice {
		if strings.HasPrefix(a.Command, "cutover ") {
			advice[i].Command += s.globalFlags()
			continue
		}
		for _, flag := range [][2]string{{"region", s.Region}, {"profile", s.Profile}} {
			if flag[1] != "" && !strings.Contains(a.Command, " --"+flag[0]+" ") {
				advice[i].Command += " --" + flag[0] + " " + shell.Quote(flag[1])
			}
		}
	}
	return advice
}

var errDeclined = errors.New("declined; nothing was changed")

func (s *session) confirm(ctx context.Context, interrupt <-chan struct{}, question string) error {
	if s.Yes {
		return nil
	}
	if !onTerminal(os.Stdin) || !onTerminal(os.Stdout) {
		return errors.New(question + " There is no terminal to ask on, so nothing was changed: add --yes to go ahead")
	}
	s.view.Settle()
	typed := s.ask(ctx, display.Text(question)+" [y/N] ")
	select {
	case line := <-typed:
		if answer := strings.ToLower(strings.TrimSpace(line)); answer == "y" || answer == "yes" {
			return nil
		}
		if strings.HasSuffix(line, "\n") {
			return errDeclined
		}
	case <-interrupt:
	case <-ctx.Done():
	}
	_, _ = io.WriteString(s.stderr, "\n")
	return errDeclined
}

// ask yields the next line of input, which lacks its newline if the input has ended.
func (s *session) ask(ctx context.Context, prompt string) <-chan string {
	if s.answers == nil {
		s.answers = bufio.NewReader(os.Stdin)
	}
	typed := make(chan string, 1)
	go func() {
		if s.spooled != nil {
			_ = s.spooled.Flush(ctx) // what has been printed comes before the question
		}
		_, _ = io.WriteString(s.stderr, prompt)
		line, _ := s.answers.ReadString('\n')
		typed <- line
	}()
	return typed
}

func (s *session) printEvidence(out io.Writer) {
	if s.finished.Evidence != nil && !s.JSON {
		display.Println(out, "%s", display.EvidenceText(s.finished.Evidence))
	}
}
