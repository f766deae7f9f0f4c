// Package metrics reads a team's own metrics from Prometheus, Datadog and CloudWatch.
//
// It is an adapter, and may import only metric, cloud, other adapters and the packages that
// import nothing.
package metrics

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/metric"
)

// timeLimit is for a whole reading, with the secret that it needs. A release waits for it.
const timeLimit = 10 * time.Second

// Reader is a metric.Reader for every provider. It is safe for concurrent use.
type Reader struct {
	providers map[metric.Provider]provider
	timeLimit time.Duration
}

// A provider gets queries whose placeholders have been filled in.
type provider interface {
	metric.Reader
	// write gives the text that stands for a placeholder, after the query's own text so far.
	write(before string, v values) (string, error)
}

// New makes no call. Every request goes through the HTTP client of config.
func New(config aws.Config, now func() time.Time) *Reader {
	client := withoutRedirects(config.HTTPClient)
	signer := signer{credentials: config.Credentials}
	web := &web{
		client: client,
		signer: signer,
		region: config.Region,
		getenv: os.Getenv,
		now:    now,
		secrets: &secrets{
			client:   client,
			signer:   signer,
			region:   config.Region,
			endpoint: config.BaseEndpoint,
			now:      now,
		},
	}
	return &Reader{timeLimit: timeLimit, providers: map[metric.Provider]provider{
		metric.Prometheus: prometheus{web},
		metric.Datadog:    datadog{web, now},
		metric.CloudWatch: newCloudWatch(config, now),
	}}
}

// Latest implements metric.Reader.
func (r *Reader) Latest(ctx context.Context, query metric.Query, now time.Time) ([]metric.Series, error) {
	p, query, err := r.prepare(query)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeLimit)
	defer cancel()
	return p.Latest(ctx, query, now)
}

// Counts implements metric.Reader.
func (r *Reader) Counts(ctx context.Context, query metric.Query, span metric.Span) ([]metric.Series, error) {
	p, query, err := r.prepare(query)
	if err != nil || span.Window <= 0 || !span.End.After(span.Start) {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, r.timeLimit)
	defer cancel()
	return p.Counts(ctx, query, span)
}

func (r *Reader) prepare(query metric.Query) (p provider, filled metric.Query, err error) {
	if p = r.providers[query.Provider]; p == nil {
		return nil, query, malformed("%.40q is no provider: give prometheus, datadog or cloudwatch", query.Provider)
	}
	query.Text, err = fill(query.Text, query.Subject, p.write)
	return p, query, err
}

func failure(kind error, format string, args ...any) *metric.Error {
	return &metric.Error{Kind: kind, Reason: fmt.Sprintf(format, args...)}
}

func malformed(format string, args ...any) error {
	return failure(metric.ErrMalformed, format, args...)
}

func denied(format string, args ...any) error { return failure(metric.ErrDenied, format, args...) }

func unavailable(format string, args ...any) error {
	return failure(metric.ErrUnavailable, format, args...)
}
