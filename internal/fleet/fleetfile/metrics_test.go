package fleetfile

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

const withMetrics = `services:
  web:
    metric: errors, traffic
x-ours: &ours
  provider: prometheus
  url: http://prometheus:9090
  token_env: TOKEN
metrics:
  errors:
    <<: *ours
    query: |
      sum(rate(errors{group="{{ group }}"}[1m]))
    interval: 20s
    max: 1e-2 # of a request
    min: 0
    max_ratio: "1.5"
    tolerate: 2
  traffic:
    <<: *ours
    requests: all
    errors: failed
    instance_label: instance
    report_only: true
`

func TestMetricsMeanTheSameHoweverTheyAreSaved(t *testing.T) {
	source := metric.Source{Provider: metric.Prometheus, URL: "http://prometheus:9090", TokenEnv: "TOKEN"}
	want := []metric.Definition{
		{
			Name: "errors", Source: source, Query: `sum(rate(errors{group="{{ group }}"}[1m]))`,
			Interval: 20 * time.Second, Max: new(0.01), Min: new(0.0), MaxRatio: new(1.5), Tolerate: 2,
		},
		{
			Name: "traffic", Source: source, Requests: "all", Errors: "failed",
			InstanceLabel: "instance", ReportOnly: true,
		},
	}
	for _, text := range []string{withMetrics, "\ufeff" + strings.ReplaceAll(withMetrics, "\n", " \r\n")} {
		file, err := Read("f", strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		if !slices.EqualFunc(file.Metrics, want, metric.Definition.Equal) {
			t.Errorf("got %+v", file.Metrics)
		}
	}
}

func TestAFaultyMetricIsRefusedWithItsPlace(t *testing.T) {
	const secret = "hunter2"
	for _, c := range []struct{ replace, with, want string }{
		{"metric: errors,", "metric: erors,", `f:3:13: metric names "erors", which is not under metrics: in cutover.yaml. Did you mean errors?`},
		{"metric: errors,", "metrics: errors,", "f:3:5: metrics defines them for the whole file"},
		{"provider: prometheus", "provider: promethus", "Did you mean prometheus?"},
		{"provider: prometheus", "provider: cloudwatch", `f:6:3: the metric "errors" has a url, and CloudWatch`},
		{"provider: prometheus", "provider: datadog", "has token_env, which is for Prometheus alone"},
		{"  provider: prometheus\n", "", "needs a provider"},
		{"  url: http://prometheus:9090\n", "", "has no url"},
		{"http://prometheus:9090", "prometheus:9090", "no web address"},
		{"http://prometheus:9090", "http://me:" + secret + "@prometheus", "has credentials in its url"},
		{":9090", ":9090/api/v1/query", "more than the server's address"},
		{":9090", ":9090?token=" + secret, "more than the server's address"},
		{"token_env: TOKEN", "token_env: " + secret, "and not the secret itself"},
		{"token_env: TOKEN", "token: " + secret, "Did you mean token_env?"},
		{"token_env: TOKEN", "secret: " + secret, "give secretsmanager:NAME or ssm:NAME"},
		{"token_env: TOKEN", "password_env: PASSWORD", "one of username and password_env"},
		{"tolerate: 2", "sigv4: true", "has token_env and sigv4: keep one"},
		{"tolerate: 2", `tenant: "a\nb"`, "no header can hold"},
		{"tolerate: 2", "tolerate: -1", "tolerates -1 bad readings"},
		{"{{ group }}", "{{asg}}", `f:11:5: the metric "errors" has "{{asg}}", which is no placeholder: use one of {{group}}`},
		{"[1m]", strings.Repeat("x", metric.LongestQuery), "more than 2048 bytes"},
		{"interval: 20s", "interval: 20", "which has no unit"},
		{"interval: 20s", "interval: 1s", "give one from 5s to 5m"},
		{"1e-2", "1%", `f:14:10: max has "1%": give a number such as 0.01`},
		{"1e-2", "0,01", "give a number such as 0.01"},
		{"1e-2", "NaN", "not finite"},
		{"min: 0", "min: 1", "a min above its max"},
		{`"1.5"`, "0", "not above 0"},
		{"    max: 1e-2 # of a request\n    min: 0\n    max_ratio: \"1.5\"\n", "", "has no limit"},
		{"    errors: failed\n", "", "one of requests and errors"},
		{"report_only: true", "max: 1", "has max beside requests and errors"},
		{"  traffic:\n", "  errors:\n", "stands twice in metrics"},
		{"  traffic:\n", "  \"a b\":\n", "needs a name"},
	} {
		_, err := Read("f", strings.NewReader(strings.Replace(withMetrics, c.replace, c.with, 1)))
		if !errors.Is(err, orchestrator.ErrRefused) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q: got %v, want %s", c.with, err, c.want)
		} else if strings.Contains(err.Error(), secret) {
			t.Errorf("the secret is in %v", err)
		}
	}
}
