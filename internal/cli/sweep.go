package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/controller"
	"github.com/cutover/cutover/orchestrator"
)

type sweepCommand struct {
	Wait       bool `help:"Sweep again and again, until nothing is left waiting."`
	ReportOnly bool `help:"Only say which of the groups that cutover did not create it would delete."`
	team
}

func (sweepCommand) Help() string {
	return `It is the pass that the Lambda runs each minute: docs/stack.md lists what it does. It takes each release as far as its next wait, and stays with a bake for up to 45 s, so run it every minute, or give --wait. It asks nothing, since it only carries out what was agreed to before. It never runs a check or a hook.

Examples:
  cutover sweep
  cutover sweep --wait --report-only`
}

func (c *sweepCommand) run(s *session) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s.neverWait()
	receivers, err := c.receivers()
	if err != nil {
		return err
	}
	config, err := s.connect(ctx)
	if err != nil {
		return err
	}
	quiet := true
	client := controller.New(
		config,
		controller.Options{
			Table:      s.Table,
			ReportOnly: c.ReportOnly,
			Receivers:  receivers,
			OnEvent: func(event cutover.Event) {
				quiet = false
				switch event.Type {
				case orchestrator.EventPlan,
					orchestrator.EventProgress,
					orchestrator.EventInstance,
					orchestrator.EventReading,
					orchestrator.EventResumed,
					orchestrator.EventStep:
					if !s.JSON {
						return // each pass would repeat them
					}
				}
				if s.JSON {
					display.JSON(s.stdout, event)
				} else {
					display.Println(s.stdout, "%s %s: %s", event.Time.Format(time.TimeOnly), event.Service,
						display.Ending(s.withGlobals(event.Message), s.adviceWithGlobals(event.Advice)))
				}
			},
		},
	)
	for {
		waiting, err := client.Sweep(ctx)
		if c.Wait && len(waiting) > 0 && ctx.Err() == nil {
			time.Sleep(2 * time.Second)
			continue
		}
		for _, service := range waiting {
			s.narrate("%s is waiting for AWS, and goes on at the next sweep.", service)
		}
		if quiet && err == nil {
			s.narrate("Nothing is due.")
		}
		return err
	}
}
