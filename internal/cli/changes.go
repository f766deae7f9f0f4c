package cli

import (
	"context"
	"errors"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/command"
	"github.com/cutover/cutover/notify"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the commands that move a release.

type onService struct {
	Service string `arg:"" help:"The service's name."`
}

// team is the flags that say who is told. The addresses are secrets, so no release stores them.
type team struct {
	Slack   []string `sep:"none" placeholder:"URL" help:"A Slack incoming webhook to tell how the release goes. Best given as CUTOVER_SLACK."`
	Webhook []string `sep:"none" placeholder:"URL" help:"An address to post its events to, as JSON."`
}

func (t team) receivers() ([]orchestrator.Receiver, error) {
	var receivers []orchestrator.Receiver
	for i, address := range slices.Concat(t.Slack, t.Webhook) {
		flag, receiver := "--webhook", notify.Webhook
		if i < len(t.Slack) {
			flag, receiver = "--slack", notify.Slack
		}
		if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return nil, orchestrator.Refuse("%s is not an address that starts with https://: correct it, or leave it out", flag)
		}
		receivers = append(receivers, receiver(address))
	}
	return receivers, nil
}

type (
	deployCommand struct {
		command.Deploy
		team
	}
	// goingOn is for a command that may take a release through its gates.
	goingOn struct {
		command.Checks
		team
	}
	resumeCommand struct {
		onService
		goingOn
	}
	promoteCommand resumeCommand
	abortCommand   struct {
		onService
		team
	}
	rollbackCommand abortCommand
	destroyCommand  abortCommand
)

func (rollbackCommand) Help() string {
	return `With a group kept by --keep-old, traffic goes back to it at once. With none, the version before the live one is released again. An unfinished release is aborted instead. Running it again goes back no further.`
}

func (deployCommand) Help() string {
	return `Running it again is always safe: it goes on with an unfinished release, and does nothing if the version is already live. The first Ctrl-C rolls back; a second, or SIGTERM, leaves the release for "cutover resume".

Examples:
  cutover deploy web --from web-asg --ami ami-0123456789abcdef0
  cutover deploy web --launch-template web:7 --yes
  cutover deploy web --ami ami-0123456789abcdef0 --shift 10,50,100 --bake 5m --compare --keep-old 1h
  cutover deploy api --launch-template api --capacity 1:2:6 --subnets subnet-0a,subnet-0b --target-groups api`
}

func (c *deployCommand) run(s *session) error {
	spec, err := c.Spec()
	if err != nil {
		return err
	}
	return change(s, goingOn{team: c.team}, (*cutover.Client).Deploy, spec)
}

func (c *resumeCommand) run(s *session) error {
	return change(s, c.goingOn, (*cutover.Client).Resume, c.Service)
}

func (c *promoteCommand) run(s *session) error {
	return change(s, c.goingOn, (*cutover.Client).Promote, c.Service)
}

func (c *abortCommand) run(s *session) error {
	return change(s, goingOn{team: c.team}, (*cutover.Client).Abort, c.Service)
}

func (c *rollbackCommand) run(s *session) error {
	return change(s, goingOn{team: c.team}, (*cutover.Client).Rollback, c.Service)
}

func (c *destroyCommand) run(s *session) error {
	return change(s, goingOn{team: c.team}, (*cutover.Client).Destroy, c.Service)
}

func change[Argument any](s *session, flags goingOn, do func(*cutover.Client, context.Context, Argument) (*cutover.Release, error), argument Argument) error {
	receivers, err := flags.receivers()
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	config, err := s.connect(ctx)
	if err != nil {
		return err
	}
	s.openView(!s.Yes)
	interrupt := make(chan struct{})
	signals := make(chan os.Signal, 2)
	// Left alone, SIGPIPE would end the process at its first line after the reader has gone.
	signal.Ignore(syscall.SIGPIPE)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go s.attend(ctx, stop, signals, interrupt)
	_, err = do(cutover.New(config, cutover.Options{
		Checks: flags.Check, Receivers: receivers,
		Table: s.Table, OnEvent: s.show, Interrupt: interrupt,
		Confirm: func(ctx context.Context, question string) error { return s.confirm(ctx, interrupt, question) },
	}), ctx, argument)
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return orchestrator.Refuse("%w before a release had begun", context.Cause(ctx))
	}
	return err
}

// attend keeps the view's clock going and answers signals.
func (s *session) attend(ctx context.Context, stop context.CancelCauseFunc, signals chan os.Signal, interrupt chan<- struct{}) {
	defer signal.Stop(signals) // so a third Ctrl-C ends the process at once
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ctx.Done():
			return
		case now := <-ticks:
			s.view.Tick(now)
		case received := <-signals:
			switch {
			case received != os.Interrupt:
				stop(errors.New("stopped by a signal"))
			case interrupt == nil:
				stop(errors.New("stopped by a second Ctrl-C"))
			default:
				close(interrupt)
				interrupt = nil
			}
		}
	}
}
