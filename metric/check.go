package metric

import (
	"fmt"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

// The limits of a definition.
const (
	LongestQuery     = 2048
	ShortestInterval = 5 * time.Second
	LongestInterval  = 5 * time.Minute
	MostTolerated    = 1000
	longestText      = 512
)

// NamePattern is what a definition's name must match.
const NamePattern = `^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`

var (
	aName     = regexp.MustCompile(NamePattern)
	aVariable = regexp.MustCompile(`^[A-Z_][A-Z0-9_]{0,63}$`)
	aSecret   = regexp.MustCompile(`^(secretsmanager|ssm):[A-Za-z0-9/_+=.@:-]+$`)
	aLabel    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_./:-]{0,199}$`)
)

// Fault is something wrong with a definition. It never quotes a value that may be a misplaced secret.
type Fault struct {
	// Key is the key in cutover.yaml that is at fault, or "" for one that is missing.
	Key string
	// Problem says what is wrong and what to do, as in "has no url: give one".
	Problem string
}

type faults []Fault

func (f *faults) addIf(wrong bool, key, format string, args ...any) {
	if wrong {
		*f = append(*f, Fault{key, fmt.Sprintf(format, args...)})
	}
}

// Faults lists all that is wrong with the definition.
func (d Definition) Faults() []Fault {
	var f faults
	f.addIf(!aName.MatchString(d.Name), "name",
		"needs a name of up to 64 letters, digits, dots, hyphens and underscores, starting with a letter or digit")
	f.addIf(d.Interval != 0 && (d.Interval < ShortestInterval || d.Interval > LongestInterval), "interval",
		"has an interval of %s: give one from 5s to 5m", d.Interval)
	f.checkAddress(d.Source)
	f.checkCredentials(d.Source)
	f.checkQueries(d)
	if d.Counts() {
		f.checkCounts(d)
	} else {
		f.checkLimits(d)
	}
	return f
}

func (f *faults) checkAddress(s Source) {
	f.addIf(!slices.Contains([]Provider{Prometheus, Datadog, CloudWatch}, s.Provider), "provider",
		"needs a provider: give prometheus, datadog or cloudwatch")
	if s.URL == "" {
		f.addIf(s.Provider == Prometheus, "", "has no url: give the server's, such as http://prometheus:9090")
		return
	}
	address, err := url.Parse(s.URL)
	isWeb := err == nil && (address.Scheme == "http" || address.Scheme == "https") && address.Hostname() != ""
	switch {
	case s.Provider == CloudWatch:
		f.addIf(true, "url", "has a url, and CloudWatch is read in the service's own region: take it out")
	case !isWeb || len(s.URL) > longestText:
		f.addIf(true, "url", "has a url that is no web address: give one such as http://prometheus:9090")
	case address.User != nil:
		f.addIf(true, "url", "has credentials in its url, which is stored: give username and password_env instead")
	default:
		hasMore := strings.ContainsAny(s.URL, "?#") || strings.Contains(address.Path+"/", "/api/v1/query")
		f.addIf(hasMore, "url", "has more than the server's address in its url: end it before any /api/v1, ? or #")
	}
}

func (f *faults) checkCredentials(s Source) {
	onlyPrometheus := []keyed{
		{"tenant", s.Tenant != ""}, {"token_env", s.TokenEnv != ""}, {"username", s.Username != ""},
		{"password_env", s.PasswordEnv != ""}, {"sigv4", s.SigV4},
	}
	for _, key := range setAmong(onlyPrometheus) {
		f.addIf(s.Provider == Datadog || s.Provider == CloudWatch, key,
			"has %s, which is for Prometheus alone: take it out", key)
	}
	f.addIf(s.Provider == CloudWatch && s.Secret != "", "secret",
		"has a secret, and CloudWatch is read with the AWS credentials: take it out")
	ways := setAmong([]keyed{
		{"token_env", s.TokenEnv != ""}, {"password_env", s.PasswordEnv != ""},
		{"sigv4", s.SigV4}, {"secret", s.Secret != ""},
	})
	f.addIf(len(ways) > 1, "", "has %s: keep one way to sign in", strings.Join(ways, " and "))
	f.addIf((s.Username == "") != (s.PasswordEnv == ""), "", "has one of username and password_env: give both")
	const notAVariable = "has a %s that is no variable's name: give a name such as %s, and not the secret itself"
	f.addIf(s.TokenEnv != "" && !aVariable.MatchString(s.TokenEnv), "token_env",
		notAVariable, "token_env", "PROMETHEUS_TOKEN")
	f.addIf(s.PasswordEnv != "" && !aVariable.MatchString(s.PasswordEnv), "password_env",
		notAVariable, "password_env", "PROMETHEUS_PASSWORD")
	f.addIf(s.Secret != "" && (!aSecret.MatchString(s.Secret) || len(s.Secret) > longestText), "secret",
		"has a secret that names none: give secretsmanager:NAME or ssm:NAME, and not the secret itself")
	f.addIf(!fitsInHeader(s.Tenant), "tenant", "has a tenant that no header can hold: give one short line")
	f.addIf(!fitsInHeader(s.Username) || strings.Contains(s.Username, ":"), "username",
		"has a username that no header can hold: give one short line with no colon")
}

func fitsInHeader(text string) bool {
	return len(text) <= longestText && !strings.ContainsFunc(text, unicode.IsControl)
}

func (f *faults) checkQueries(d Definition) {
	for _, q := range []struct{ key, text string }{{"query", d.Query}, {"requests", d.Requests}, {"errors", d.Errors}} {
		if len(q.text) > LongestQuery {
			f.addIf(true, q.key, "has a query of more than %d bytes: shorten it, or record it as a rule", LongestQuery)
			continue
		}
		Fill(q.text, func(p Placeholder) string {
			f.addIf(!slices.Contains(placeholders, p), q.key,
				"has %.40q, which is no placeholder: use one of %s", "{{"+p+"}}", listPlaceholders())
			return ""
		})
	}
}

func listPlaceholders() string {
	var names []string
	for _, p := range placeholders {
		names = append(names, "{{"+string(p)+"}}")
	}
	return strings.Join(names, ", ")
}

func (f *faults) checkLimits(d Definition) {
	f.addIf(strings.TrimSpace(d.Query) == "", "", "has no query: give one, or requests and errors")
	f.addIf(d.Max == nil && d.Min == nil && d.MaxRatio == nil && !d.ReportOnly, "",
		"has no limit, and would guard nothing: give max, min or max_ratio, or set report_only")
	for _, limit := range []struct {
		key   string
		value *float64
	}{{"max", d.Max}, {"min", d.Min}, {"max_ratio", d.MaxRatio}} {
		f.addIf(limit.value != nil && (math.IsNaN(*limit.value) || math.IsInf(*limit.value, 0)), limit.key,
			"has a %s that is not finite: give a number", limit.key)
	}
	f.addIf(d.Max != nil && d.Min != nil && *d.Min > *d.Max, "min",
		"has a min above its max, which nothing could pass: correct one")
	f.addIf(d.MaxRatio != nil && *d.MaxRatio <= 0, "max_ratio",
		"has a max_ratio that is not above 0: give one such as 1.5, for half as much again as blue")
	f.addIf(d.Tolerate < 0 || d.Tolerate > MostTolerated, "tolerate",
		"tolerates %d bad readings: give from 0 to %d", d.Tolerate, MostTolerated)
	f.addIf(d.InstanceLabel != "", "instance_label",
		"has instance_label, which goes with requests and errors: take it out")
}

func (f *faults) checkCounts(d Definition) {
	f.addIf(strings.TrimSpace(d.Requests) == "" || strings.TrimSpace(d.Errors) == "", "",
		"has one of requests and errors: give both")
	forLimits := []keyed{
		{"query", d.Query != ""}, {"max", d.Max != nil}, {"min", d.Min != nil},
		{"max_ratio", d.MaxRatio != nil}, {"tolerate", d.Tolerate != 0},
	}
	for _, key := range setAmong(forLimits) {
		f.addIf(
			true,
			key,
			"has %s beside requests and errors, which are compared with blue's: make it two metrics",
			key,
		)
	}
	f.addIf(d.InstanceLabel != "" && !aLabel.MatchString(d.InstanceLabel), "instance_label",
		"has an instance_label that is no label's name: give one such as instance")
}

type keyed struct {
	key   string
	isSet bool
}

func setAmong(all []keyed) (keys []string) {
	for _, k := range all {
		if k.isSet {
			keys = append(keys, k.key)
		}
	}
	return keys
}
