// Package cli is the command line: it parses, connects, runs one command and
// turns its ending into an exit code.
//
// It may import any package but the steps, and only cmd/cutover and the compatibility tests import
// it.
package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/cutover/cutover/internal/aws/login"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/orchestrator"
)

// Globals are the flags that every command takes.
type Globals struct {
	Region          string `placeholder:"NAME" help:"The AWS region. Default: the SDK's, from AWS_REGION or the profile."`
	Profile         string `placeholder:"NAME" help:"The profile in the shared AWS configuration."`
	AssumeRole      string `placeholder:"NAME|ARN" help:"A role to assume for every call."`
	ExternalID      string `placeholder:"ID" help:"The external ID that the role of --assume-role asks for."`
	RoleSessionName string `placeholder:"NAME" help:"Who CloudTrail says has assumed the role. Default: cutover-USER@HOST."`
	MFACode         string `name:"mfa-code" placeholder:"CODE" help:"The code for a profile with mfa_serial. Default: ask."`
	Account         string `placeholder:"ID" help:"Refuse to work in any other account."`
	Table           string `default:"cutover" help:"The DynamoDB table of records. The first change creates it."`
	File            string `short:"f" placeholder:"FILE" help:"The file of services and their settings, or none. Default: cutover.yaml, if it is there."`
	Message         string `short:"m" placeholder:"TEXT" help:"Why you make this change, for history. Up to 4096 bytes."`
	JSON            bool   `name:"json" help:"Write one JSON event a line on stdout."`
	GitHub          bool   `name:"github" help:"In GitHub Actions, write the step's outputs, and the report on the job's summary page."`
	Yes             bool   `short:"y" help:"Go ahead without asking. Needed for a change when there is no terminal."`

	// A saved plan says where it is for.
	plannedRegion, plannedAccount string
	login                         *login.Login
}

type grammar struct {
	session `group:"Flags of every command:"`
	Version versionFlag `help:"Print the version."`

	Demo     demoCommand     `cmd:"" help:"Play a release on the built-in simulator. No account is needed."`
	Sandbox  sandboxCommand  `cmd:"" help:"Run a simulated AWS account on this machine, to try the other commands on."`
	Init     initCommand     `cmd:"" help:"Write cutover.yaml from the account's Auto Scaling groups."`
	Rehearse rehearseCommand `cmd:"" help:"Try a release, and what can go wrong with it, on a simulated copy of the service."`
	Plan     planCommand     `cmd:"" help:"Check a release and show what it would do, or save it."`
	Apply    applyCommand    `cmd:"" help:"Run a saved plan."`
	Deploy   deployCommand   `cmd:"" help:"Release a new version of one service or many, and roll it back if it is bad."`
	Status   statusCommand   `cmd:"" help:"Show a service's groups and its latest release."`
	History  historyCommand  `cmd:"" help:"List a service's releases and locks: who asked, why, and why any failed."`
	Report   reportCommand   `cmd:"" help:"Show a release, a rehearsal or a fleet run as an HTML page, or as Markdown."`
	Resume   resumeCommand   `cmd:"" help:"Finish a release that was interrupted."`
	Abort    abortCommand    `cmd:"" help:"Roll back an unfinished release, or stop a fleet's run, from any machine."`
	Promote  promoteCommand  `cmd:"" help:"Let a paused release go on, from any machine."`
	Rollback rollbackCommand `cmd:"" help:"Go back to the version before the live one, or to an earlier one."`
	Lock     lockCommand     `cmd:"" help:"Refuse new releases of a service until it is unlocked."`
	Unlock   unlockCommand   `cmd:"" help:"Lift a lock."`
	Sweep    sweepCommand    `cmd:"" help:"Continue releases that no process is running, and end kept groups and instances whose time is up."`
	Destroy  destroyCommand  `cmd:"" help:"Drain and delete all that a service owns."`
	terraformCommands
	IAM        iamCommand        `cmd:"" name:"iam" help:"Print the least IAM policy that cutover needs."`
	Completion completionCommand `cmd:"" help:"Print the script that makes a shell complete commands and flags."`
}

type runner interface{ run(*session) error }

const description = `Blue/green deployments for EC2 Auto Scaling groups. Start with "cutover demo".

Each flag can also be set as a variable: CUTOVER_HEALTH_TIMEOUT for --health-timeout, and so on. A flag overrides its variable, which overrides cutover.yaml.

Exit codes: 0 done; 1 an error, and the release can be resumed; 2 refused, with nothing changed; 3 rolled back; 4 a person is needed; 5 another release holds the service.`

func newParser(into *grammar, options ...kong.Option) *kong.Kong {
	return kong.Must(into, append(options, kong.Name("cutover"), kong.Description(description), leftToTerraform,
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}))...)
}

