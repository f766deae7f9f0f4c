package metrics

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cutover/cutover/metric"
)

const (
	// longestQuote is in characters.
	longestQuote = 300
	longestWait  = time.Hour
)

// server is whoever a request went to, with the secrets that it was sent and so might repeat.
type server struct {
	name   string
	hidden []string
}

// fail is the only way for a server's own words to get into an error.
func (s server) fail(kind error, did, said string) *metric.Error {
	if said = s.quote(said); said != "" {
		did += ": " + said
	}
	return failure(kind, "%s %s", s.name, did)
}

// quote makes text one short line without secrets or markup.
func (s server) quote(text string) string {
	for _, secret := range s.hidden {
		if secret == "" {
			continue
		}
		for _, form := range []string{secret, quotedWith('"', secret), url.QueryEscape(secret), url.PathEscape(secret)} {
			text = strings.ReplaceAll(text, form, "[hidden]")
		}
	}
	for _, page := range []string{"<!DOCTYPE", "<!doctype", "<html", "<HTML"} {
		text, _, _ = strings.Cut(text, page)
	}
	words := strings.FieldsFunc(
		strings.ToValidUTF8(text, "?"),
		func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) },
	)
	return fmt.Sprintf("%.*s", longestQuote, strings.Join(words, " "))
}

type answer struct {
	server
	status int
	body   []byte
	// wait is how long the server asked to be left alone.
	wait time.Duration
}

func (a *answer) statusText() string {
	return strings.TrimSpace(fmt.Sprint(a.status, " ", http.StatusText(a.status)))
}

func (a *answer) deniesAccess() bool {
	return a.status == http.StatusUnauthorized || a.status == http.StatusForbidden
}

// refusal classes an answer other than 200. The kind that its body gives, if any, counts unless the server is busy.
func (a *answer) refusal(kind error, said string) error {
	did, byStatus := "answered "+a.statusText(), metric.ErrMalformed
	switch {
	case a.status >= http.StatusInternalServerError, a.status == http.StatusTooManyRequests,
		a.status == http.StatusRequestTimeout:
		kind = metric.ErrUnavailable
	case a.status < http.StatusMultipleChoices:
		return a.foreign()
	case a.status < http.StatusBadRequest:
		said = "cutover follows no redirect, so give the API's own address as the url"
	case a.status == http.StatusNotFound, a.status == http.StatusMethodNotAllowed:
		said = "check that the url is the server's address, with any prefix and without /api"
	}
	refused := a.fail(cmp.Or(kind, byStatus), did, said)
	refused.RetryAfter = a.wait
	return refused
}

// foreign is for a page such as a proxy's, which may be gone at the next reading.
func (a *answer) foreign() error {
	return unavailable("%s answered with something other than a query's result: check the url", a.name)
}

func retryAfter(response *http.Response, now time.Time) time.Duration {
	asked := response.Header.Get("Retry-After")
	if response.StatusCode == http.StatusTooManyRequests {
		asked = cmp.Or(asked, response.Header.Get("X-RateLimit-Reset")) // Datadog sends it with every answer
	}
	if seconds, err := strconv.ParseUint(asked, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, longestWait)
	}
	if until, err := http.ParseTime(asked); err == nil {
		return min(max(until.Sub(now), 0), longestWait)
	}
	return 0
}
