package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/orchestrator"
)

// attended connects and runs do with a view, a prompt and an answer to signals.
func (s *session) attended(flags goingOn, do func(context.Context, aws.Config, cutover.Options) error) error {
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
	if s.view == nil {
		s.openView(!s.Yes)
	}
	interrupt := make(chan struct{})
	signals := make(chan os.Signal, 2)
	// Left alone, SIGPIPE would end the process at its first line after the reader has gone.
	signal.Ignore(syscall.SIGPIPE)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	go s.attend(ctx, stop, signals, interrupt)
	err = do(ctx, config, cutover.Options{
		Checks: flags.Check, Receivers: receivers,
		Table: s.Table, OnEvent: s.show, Interrupt: interrupt,
		Confirm: func(ctx context.Context, question string) error { return s.confirm(ctx, interrupt, question) },
	})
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
