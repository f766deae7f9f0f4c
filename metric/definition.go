// Package metric describes a gate on a team's own metrics, and the reader that
// asks Prometheus, Datadog or CloudWatch for them.
//
// It imports only the standard library.
package metric

import (
	"cmp"
	"time"
)

// Definition is an entry under metrics: in cutover.yaml. It is stored with a release, so it holds no secret.
// It has either a Query with its limits, or Requests and Errors for the comparison with blue.
type Definition struct {
	Name string `json:"name"`
	Source
	// Interval is the time between two readings. Zero means the provider's usual one.
	Interval time.Duration `json:"interval_ns,omitempty"`

	// Query gives green's value, which may not be above Max or below Min,
	// nor more than MaxRatio times what the same query gives for blue.
	Query    string   `json:"query,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	Min      *float64 `json:"min,omitempty"`
	MaxRatio *float64 `json:"max_ratio,omitempty"`
	// Tolerate is how many bad readings a bake may have.
	Tolerate int `json:"tolerate,omitempty"`

	// Requests and Errors are the queries that count all requests, and those that failed.
	Requests string `json:"requests,omitempty"`
	Errors   string `json:"errors,omitempty"`
	// InstanceLabel is the label or tag that tells the instances apart in their answers.
	InstanceLabel string `json:"instance_label,omitempty"`

	// ReportOnly shows what was found, and never holds up or fails a release.
	ReportOnly bool `json:"report_only,omitempty"`

	stored bool
}

// Counts reports whether the definition feeds the comparison with blue, rather than holding a value to a limit.
func (d Definition) Counts() bool { return d.Requests != "" || d.Errors != "" }

// Every is Interval, or the provider's usual one.
func (d Definition) Every() time.Duration {
	if d.Provider == Prometheus {
		return cmp.Or(d.Interval, 15*time.Second)
	}
	return cmp.Or(d.Interval, time.Minute) // the others ration or bill their queries
}

// Provider is a kind of metrics service.
type Provider string

// The providers.
const (
	Prometheus Provider = "prometheus"
	Datadog    Provider = "datadog"
	CloudWatch Provider = "cloudwatch"
)

// Source is where a query is sent, and where its credentials are found.
type Source struct {
	Provider Provider `json:"provider"`
	// URL is the server's address, without /api. Datadog's defaults to its first site, and CloudWatch has none.
	URL string `json:"url,omitempty"`
	// Tenant is sent as X-Scope-OrgID.
	Tenant string `json:"tenant,omitempty"`
	// TokenEnv names the variable that holds a bearer token.
	TokenEnv string `json:"token_env,omitempty"`
	// Username goes with the password in the variable that PasswordEnv names.
	Username    string `json:"username,omitempty"`
	PasswordEnv string `json:"password_env,omitempty"`
	// SigV4 signs with the AWS credentials, for Amazon Managed Service for Prometheus.
	SigV4 bool `json:"sigv4,omitempty"`
	// Secret is secretsmanager:NAME or ssm:NAME. It holds credentials with the one address that they may go to.
	Secret string `json:"secret,omitempty"`
}
