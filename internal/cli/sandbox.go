package cli

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/scenario/sandbox"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

type sandboxCommand struct {
	Port  uint16 `placeholder:"N" help:"The port on 127.0.0.1. Default: any that is free."`
	Stack bool   `help:"Install the Lambda in it, to try --detach, or to kill a deploy and see it finished."`
	Owned bool   `help:"Add shop-asg, a group of CloudFormation's with a policy, a schedule and a warm pool, to try --in-place."`
	Fleet uint16 `placeholder:"N" help:"Add this many groups, with quota to release ten at a time, to try init and deploy --all."`

	Prometheus bool `help:"Give the instances metrics, and answer queries for them as Prometheus does, to try --metric."`
}

func (sandboxCommand) Help() string {
	return `It prints the variables that point another terminal at it, and what to try there. Nothing is kept when it ends.

Examples:
  cutover sandbox
  cutover sandbox --stack --port 4599
  cutover sandbox --owned
  cutover sandbox --prometheus
  cutover sandbox --fleet 30`
}

type sandboxEvent struct {
	Type        string            `json:"type"`
	Endpoint    string            `json:"endpoint"`
	Environment map[string]string `json:"environment"`
}

// Every line of it is a comment or a command, so the output can be sourced.
const sandboxGreeting = `# A simulated AWS account is running, and takes 20 requests a second.
# It has the service web, and the AMIs ami-good, ami-broken and ami-flaky.
# The last passes its health checks, and fails 30%% of its requests.
# In another terminal:

%s
unset AWS_PROFILE AWS_SESSION_TOKEN

# Then try:
#   cutover status
#   cutover rehearse web --ami ami-good --boot 3s
#   cutover plan web --ami ami-good
#   cutover deploy web --ami ami-good --shift 10,50,100 --bake 5s --settle 5s --keep-old 10m
#   cutover rollback web
#   cutover deploy web --ami ami-broken --health-timeout 20s
#   cutover history web
#   cutover report web --out report.html
%s#   curl %s/counts
%s#
# Ctrl-C here ends the account.`

const sandboxMetrics = `#   curl -sO %[1]s/metrics.yaml
#   cutover deploy web -f metrics.yaml --metric errors --ami ami-flaky --canary 1 --bake 20s
#   cutover deploy web -f metrics.yaml --metric errors --ami ami-good --canary 1 --bake 20s
`

const sandboxScraping = `#
# The sandbox answers those queries itself. To ask a real Prometheus instead, start one,
# and set the url in metrics.yaml to http://127.0.0.1:9090:
#   curl -s %[1]s/prometheus.yml > sandbox-prometheus.yml
#   prometheus --config.file sandbox-prometheus.yml --web.listen-address 127.0.0.1:9090
`

func (c *sandboxCommand) run(s *session) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	s.neverWait()
	if c.Fleet > sandbox.MostServices {
		return orchestrator.Refuse("--fleet is %d: give %d at most", c.Fleet, sandbox.MostServices)
	}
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
	account, err := sandbox.New(lines...)
	if err != nil {
		return err
	}
	if c.Stack {
		account.InstallStack(ctx, func(event orchestrator.Event) {
			if event.Type == orchestrator.EventResumed || event.Type == orchestrator.EventFinished {
				s.narrate("# %s the Lambda: %s", event.Time.Format(time.TimeOnly),
					strings.ReplaceAll(event.Message, "\n", "\n#   "))
			}
		}, sandbox.OwnedGroup)
	}
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", c.Port))
	if err != nil {
		return orchestrator.Refuse("%w: give another --port, or none", err)
	}
	server := &http.Server{Handler: account, ReadHeaderTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	c.greet(s, "http://"+listener.Addr().String())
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

func (c *sandboxCommand) greet(s *session, endpoint string) {
	event := sandboxEvent{Type: "sandbox", Endpoint: endpoint, Environment: map[string]string{}}
	var exports []string
	for _, variable := range [][2]string{
		{"AWS_ENDPOINT_URL", endpoint}, {"AWS_REGION", sim.Region},
		{"AWS_ACCESS_KEY_ID", "sandbox"}, {"AWS_SECRET_ACCESS_KEY", "sandbox"}, {"AWS_EC2_METADATA_DISABLED", "true"},
	} {
		event.Environment[variable[0]] = variable[1]
		exports = append(exports, "export "+variable[0]+"="+variable[1])
	}
	if s.JSON {
		display.JSON(s.stdout, event)
	}
	var more string
	if c.Stack {
		more += "#   cutover deploy web --ami ami-good --bake 5s --detach && cutover status web --follow\n"
	}
	if c.Owned {
		more += "#   cutover deploy shop --from shop-asg --in-place --launch-template shop:2 --canary 1 --bake 5s\n"
	}
	if c.Fleet > 0 {
		more += "#   cutover init && cutover deploy --all --ami ami-good --bake 5s\n"
	}
	var scraping string
	if c.Prometheus {
		more += fmt.Sprintf(sandboxMetrics, endpoint)
		scraping = fmt.Sprintf(sandboxScraping, endpoint)
	}
	if c.Prometheus && c.Owned {
		more += "#   cutover deploy shop -f metrics.yaml --metric errors --from shop-asg --in-place --launch-template shop:4 --canary 1 --bake 20s\n"
	}
	s.narrate(sandboxGreeting, strings.Join(exports, "\n"), more, endpoint, scraping)
}
