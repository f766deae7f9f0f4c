package metrics

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/metric"
)

// prometheus speaks the HTTP API that Mimir, Thanos and Amazon's workspaces have too.
type prometheus struct{ web *web }

type prometheusReply struct {
	Status, ErrorType, Error string
	Warnings                 []string
	Data                     struct {
		ResultType string
		Result     json.RawMessage
	}
}

func (p prometheus) Latest(ctx context.Context, query metric.Query, now time.Time) ([]metric.Series, error) {
	all, _, err := p.instant(ctx, query, now)
	return newest(all), err
}

// instant evaluates the query at one time. Only a range of samples has the times of its scrapes.
func (p prometheus) instant(
	ctx context.Context,
	query metric.Query,
	at time.Time,
) (all []metric.Series, isRange bool, err error) {
	form := url.Values{"query": {query.Text}, "time": {strconv.FormatFloat(float64(at.UnixMilli())/1000, 'f', -1, 64)}}
	const asForm = "application/x-www-form-urlencoded"
	got, err := p.web.send(ctx, query, call{http.MethodPost, "/api/v1/query", asForm, []byte(form.Encode())})
	if err != nil {
		return nil, false, err
	}
	var reply prometheusReply
	understood := json.Unmarshal(got.body, &reply) == nil
	switch partial := slices.IndexFunc(reply.Warnings, meansPartial); {
	case got.status != http.StatusOK:
		return nil, false, got.refusal(prometheusKinds[reply.ErrorType], reply.Error)
	case understood && reply.Status == "error":
		return nil, false, got.fail(
			cmp.Or(prometheusKinds[reply.ErrorType], metric.ErrUnavailable),
			"failed",
			reply.Error,
		)
	case !understood || reply.Status != "success":
		return nil, false, got.foreign()
	case partial >= 0:
		return nil, false, got.fail(metric.ErrUnavailable, "gave only a part of the answer", reply.Warnings[partial])
	case reply.Data.ResultType == "string":
		return nil, false, malformed("the query gives a string: write one that gives a number")
	}
	if all, err = reply.series(); err != nil {
		return nil, false, got.foreign()
	}
	return all, reply.Data.ResultType == "matrix", nil
}

// prometheusKinds goes by errorType. A query that fails in execution may work on other data.
var prometheusKinds = map[string]error{"bad_data": metric.ErrMalformed, "execution": metric.ErrUnavailable}

// meansPartial tells a store that did not answer from PromQL's remarks on a query. Only the text does.
func meansPartial(warning string) bool { return !strings.HasPrefix(warning, "PromQL ") }

func (r prometheusReply) series() (all []metric.Series, err error) {
	var results []struct {
		Metric map[string]string
		Value  *sample
		Values []sample
	}
	switch r.Data.ResultType {
	case "scalar":
		var only sample
		err = json.Unmarshal(r.Data.Result, &only)
		return []metric.Series{{Points: []metric.Point{metric.Point(only)}}}, err
	case "vector", "matrix":
		err = json.Unmarshal(r.Data.Result, &results)
	default:
		err = errors.New("unknown type of result")
	}
	for _, result := range results {
		series := metric.Series{Labels: result.Metric}
		if result.Value != nil {
			result.Values = []sample{*result.Value}
		}
		for _, s := range result.Values {
			series.Points = append(series.Points, metric.Point(s))
		}
		all = append(all, series)
	}
	return all, err
}

// sample is written as [seconds, "value"].
type sample metric.Point

func (s *sample) UnmarshalJSON(data []byte) error {
	var seconds float64
	var value string
	if err := json.Unmarshal(data, &[2]any{&seconds, &value}); err != nil {
		return err
	}
	number, err := strconv.ParseFloat(value, 64)
	s.At, s.Value = time.UnixMilli(int64(math.Round(seconds*1000))).UTC(), number
	return err
}
