package metrics

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/cutover/cutover/metric"
)

// Datadog's own tools read these variables too.
const (
	apiKeyVariable = "DD_API_KEY"
	appKeyVariable = "DD_APP_KEY"
)

// credentials have the keys that a stored secret has.
type credentials struct {
	Token    string `json:"token"`
	Username string `json:"username"`
	Password string `json:"password"`
	APIKey   string `json:"api_key"`
	AppKey   string `json:"app_key"`
}

// credentials finds those that may go to the address. Whoever can write a record chooses the
// Source, so the address must be vouched for: by the secret itself, or by this process's user.
func (w *web) credentials(ctx context.Context, query metric.Query, to *url.URL) (found credentials, err error) {
	if query.SigV4 && !query.Given && !query.AtWorkspace() {
		return found, denied("%s is no Amazon workspace, and only the release's record names it, so no AWS signature "+
			"is sent to it: use the workspace's own url, or run this with the cutover.yaml that has the metric", to.Host)
	}
	if query.Secret != "" {
		return w.secrets.credentials(ctx, query.Source, to)
	}
	read := func(variable string) string {
		if variable == "" || err != nil {
			return ""
		}
		var value string
		value, err = w.fromEnvironment(variable, query.Given, to)
		return value
	}
	if query.Provider == metric.Datadog {
		found = credentials{APIKey: read(apiKeyVariable), AppKey: read(appKeyVariable)}
	} else {
		found = credentials{Token: read(query.TokenEnv), Username: query.Username, Password: read(query.PasswordEnv)}
	}
	return found, err
}

func (w *web) fromEnvironment(variable string, given bool, to *url.URL) (string, error) {
	if !given {
		return "", denied("only the release's record names %s, so $%s is not sent to it: "+
			"run this with the cutover.yaml that has the metric, or give the metric a secret", to.Host, variable)
	}
	value := strings.TrimSpace(w.getenv(variable))
	switch {
	case value == "":
		return "", denied("$%s is not set: set it, or give the metric a secret", variable)
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", denied("$%s has more than one line, or a control character: correct it", variable)
	}
	return value, nil
}

// authorize returns what it has put into the request that no message may show.
func (w *web) authorize(request *http.Request, body []byte, query metric.Query, with credentials) ([]string, error) {
	header := request.Header
	if query.Tenant != "" {
		header.Set("X-Scope-OrgID", query.Tenant)
	}
	switch {
	case query.Provider == metric.Datadog:
		header.Set("DD-API-KEY", with.APIKey)
		header.Set("DD-APPLICATION-KEY", with.AppKey)
	case query.SigV4:
		return w.signer.sign(request, body, "aps", cmp.Or(regionOf(request.URL), w.region))
	case with.Token != "":
		header.Set("Authorization", "Bearer "+with.Token)
	case with.Password != "":
		request.SetBasicAuth(with.Username, with.Password)
	}
	_, asSent, _ := strings.Cut(header.Get("Authorization"), " ")
	return []string{strings.TrimRight(asSent, "="), with.Password, with.APIKey, with.AppKey}, nil
}

func adviceOnDenial(source metric.Source) string {
	switch {
	case source.Secret != "":
		return "check the credentials in " + source.Secret
	case source.Provider == metric.Datadog:
		return "check that the url is your site's, and that $" + apiKeyVariable + " and $" + appKeyVariable +
			" are its keys, with the scope timeseries_query"
	case source.SigV4:
		return "check that the AWS credentials allow aps:QueryMetrics on the workspace"
	case source.TokenEnv != "":
		return "check the token in $" + source.TokenEnv
	case source.PasswordEnv != "":
		return "check the username, and the password in $" + source.PasswordEnv
	default:
		return "give the metric a token_env, a username and password_env, sigv4 or a secret, and any tenant"
	}
}
