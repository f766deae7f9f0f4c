package command

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/text/nearest"
	"github.com/cutover/cutover/metric"
)

// MetricKeys is the keys of an entry under metrics: in cutover.yaml. They are also the
// flags of a scenario's metric line, and the keys of a definition that --metric has in JSON.
type MetricKeys struct {
	Provider string `json:"provider" enum:"prometheus,datadog,cloudwatch" required:"" help:"Who is asked."`
	URL      string `json:"url,omitempty" name:"url" help:"The server's address, without /api/v1. For Datadog, that of your site's API. CloudWatch has none."`

	Query      string        `json:"query,omitempty" help:"The query for green's value. It may have {{group}}, {{instances}}, {{addresses}}, {{target_group}} and {{load_balancer}}."`
	Max        *float64      `json:"max,omitempty" help:"A reading above this is bad."`
	Min        *float64      `json:"min,omitempty" help:"A reading below this is bad."`
	MaxRatio   *float64      `json:"max_ratio,omitempty" help:"A reading of more than this many times blue's is bad."`
	Tolerate   int           `json:"tolerate,omitempty" help:"How many bad readings a bake may have; 0 by default."`
	Interval   time.Duration `json:"-" help:"The time between readings, from 5s to 5m; by default 15s for Prometheus, and otherwise 1m."`
	ReportOnly bool          `json:"report_only,omitempty" help:"Show the readings, and let them decide nothing."`

	Requests      string `json:"requests,omitempty" help:"In place of query: the counter of all requests, for the comparison with blue."`
	Errors        string `json:"errors,omitempty" help:"With requests: the counter of failed requests."`
	InstanceLabel string `json:"instance_label,omitempty" help:"With requests: the label or tag that tells the instances apart."`

	Tenant      string `json:"tenant,omitempty" help:"Sent to Prometheus as X-Scope-OrgID."`
	TokenEnv    string `json:"token_env,omitempty" help:"The name of the variable that holds Prometheus's bearer token."`
	Username    string `json:"username,omitempty" help:"The user for Prometheus's basic authentication."`
	PasswordEnv string `json:"password_env,omitempty" help:"The name of the variable that holds that user's password."`
	SigV4       bool   `json:"sigv4,omitempty" name:"sigv4" help:"Sign with the AWS credentials, for Amazon Managed Service for Prometheus."`
	Secret      string `json:"secret,omitempty" help:"secretsmanager:NAME or ssm:NAME, which holds the credentials and the address that they may go to."`
}

// Definition forgives the space around a value, such as the last newline of a YAML block.
func (k MetricKeys) Definition(name string) metric.Definition {
	trim := strings.TrimSpace
	return metric.Definition{
		Name: name,
		Source: metric.Source{
			Provider: metric.Provider(trim(k.Provider)), URL: trim(k.URL), Tenant: trim(k.Tenant),
			TokenEnv: trim(k.TokenEnv), Username: trim(k.Username), PasswordEnv: trim(k.PasswordEnv),
			SigV4: k.SigV4, Secret: trim(k.Secret),
		},
		Interval: k.Interval, ReportOnly: k.ReportOnly,
		Query: trim(k.Query), Max: k.Max, Min: k.Min, MaxRatio: k.MaxRatio, Tolerate: k.Tolerate,
		Requests: trim(k.Requests), Errors: trim(k.Errors), InstanceLabel: trim(k.InstanceLabel),
	}
}

// inlineMetric is a whole definition as the value of --metric, for a caller that has no file.
type inlineMetric struct {
	Name string `json:"name"`
	MetricKeys
	Every string `json:"interval,omitempty"`
}

func parseInline(text string) (metric.Definition, error) {
	var inline inlineMetric
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&inline)
	if err == nil && decoder.InputOffset() < int64(len(text)) {
		err = errors.New("more follows its last brace")
	}
	if err == nil {
		inline.Interval, err = time.ParseDuration(cmp.Or(inline.Every, "0"))
	}
	if err != nil {
		return metric.Definition{}, fmt.Errorf(
			"has a definition that cannot be read (%.200s): give a JSON object with a name and the file's keys",
			err.Error())
	}
	return inline.Definition(inline.Name), nil
}

// inlineText is what parseInline reads.
func inlineText(d metric.Definition) string {
	keys := struct {
		metric.Definition
		Every string `json:"interval,omitempty"`
	}{Definition: d}
	if d.Interval != 0 {
		keys.Every, keys.Interval = d.Interval.String(), 0
	}
	text, _ := json.Marshal(keys) // plain data
	return string(text)
}

// IsInlineMetric tells a definition from a name.
func IsInlineMetric(value string) bool { return strings.HasPrefix(strings.TrimSpace(value), "{") }

// ResolveMetrics turns the values of --metric into definitions. An error goes after the flag's or the key's name.
func ResolveMetrics(values []string, defined []metric.Definition) (found []metric.Definition, err error) {
	add := func(d metric.Definition, fault error) {
		if err = cmp.Or(err, fault); !slices.ContainsFunc(found, d.Equal) {
			found = append(found, d)
		}
	}
	for _, value := range values {
		if IsInlineMetric(value) {
			add(parseInline(strings.TrimSpace(value)))
			continue
		}
		names := tidy(strings.Split(value, ","))
		if len(names) == 0 {
			return nil, errors.New("is empty, and would guard nothing: give it a name, or leave it out")
		}
		for _, name := range names {
			add(metricNamed(name, defined))
		}
	}
	return found, err
}

func metricNamed(name string, defined []metric.Definition) (metric.Definition, error) {
	var names []string
	for _, d := range defined {
		if d.Name == name {
			return d, nil
		}
		names = append(names, d.Name)
	}
	hint := cmp.Or(nearest.Hint(name, names), " Define it there, as docs/metrics.md shows.")
	return metric.Definition{}, fmt.Errorf("names %.64q, which is not under metrics: in cutover.yaml.%s", name, hint)
}
