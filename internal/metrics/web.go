package metrics

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"github.com/cutover/cutover/metric"
)

// largestAnswer is in bytes, after any decompression.
const largestAnswer = 16 << 20

// web sends a query to a provider that has an address and credentials of its own.
type web struct {
	client  aws.HTTPClient
	signer  signer
	secrets *secrets
	region  string
	getenv  func(string) string
	now     func() time.Time
}

// withoutRedirects keeps the client's proxy and certificates. The SDK's own
// client follows a 307 to any host, and takes Datadog's keys along.
func withoutRedirects(client aws.HTTPClient) aws.HTTPClient {
	var plain http.Client
	switch c := client.(type) {
	case nil:
	case *awshttp.BuildableClient:
		plain.Transport = c.GetTransport()
	case *http.Client:
		plain = *c
	default:
		return client
	}
	plain.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &plain
}

// call is a request, without the server's address or any credentials.
type call struct {
	method, path, contentType string
	body                      []byte
}

// send returns an answer of any status but those that refuse the credentials.
func (w *web) send(ctx context.Context, query metric.Query, c call) (*answer, error) {
	to, err := parseAddress(query.URL)
	if err != nil {
		return nil, malformed("the metric's url %v: give one such as https://prometheus.example.com", err)
	}
	with, err := w.credentials(ctx, query, to)
	if err != nil {
		return nil, err
	}
	got, err := w.try(ctx, query, to, c, with)
	if err == nil && got.deniesAccess() && w.secrets.forget(query.Secret) {
		// The secret may have been rotated since it was read.
		var fresh credentials
		if fresh, err = w.credentials(ctx, query, to); err == nil && fresh != with {
			got, err = w.try(ctx, query, to, c, fresh)
		}
	}
	if err == nil && got.deniesAccess() {
		// Its own words are left out: this is where servers quote credentials.
		return nil, denied("%s answered %s: %s", got.name, got.statusText(), adviceOnDenial(query.Source))
	}
	return got, err
}

func (w *web) try(ctx context.Context, query metric.Query, to *url.URL, c call, with credentials) (*answer, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, to.String()+c.path, bytes.NewReader(c.body))
	if err != nil {
		return nil, malformed("the metric's url is no web address: correct it")
	}
	if c.contentType != "" {
		request.Header.Set("Content-Type", c.contentType)
	}
	request.Header.Set("Accept", "application/json")
	hidden, err := w.authorize(request, c.body, query, with)
	if err != nil {
		return nil, err
	}
	return exchange(w.client, request, server{name: names[query.Provider] + " at " + to.Host, hidden: hidden}, w.now)
}

var names = map[metric.Provider]string{metric.Prometheus: "Prometheus", metric.Datadog: "Datadog"}

func exchange(client aws.HTTPClient, request *http.Request, with server, now func() time.Time) (*answer, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, with.silence(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, largestAnswer+1))
	if err != nil {
		return nil, with.silence(err)
	}
	if len(body) > largestAnswer {
		return nil, unavailable("%s answered with more than %d MiB: make the query match fewer series",
			with.name, largestAnswer>>20)
	}
	return &answer{server: with, status: response.StatusCode, body: body, wait: retryAfter(response, now())}, nil
}

func (s server) silence(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return unavailable("%s did not answer in time", s.name)
	}
	if sending, is := errors.AsType[*url.Error](err); is {
		err = sending.Err
	}
	return s.fail(metric.ErrUnavailable, "did not answer", err.Error())
}
