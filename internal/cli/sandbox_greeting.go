package cli

import (
	"fmt"
	"strings"

	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/scenario/sandbox"
	"github.com/cutover/cutover/internal/text/shell"
)

type sandboxEvent struct {
	Type        string            `json:"type"`
	Endpoint    string            `json:"endpoint"`
	Environment map[string]string `json:"environment"`
}

// Every line of it is a comment or a command, so the output can be sourced.
const sandboxGreeting = `# %s
# In another terminal:

%s
unset AWS_PROFILE AWS_SESSION_TOKEN

# Then try:
#   %s
%s#
# Ctrl-C here ends the account.`

const usualSandbox = `A simulated AWS account is running, and takes 20 requests a second.
# It has the service web, and the AMIs ami-good, ami-broken and ami-flaky.
# The last passes its health checks, and fails 30% of its requests.
# It also has good AMIs with the names web-1.0 to web-1.3. The parameter /ami/web holds web-1.2.`

var usualTrials = []string{
	"cutover rehearse web --ami ami-good --boot 3s",
	"cutover plan web --ami ami-good",
	"cutover deploy web --ami ami-good --shift 10,50,100 --bake 5s --settle 5s --keep-old 10m",
	"cutover rollback web",
	"cutover deploy web --ami ami-broken --health-timeout 20s",
	"cutover history web",
	"cutover report web --out report.html",
}

const sandboxScraping = `#
# The sandbox answers those queries itself. To ask a real Prometheus instead, start one,
# and set the url in metrics.yaml to http://127.0.0.1:9090:
#   curl -s %[1]s/prometheus.yml > sandbox-prometheus.yml
#   prometheus --config.file sandbox-prometheus.yml --web.listen-address 127.0.0.1:9090
`

// asComment keeps the later lines of a text from being run by whoever sources the output.
func asComment(text string) string { return strings.ReplaceAll(text, "\n", "\n#   ") }

func (c *sandboxCommand) greet(s *session, endpoint string, account *sandbox.Account, opening scenario.Opening) {
	region, contents := account.Region(), account.Contents()
	event := sandboxEvent{Type: "sandbox", Endpoint: endpoint, Environment: map[string]string{}}
	var exports []string
	for _, variable := range [][2]string{
		{"AWS_ENDPOINT_URL", endpoint}, {"AWS_REGION", region}, {"AWS_DEFAULT_REGION", region},
		{"AWS_ACCESS_KEY_ID", "sandbox"}, {"AWS_SECRET_ACCESS_KEY", "sandbox"}, {"AWS_EC2_METADATA_DISABLED", "true"},
	} {
		event.Environment[variable[0]] = variable[1]
		exports = append(exports, "export "+variable[0]+"="+variable[1])
	}
	if s.JSON {
		display.JSON(s.stdout, event)
	}
	var scraping string
	if c.Prometheus {
		scraping = fmt.Sprintf(sandboxScraping, endpoint)
	}
	trials := asComment(strings.Join(c.trials(endpoint, contents), "\n"))
	s.narrate(sandboxGreeting, c.about(opening, contents), strings.Join(exports, "\n"), trials, scraping)
}

func (c *sandboxCommand) about(opening scenario.Opening, contents sandbox.Contents) string {
	about := usualSandbox
	if loaded := opening.SetUp; loaded != nil {
		about = asComment(fmt.Sprintf("The simulated AWS account of the scenario %s is running.", loaded.Name))
		about += listed("Groups", contents.Groups) + listed("AMIs", contents.Images) +
			listed("Alarms", contents.Alarms) + listed("Parameters", contents.Parameters)
		if len(opening.LeftOut) > 0 {
			about += "\n# These lines are left out, since only `cutover demo` can play them:" +
				asComment("\n"+strings.Join(opening.LeftOut, "\n"))
		}
	}
	if len(c.Regions) > 1 {
		about += fmt.Sprintf("\n# Each of %s has its own copy of all that.", strings.Join(c.Regions, ", "))
	}
	return about
}

func listed(kind string, names []string) string {
	if len(names) == 0 {
		return ""
	}
	return asComment("\n" + kind + ": " + strings.Join(names, ", "))
}

// trials are commands that work in this account.
func (c *sandboxCommand) trials(endpoint string, contents sandbox.Contents) []string {
	trials := []string{"cutover status"}
	addIf := func(applies bool, commands ...string) {
		if applies {
			trials = append(trials, commands...)
		}
	}
	isUsual := c.Scenario == nil
	addIf(!isUsual, "cutover init")
	if !isUsual && len(contents.Alarms) > 0 {
		trials = append(trials, "aws cloudwatch set-alarm-state --state-value ALARM --state-reason test --alarm-name "+
			shell.Quote(contents.Alarms[0]))
	}
	addIf(isUsual, usualTrials...)
	addIf(isUsual && len(c.Regions) > 1,
		fmt.Sprintf("echo 'services: {web: {region: [%s]}}' > regions.yaml", strings.Join(c.Regions, ", ")),
		"cutover deploy web -f regions.yaml --ami 'name:web-*' --bake 5s")
	addIf(isUsual && c.Stack, "cutover deploy web --ami ami-good --bake 5s --detach && cutover status web --follow")
	addIf(c.Owned, "cutover deploy shop --from shop-asg --in-place --launch-template shop:2 --canary 1 --bake 5s")
	addIf(c.Fleet > 0, "cutover init && cutover deploy --all --ami ami-good --bake 5s")
	addIf(c.Prometheus,
		"curl -sO "+endpoint+"/metrics.yaml",
		"cutover deploy web -f metrics.yaml --metric errors --ami ami-flaky --canary 1 --bake 20s",
		"cutover deploy web -f metrics.yaml --metric errors --ami ami-good --canary 1 --bake 20s")
	addIf(c.Prometheus && c.Owned, "cutover deploy shop -f metrics.yaml --metric errors --from shop-asg --in-place "+
		"--launch-template shop:4 --canary 1 --bake 20s")
	return append(trials, "aws autoscaling describe-auto-scaling-instances --output table", "curl "+endpoint+"/counts")
}