// Main runs the process's command line and returns its exit code.
func Main() int {
	var parsed grammar
	var variables environment
	out := newOutput()
	parser := newParser(&parsed, kong.Resolvers(kong.ResolverFunc(variables.resolve)))
	kongplete.Complete(parser) // which exits, if a shell is asking
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	} else if args[0] == "help" {
		args = append(args[1:], "--help")
	}
	line, err := parser.Parse(args)
	s := &parsed.session
	s.output = out
	if _, unwritten := errors.AsType[*fs.PathError](err); unwritten { // the help, or the version
		return s.end(unwrittenError(err))
	} else if err != nil {
		s.JSON, s.GitHub = slices.Contains(args, "--json"), slices.Contains(args, "--github")
		_ = s.openJob() // the command line's own error comes first
		return s.end(usageError(err, variables))
	}
	return s.end(s.run(line))
}

func (s *session) run(line *kong.Context) error {
	s.login = &login.Login{Profile: s.Profile, SessionName: s.sessionName(), AskCode: s.askCode}
	if err := s.openJob(); err != nil {
		return err
	}
	if err := s.readBlanks(line); err != nil {
		return err
	}
	if err := s.readFile(line); err != nil {
		return err
	}
	if err := s.actor().Check(); err != nil {
		return err
	}
	selected := line.Selected().Target.Addr().Interface().(runner)
	if chosen, selects := selected.(interface{ spreadOver(*session) }); selects {
		chosen.spreadOver(s)
	}
	several, canBeFleet := selected.(interface{ isFleet() bool })
	_, isApply := selected.(*applyCommand)
	if isFleet := canBeFleet && several.isFleet(); !isApply && !isFleet { // those find their own services
		if err := s.judgeBlanks(s.flags.service); err != nil {
			return err
		}
		if err := s.checkRegionPicked(s.flags.service); err != nil {
			return err
		}
	}
	return selected.run(s)
}

// environment resolves flags from CUTOVER_* variables, and lists those that it used.
type environment []string

func (e *environment) resolve(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	name := variableOf(flag.Name)
	// Templates and pipelines set a variable to nothing when they mean to leave it out.
	value, isSet := os.LookupEnv(name)
	value = strings.TrimSpace(value)
	leftOut := !isSet || value == "" && !command.RefusesBlankVariable(flag)
	// They also keep the version to install in CUTOVER_VERSION.
	if leftOut || flag.Name == "help" || flag.Name == "version" {
		return nil, nil
	}
	*e = append(*e, flag.Name)
	if flag.Tag.Sep == -1 && flag.IsSlice() {
		// One that can be repeated takes a JSON list, since its values may have commas.
		var several []any
		if json.Unmarshal([]byte(value), &several) != nil || several == nil {
			several = []any{value}
		}
		return several, nil
	}
	return value, nil
}

func variableOf(flag string) string {
	return "CUTOVER_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func usageError(err error, fromVariables environment) error {
	for _, flag := range fromVariables {
		if strings.HasPrefix(err.Error(), "--"+flag+":") {
			return orchestrator.Refuse("%w\nThat value came from %s: correct it, or unset it", err, variableOf(flag))
		}
	}
	help := "cutover --help"
	parse, isParseError := errors.AsType[*kong.ParseError](err)
	if isParseError && parse.Context != nil && parse.Context.Selected() != nil {
		help = fmt.Sprintf("cutover %s --help", parse.Context.Selected().Path())
	}
	return orchestrator.Refuse("%w\nSee `%s`", err, help)
}

// errorEvent is the last JSON line of a command that does not exit 0.
type errorEvent struct {
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	Message string    `json:"message"`
	Exit    int       `json:"exit"`
}

// end prints the last words: an error goes to stderr, where it is seen even
// when the rest is redirected.
func (s *session) end(err error) int {
	exit := command.ExitCode(err)
	if s.view != nil {
		s.view.Settle()
	}
	message := ""
	if err != nil {
		message = s.withGlobals(err.Error())
	}
	if runs := strings.Join(s.nowRuns, "\n"); runs != "" {
		message, s.finished.Message = message+"\n"+runs, strings.TrimSpace(s.finished.Message+"\n"+runs)
	}
	switch {
	case err != nil && s.JSON:
		display.JSON(s.stdout, errorEvent{Time: time.Now().UTC(), Type: "error", Message: message, Exit: exit})
	case err == nil && s.finished.Message != "" && !s.JSON:
		display.Println(s.stdout, "%s", s.lastWords())
	}
	if err != nil {
		s.endJob(exit, display.Ending(message, s.finished.Advice))
	} else {
		s.endJob(exit, s.lastWords())
	}
	s.close(func(unwritten error) {
		if unwritten != nil {
			display.Println(s.stderr, "cutover: %v", unwrittenError(unwritten))
		}
		switch {
		case err != nil && !errors.Is(err, unwritten):
			s.printEvidence(s.stderr)
			display.Println(s.stderr, "cutover: %s", display.Ending(message, s.finished.Advice))
		case unwritten != nil && !s.incidental:
			exit = command.Resumable
		case unwritten != nil && s.finished.Message != "":
			display.Println(s.stderr, "%s", s.lastWords())
		}
	})
	return exit
}
