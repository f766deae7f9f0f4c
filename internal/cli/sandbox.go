package cli

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/fleet/fleetfile"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/scenario/sandbox"
	"github.com/cutover/cutover/orchestrator"
)

type sandboxCommand struct {
	Port       uint16   `placeholder:"N" help:"The port on 127.0.0.1. Default: any that is free."`
	Scenario   *string  `xor:"owned,fleet,prometheus" placeholder:"NAME|FILE" help:"Load this scenario's account, as it is before the first command, in place of the usual one."`
	Regions    []string `placeholder:"NAME" help:"Give each of these regions its own copy of the account."`
	Stack      bool     `help:"Install the Lambda in it, to try --detach, or to kill a deploy and see it finished."`
	Owned      bool     `xor:"owned" help:"Add shop-asg, a group of CloudFormation's with a policy, a schedule and a warm pool, to try --in-place."`
	Fleet      uint16   `xor:"fleet" placeholder:"N" help:"Add this many groups, with quota to release ten at a time, to try init and deploy --all."`
	Prometheus bool     `xor:"prometheus" help:"Give the instances metrics, and answer queries for them as Prometheus does, to try --metric."`
}

func (sandboxCommand) Help() string {
	return `It prints the variables that point another terminal at it, and what to try there. The aws CLI works against it too. Nothing is kept when it ends.

Examples:
  cutover sandbox
  cutover sandbox --stack --port 4599
  cutover sandbox --owned
  cutover sandbox --regions eu-west-1,us-east-1
  cutover sandbox --scenario alarm-gate
  cutover sandbox --prometheus
  cutover sandbox --fleet 30`
}

func (c *sandboxCommand) run(s *session) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s.neverWait()
	opening, err := c.opening()
	if err != nil {
		return orchestrator.Refuse("%w", err)
	}
	if err := c.check(); err != nil {
		return err
	}
	account, err := sandbox.Open(sandbox.Options{Regions: c.Regions, SetUp: opening.SetUp, More: c.moreLines()})
	if err != nil {
		return orchestrator.Refuse("%w", err)
	}
	if c.Stack || opening.HasStack {
		account.InstallStack(ctx, s.narrateLambda, append(opening.InPlaceGroups, sandbox.OwnedGroup)...)
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", c.Port))
	if err != nil {
		return orchestrator.Refuse("%w: give another --port, or none", err)
	}
	server := &http.Server{Handler: account, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	c.greet(s, "http://"+listener.Addr().String(), account, opening)
	for last, failures, seconds := "", 0, time.Tick(time.Second); ; {
		select {
		case err := <-failed:
			return err
		case <-ctx.Done():
			s.printCounts(account.Counts())
			return server.Close()
		case now := <-seconds:
			counts := account.Counts()
			state := fmt.Sprintf("groups [%s], %s", strings.Join(counts.Groups, " "),
				display.Count(counts.Instances, "instance"))
			// An outage gets a line at each doubling, not at each second.
			if state != last || counts.Failed > 2*failures {
				s.narrate("# %s %s, %s", now.UTC().Format(time.TimeOnly), state,
					display.Count(counts.Failed, "failed request"))
				last, failures = state, counts.Failed
			}
		}
	}
}

// opening is empty without --scenario.
func (c *sandboxCommand) opening() (scenario.Opening, error) {
	if c.Scenario == nil {
		return scenario.Opening{}, nil
	}
	if *c.Scenario == "" {
		return scenario.Opening{}, errors.New(
			"--scenario is empty: give a name that `cutover demo --list` shows, or a file",
		)
	}
	loaded, err := openScenario(*c.Scenario)
	if err != nil {
		return scenario.Opening{}, err
	}
	return loaded.Opening(), nil
}

func (c *sandboxCommand) check() error {
	if c.Fleet > sandbox.MostServices {
		return orchestrator.Refuse("--fleet is %d: give %d at most", c.Fleet, sandbox.MostServices)
	}
	if len(c.Regions) > sandbox.MostRegions {
		return orchestrator.Refuse("--regions has %d: give %d at most", len(c.Regions), sandbox.MostRegions)
	}
	for i, given := range c.Regions {
		region := strings.TrimSpace(given)
		switch {
		case !fleetfile.IsRegion(region):
			return orchestrator.Refuse("--regions has %q, which is not a region such as us-east-1", region)
		case slices.Contains(c.Regions[:i], region):
			return orchestrator.Refuse("--regions has %s twice: give it once", region)
		}
		c.Regions[i] = region
	}
	return nil
}

func (c *sandboxCommand) moreLines() []string {
	lines := []string{sandbox.Fleet(int(c.Fleet))}
	if c.Owned {
		lines = append(lines, sandbox.Owned)
	}
	if c.Prometheus {
		lines = append(lines, sandbox.Prometheus)
	}
	if c.Prometheus && c.Owned {
		lines = append(lines, sandbox.FlakyVersion)
	}
	return lines
}

func (s *session) narrateLambda(event orchestrator.Event) {
	if event.Type == orchestrator.EventResumed || event.Type == orchestrator.EventFinished {
		s.narrate("# %s the Lambda: %s", event.Time.Format(time.TimeOnly), asComment(event.Message))
	}
}
