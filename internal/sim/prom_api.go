package sim

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/cutover/cutover/internal/sim/promql"
)

const (
	// PrometheusURL is where a scenario finds the account's Prometheus.
	PrometheusURL = "http://" + prometheusHost
	// QueryMetrics is the Action of a query to it. A Failure's Code for that is an HTTP status, Silence or Empty.
	QueryMetrics = "QueryMetrics"
	// Empty has queries answered as if nothing had been scraped.
	Empty = "Empty"

	prometheusHost = "prometheus.test"
)

// queryPath may begin with a workspace of Amazon Managed Service for Prometheus.
var queryPath = regexp.MustCompile(`^(?:/workspaces/([\w-]+))?/api/v1/query(_range)?$`)

func isForPrometheus(r *http.Request) bool {
	return r.URL.Host == prometheusHost || strings.Contains(r.URL.Path, "/api/v1/")
}

// servePrometheus answers in plain text where a proxy in front of the server would.
func (w *World) servePrometheus(r *http.Request, body []byte, header http.Header) (int, []byte) {
	header.Set("Content-Type", "text/plain; charset=utf-8")
	p, path := w.prometheus, queryPath.FindStringSubmatch(r.URL.Path)
	switch {
	case p == nil:
		return http.StatusNotFound, []byte("This simulated account has no Prometheus. " +
			"A scenario starts one with the line prometheus, and the sandbox with --prometheus.\n")
	case path == nil:
		return http.StatusNotFound, []byte("404 page not found\n")
	case r.Method != http.MethodGet && r.Method != http.MethodPost:
		return plainly(http.StatusMethodNotAllowed)
	case !p.admits(r):
		return plainly(http.StatusUnauthorized)
	}
	workspace, isRange := path[1], path[2] != ""
	if workspace != "" {
		arn := fmt.Sprintf("arn:aws:aps:%s:%s:workspace/%s", w.Region, Account, workspace)
		if denied := w.authorize("aps:QueryMetrics", arn, nil); denied != nil {
			return http.StatusForbidden, []byte(denied.message)
		}
	}
	stored, code := p.stored, w.queryTrouble()
	status, _ := strconv.Atoi(code) // or it is no status
	switch {
	case code == Empty:
		stored = nil
	case status == http.StatusServiceUnavailable:
		header.Set("Content-Type", "application/json")
		return promql.Refusal(status, "timeout", errors.New("query timed out in expression evaluation"))
	case status == http.StatusTooManyRequests && p.RetryAfter > 0:
		header.Set("Retry-After", strconv.Itoa(int(p.RetryAfter.Seconds())))
		return plainly(status)
	case status != 0:
		return plainly(status)
	}
	header.Set("Content-Type", "application/json")
	if isRange {
		return promql.QueryRange(stored, formOf(r, body))
	}
	return promql.Query(stored, formOf(r, body), w.now)
}

func plainly(status int) (int, []byte) { return status, []byte(http.StatusText(status) + "\n") }

func (p *prometheus) admits(r *http.Request) bool {
	given := r.Header.Get("Authorization")
	return (p.Token == "" || given == "Bearer "+p.Token) &&
		(p.Basic == "" || given == "Basic "+base64.StdEncoding.EncodeToString([]byte(p.Basic))) &&
		(p.Tenant == "" || r.Header.Get("X-Scope-OrgID") == p.Tenant)
}

// queryTrouble returns the Code of the Failure that strikes this query, if any.
func (w *World) queryTrouble() (code string) {
	if w.caller == Admin {
		return ""
	}
	f := find(w.failures, func(f *Failure) bool {
		return f.Action == QueryMetrics && (f.Times > 0 || w.now.Before(f.Until))
	})
	if f != nil {
		f.Times--
		code = f.Code
	}
	w.tell(Happening{Kind: CallAnswered, Call: QueryMetrics, Code: asAWSCode(code)})
	return code
}

// asAWSCode tells a checker, in the terms that it knows, whether the trouble is of a kind that passes.
func asAWSCode(code string) string {
	switch {
	case code == strconv.Itoa(http.StatusTooManyRequests):
		return "Throttling"
	case code == Empty, strings.HasPrefix(code, "5"):
		return "ServiceUnavailable"
	}
	return code
}

// formOf reads a body only if it is declared to be a form.
func formOf(r *http.Request, body []byte) url.Values {
	text := r.URL.RawQuery
	isForm := strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded")
	if r.Method == http.MethodPost && isForm {
		text = string(body) + "&" + text
	}
	form, _ := url.ParseQuery(text) // what does not parse is missing
	return form
}
