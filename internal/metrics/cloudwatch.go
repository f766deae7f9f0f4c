package metrics

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
	"github.com/cutover/cutover/metric"
)

const (
	// cloudWatchLag is how long after its end a minute may be missing or partial. Metric math would
	// take a missing value for 0, and FILL would invent one, so no query reaches into that time.
	cloudWatchLag = 3 * time.Minute
	mostPages     = 5
)

// cloudWatch runs one expression: metric math, a search, or Metrics Insights.
type cloudWatch struct {
	api cloudwatch.GetMetricDataAPIClient
	now func() time.Time
}

func newCloudWatch(config aws.Config, now func() time.Time) cloudWatch {
	config = awscall.Configure(config)
	config.RetryMaxAttempts = 1 // the gate backs off, and each try is billed
	return cloudWatch{cloudwatch.NewFromConfig(config), now}
}

func (c cloudWatch) Latest(ctx context.Context, query metric.Query, now time.Time) ([]metric.Series, error) {
	end := now.Add(-cloudWatchLag).Truncate(time.Minute)
	all, err := c.minutes(ctx, query.Text, end.Add(-lookBack), end)
	return newest(all), err
}

func (c cloudWatch) Counts(ctx context.Context, query metric.Query, span metric.Span) ([]metric.Series, error) {
	start, end := span.Start.Truncate(time.Minute), span.End.Truncate(time.Minute)
	if settled := c.now().Add(-cloudWatchLag).Truncate(time.Minute); settled.Before(end) {
		end = settled
	}
	if !start.Before(end) {
		return nil, nil
	}
	all, err := c.minutes(ctx, query.Text, start, end)
	return byWindow(all, time.Minute, span, c.now().Add(-cloudWatchLag)), err
}

var (
	searchesInstances = regexp.MustCompile(`^SEARCH\(\s*'\s*\{[^}]*\bInstanceId\b`)
	instanceID        = regexp.MustCompile(`\bi-[0-9a-f]+\b`)
)

// minutes takes a part of an answer for no answer.
func (c cloudWatch) minutes(ctx context.Context, expression string, start, end time.Time) ([]metric.Series, error) {
	query := types.MetricDataQuery{Id: new("reading"), Expression: &expression, Period: new(int32(60))}
	if searchesInstances.MatchString(expression) {
		query.Label = new(
			"${PROP('Dim.InstanceId')} ${LABEL}",
		) // the usual label has only what differs among the results
	}
	pages := cloudwatch.NewGetMetricDataPaginator(c.api, &cloudwatch.GetMetricDataInput{
		StartTime: &start, EndTime: &end, MetricDataQueries: []types.MetricDataQuery{query},
	})
	var results []types.MetricDataResult
	for page := 0; pages.HasMorePages(); page++ {
		if page == mostPages {
			return nil, unavailable(
				"CloudWatch's answer has over %d pages: make the query match fewer metrics",
				mostPages,
			)
		}
		got, err := pages.NextPage(ctx)
		if err != nil {
			return nil, classed(err)
		}
		if len(got.Messages) > 0 { // each says that a limit has cut the answer short
			return nil, theCloudWatch.fail(metric.ErrUnavailable, "gave only a part of the answer", said(got.Messages))
		}
		results = joinPages(results, got.MetricDataResults)
	}
	var all []metric.Series
	for _, result := range results {
		if err := incomplete(result); err != nil {
			return nil, err
		}
		all = append(all, cloudWatchSeries(result, end))
	}
	return all, nil
}

// joinPages goes on with a result where an earlier page broke it off.
func joinPages(results, page []types.MetricDataResult) []types.MetricDataResult {
	earlier := len(results)
	for _, next := range page {
		i := slices.IndexFunc(results[:earlier], func(r types.MetricDataResult) bool {
			return r.StatusCode == types.StatusCodePartialData && aws.ToString(r.Label) == aws.ToString(next.Label)
		})
		if i < 0 {
			results = append(results, next)
			continue
		}
		next.Timestamps = slices.Concat(results[i].Timestamps, next.Timestamps)
		next.Values = slices.Concat(results[i].Values, next.Values)
		results[i] = next
	}
	return results
}

var theCloudWatch = server{name: "CloudWatch"}

func incomplete(result types.MetricDataResult) error {
	// A division by zero drops its minute, and leaves the others sound.
	messages := slices.DeleteFunc(result.Messages, func(m types.MessageData) bool {
		return aws.ToString(m.Code) == "ArithmeticError"
	})
	switch status := result.StatusCode; {
	case status == types.StatusCodeForbidden:
		return theCloudWatch.fail(metric.ErrDenied, "may not read the query's metrics", said(messages))
	case status != types.StatusCodeComplete || len(messages) > 0:
		why := strings.TrimSpace(string(status) + " " + said(messages))
		return theCloudWatch.fail(metric.ErrUnavailable, "gave only a part of the answer", why)
	}
	return nil
}

func said(messages []types.MessageData) string {
	var texts []string
	for _, m := range messages {
		texts = append(texts, aws.ToString(m.Code)+": "+aws.ToString(m.Value))
	}
	return strings.Join(texts, "; ")
}

func classed(err error) error {
	explained, _ := errors.AsType[*cloud.Error](awscall.Explain(err, "run the query"))
	switch {
	case errors.Is(explained, cloud.ErrDenied):
		return theCloudWatch.fail(metric.ErrDenied, "refused the query", explained.Reason)
	case errors.Is(explained, cloud.ErrUnavailable):
		return theCloudWatch.fail(metric.ErrUnavailable, "did not answer", explained.Reason)
	default:
		return theCloudWatch.fail(metric.ErrMalformed, "refused the query", explained.Reason)
	}
}

// cloudWatchSeries has the labels "label", and "InstanceId" if that names an instance.
func cloudWatchSeries(result types.MetricDataResult, end time.Time) metric.Series {
	series := metric.Series{Labels: map[string]string{}}
	if label := aws.ToString(result.Label); label != "" && label != aws.ToString(result.Id) {
		series.Labels["label"] = label
		if id := instanceID.FindString(label); id != "" {
			series.Labels["InstanceId"] = id
		}
	}
	for i := range min(len(result.Timestamps), len(result.Values)) {
		if at := result.Timestamps[i].UTC(); at.Before(end) {
			series.Points = append(series.Points, metric.Point{At: at, Value: result.Values[i]})
		}
	}
	slices.SortFunc(series.Points, func(a, b metric.Point) int { return a.At.Compare(b.At) })
	return series
}
