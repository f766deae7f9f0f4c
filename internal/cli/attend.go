package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/supervise"
	"github.com/cutover/cutover/orchestrator"
)

// attended connects and runs do with a view, a prompt and an answer to signals.
func (s *session) attended(flags goingOn, do func(context.Context, aws.Config, cutover.Options) error) error {
	receivers, err := flags.receivers()
	if err = cmp.Or(err, flags.RefuseBadHooks()); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	config, err := s.connect(ctx)
	if err != nil {
		return err
	}
	if s.neverWait(); s.view == nil {
		s.openView(!s.Yes)
	}
	interrupt := s.attend(ctx, stop, os.Interrupt)
	var service atomic.Value // of the latest event; a fleet has none here, and is not run again
	service.Store("")
	options := cutover.Options{
		Checks: flags.Check, Hooks: flags.Hook, Metrics: s.flags.metrics,
		Receivers: receivers, Table: s.Table, Interrupt: interrupt, Actor: s.actor(),
		ReturnAtPause: flags.ReturnAtPause,
		OnEvent: func(event cutover.Event) {
			service.Store(event.Service)
			s.show(event)
		},
		Confirm: func(ctx context.Context, question string) error { return s.confirm(ctx, interrupt, question) },
	}
	err = do(ctx, config, options)
	mayFollowAnother := supervise.IsWorker() && errors.Is(err, cutover.ErrBusy)
	if mayFollowAnother && s.awaitForerunner(ctx, cutover.New(config, options), service.Load().(string), interrupt) {
		err = do(ctx, config, options)
	}
	if ctx.Err() != nil && errors.Is(err, context.Canceled) {
		return orchestrator.Refuse("%w before a release had begun", context.Cause(ctx))
	}
	return err
}

// attend keeps the view's clock going and answers signals. The first of the
// interrupting ones closes the channel, and so does the loss of a worker's
// front. Any other signal stops the command.
func (s *session) attend(ctx context.Context, stop context.CancelCauseFunc, interrupting ...os.Signal) <-chan struct{} {
	interrupt, signals := make(chan struct{}), make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		defer signal.Stop(signals) // so a third Ctrl-C ends the process at once
		abandoned, interrupted := supervise.Abandoned(), false
		for ticks := time.Tick(250 * time.Millisecond); ; {
			select {
			case <-ctx.Done():
				return
			case now := <-ticks:
				s.view.Tick(now)
				continue
			case <-abandoned:
			case received := <-signals:
				if interrupted && received == os.Interrupt {
					stop(errors.New("stopped by a second Ctrl-C"))
					return
				}
				if interrupted || !slices.Contains(interrupting, received) {
					stop(errors.New("stopped by a signal"))
					return
				}
			}
			close(interrupt)
			abandoned, interrupted = nil, true
		}
	}()
	return interrupt
}
