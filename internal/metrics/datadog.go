package metrics

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cutover/cutover/metric"
)

const (
	datadogURL = "https://api.datadoghq.com"
	// datadogLag is how long after its end a point may still grow, as the Agents report.
	datadogLag = time.Minute
	// lookBack reaches points that are too old to use, so that a late metric is not taken for a missing one.
	lookBack = 20 * time.Minute
)

type datadog struct {
	web *web
	now func() time.Time
}

// Latest uses version 1 of the API, whose one query may have functions and arithmetic.
func (d datadog) Latest(ctx context.Context, query metric.Query, now time.Time) ([]metric.Series, error) {
	form := url.Values{
		"query": {query.Text},
		"from":  {fmt.Sprint(now.Add(-lookBack).Unix())},
		"to":    {fmt.Sprint(now.Unix())},
	}
	var reply struct {
		Status, Error string
		Series        []struct {
			Tags   []string      `json:"tag_set"`
			Points [][2]*float64 `json:"pointlist"`
		}
	}
	got, err := d.ask(ctx, query, call{method: http.MethodGet, path: "/api/v1/query?" + form.Encode()}, &reply)
	switch {
	case err != nil:
		return nil, err
	case reply.Status == "error" || reply.Error != "":
		return nil, got.fail(metric.ErrMalformed, "refused the query", reply.Error)
	case reply.Status != "ok":
		return nil, got.foreign()
	}
	var all []metric.Series
	for _, line := range reply.Series {
		var times []int64
		var points []*float64
		for _, pair := range line.Points {
			if pair[0] != nil {
				times, points = append(times, int64(*pair[0])), append(points, pair[1])
			}
		}
		// A sparse series does not show how wide its points are.
		width := min(spacing(times, time.Minute), time.Minute)
		all = append(all, datadogSeries(line.Tags, times, points, now.Add(-datadogLag-width)))
	}
	return newest(all), nil
}

type timeseriesRequest struct {
	Data struct {
		Type       string `json:"type"`
		Attributes struct {
			From     int64               `json:"from"`
			To       int64               `json:"to"`
			Interval int64               `json:"interval"`
			Queries  []map[string]string `json:"queries"`
		} `json:"attributes"`
	} `json:"data"`
}

// Counts uses version 2, which takes an interval. It may answer with a wider one.
func (d datadog) Counts(ctx context.Context, query metric.Query, span metric.Span) ([]metric.Series, error) {
	if !strings.Contains(query.Text, ".as_count()") {
		return nil, malformed("the query lacks .as_count(), without which Datadog gives rates and fills gaps: add it")
	}
	var request timeseriesRequest
	request.Data.Type = "timeseries_request"
	asked := &request.Data.Attributes
	asked.From, asked.To, asked.Interval = span.Start.UnixMilli(), span.End.UnixMilli(), span.Window.Milliseconds()
	asked.Queries = []map[string]string{{"data_source": "metrics", "name": "counts", "query": query.Text}}
	body, _ := json.Marshal(request) // plain data
	var reply struct {
		Errors complaints
		Data   struct {
			Attributes *struct {
				Times  []int64
				Values [][]*float64
				Series []struct {
					Tags []string `json:"group_tags"`
				}
			}
		}
	}
	got, err := d.ask(ctx, query, call{http.MethodPost, "/api/v2/query/timeseries", "application/json", body}, &reply)
	found := reply.Data.Attributes
	switch {
	case err != nil:
		return nil, err
	case reply.Errors != "":
		// Nothing but its text tells a bad query from a store that timed out, and a malformed one gets a 400.
		return nil, got.fail(metric.ErrUnavailable, "failed", string(reply.Errors))
	case found == nil || len(found.Values) != len(found.Series):
		return nil, got.foreign()
	}
	width := spacing(found.Times, span.Window)
	var all []metric.Series
	for i, line := range found.Series {
		all = append(all, datadogSeries(line.Tags, found.Times, found.Values[i], d.now().Add(-datadogLag-width)))
	}
	return byWindow(all, width, span, d.now().Add(-datadogLag)), nil
}

// ask decodes an answer of 200 into reply.
func (d datadog) ask(ctx context.Context, query metric.Query, c call, reply any) (*answer, error) {
	query.URL = cmp.Or(query.URL, datadogURL)
	got, err := d.web.send(ctx, query, c)
	if err != nil {
		return nil, err
	}
	if got.status != http.StatusOK {
		var refused struct{ Errors complaints }
		_ = json.Unmarshal(got.body, &refused) // a proxy's page says nothing that we would show
		return nil, got.refusal(nil, string(refused.Errors))
	}
	if json.Unmarshal(got.body, reply) != nil {
		return nil, got.foreign()
	}
	return got, nil
}

// complaints is Datadog's "errors": a text with a 200, and otherwise a list.
type complaints string

func (c *complaints) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) == nil {
		*c = complaints(strings.Join(list, "; "))
		return nil
	}
	return json.Unmarshal(data, (*string)(c))
}

// datadogSeries leaves out the points that are null, or begin too late to be whole.
func datadogSeries(tags []string, times []int64, points []*float64, lastWhole time.Time) metric.Series {
	series := metric.Series{Labels: map[string]string{}}
	for _, tag := range tags {
		key, value, _ := strings.Cut(tag, ":")
		series.Labels[key] = value
	}
	for i := range min(len(times), len(points)) {
		if at := time.UnixMilli(times[i]).UTC(); points[i] != nil && !at.After(lastWhole) {
			series.Points = append(series.Points, metric.Point{At: at, Value: *points[i]})
		}
	}
	return series
}

// spacing is the least time between two points.
func spacing(milliseconds []int64, ifUnknown time.Duration) (least time.Duration) {
	for i := 1; i < len(milliseconds); i++ {
		gap := time.Duration(milliseconds[i]-milliseconds[i-1]) * time.Millisecond
		if gap > 0 && (least == 0 || gap < least) {
			least = gap
		}
	}
	return cmp.Or(least, ifUnknown)
}
