// Package terraform runs Terraform or OpenTofu on a configuration that keeps its
// own Auto Scaling groups. It takes a failed replacement back, in AWS and in the
// state, or releases in place the groups that stay. Only the latter needs the
// table of records: for the former, the state and AWS tell all that has happened.
//
// It may import internal/fleet, internal/app and all below it, but not the command line, the
// scenarios or the simulator.
package terraform

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// Settings says what to run, and where. Relative files are in Dir, as with -chdir.
type Settings struct {
	// Program is a name or a path. Empty, it is terraform or tofu.
	Program, Dir, Workspace          string
	Vars, VarFiles, Targets, Replace []string
	LockTimeout                      time.Duration
	// InPlace says that the command applies the plan in parts, with a release between them.
	InPlace bool
}

func (s Settings) inDir(file string) string {
	if !filepath.IsAbs(file) {
		file = filepath.Join(s.Dir, file)
	}
	absolute, _ := filepath.Abs(file) // without a working directory, nothing else works either
	return cmp.Or(absolute, file)
}

// Options is all that a command needs of its surroundings.
type Options struct {
	Settings
	Connect func(ctx context.Context, region string) (aws.Config, error)
	Clock   orchestrator.Clock
	// OnEvent may be called from several goroutines.
	OnEvent func(orchestrator.Event)
	Confirm func(ctx context.Context, question string) error
	// Interrupt, once closed, stops an apply and rolls it back. Ending the
	// context instead leaves it for a repair.
	Interrupt <-chan struct{}
	// Unasked says that Confirm agrees to anything, as under --yes.
	Unasked bool
	// Table has the records of releases in place. A plain apply only looks for locks there.
	Table string
	// Actor is recorded with each release in place.
	Actor orchestrator.Actor
	// RepairCommand is the command line that would repair this state.
	RepairCommand string
}

// The types of event that only these commands have.
const (
	EventOutput  orchestrator.EventType = "terraform" // a line from the program
	EventWarning orchestrator.EventType = "warning"
)

// run is one command.
type run struct {
	Options
	program program
	// scratch is private, since plans and states hold secrets.
	scratch string
	regions map[string]*region
	// guarded holds the addresses of the groups whose new version this command releases in place.
	guarded []string
	// done says how those releases ended.
	done []string
}

func with(ctx context.Context, options Options, command func(*run) error) error {
	scratch, err := os.MkdirTemp("", "cutover-terraform-")
	if err != nil {
		return orchestrator.Refuse("%w. Check that the temporary directory can be written to", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	r := &run{Options: options, scratch: scratch}
	if r.program, err = openProcess(ctx, options.Settings, scratch, r.warn); err != nil {
		return err
	}
	return command(r)
}

func (r *run) emit(event orchestrator.Event) {
	event.Time = r.Clock.Now()
	r.OnEvent(event)
}

func (r *run) say(kind orchestrator.EventType, format string, args ...any) {
	r.emit(orchestrator.Event{Type: kind, Message: fmt.Sprintf(format, args...)})
}

func (r *run) show(line string) { r.say(EventOutput, "%s", line) }

func (r *run) warn(message string) { r.say(EventWarning, "%s", message) }

func (r *run) succeed(message string) error {
	message = strings.Join(append([]string{message}, r.done...), "\n")
	r.emit(orchestrator.Event{Type: orchestrator.EventFinished, State: orchestrator.StateSucceeded, Message: message})
	return nil
}

var errInterrupted = errors.New("interrupted")

// interruptible ends with the context, and at the first Ctrl-C too.
func (r *run) interruptible(ctx context.Context) (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		select {
		case <-r.Interrupt:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}

func (r *run) interrupted() bool {
	select {
	case <-r.Interrupt:
		return true
	default:
		return false
	}
}

// busy makes an error end the command with exit 5.
type busy struct{ error }

func (busy) Is(class error) bool { return class == orchestrator.ErrBusy }

// unchanged classes an error that came before any change.
func unchanged(err error) error {
	switch {
	case errors.Is(err, errLocked), errors.Is(err, orchestrator.ErrBusy):
		return busy{err}
	case errors.Is(err, errInterrupted):
		return orchestrator.Refuse("interrupted; nothing was changed")
	default:
		return orchestrator.Refuse("%w", err)
	}
}

// retry repeats a call to AWS for as long as it gets no answer, up to 3 minutes.
func (r *run) retry(ctx context.Context, call func() error) error {
	err := retry.Policy{
		Clock:   r.Clock,
		Timeout: 3 * time.Minute,
		Final: func(err error) bool {
			_, fromAWS := errors.AsType[*cloud.Error](err)
			return !fromAWS
		},
		Backoff: func(err error, _ time.Duration) time.Duration {
			r.say(orchestrator.EventRetry, "%v", err)
			return 5 * time.Second
		},
	}.Do(ctx, call)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
