package metrics

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch/types"
	"github.com/aws/smithy-go"

	"github.com/cutover/cutover/metric"
)

type pagedAPI struct {
	pages []cloudwatch.GetMetricDataOutput
	err   error
	asked []*cloudwatch.GetMetricDataInput
}

func (p *pagedAPI) GetMetricData(
	_ context.Context,
	in *cloudwatch.GetMetricDataInput,
	_ ...func(*cloudwatch.Options),
) (*cloudwatch.GetMetricDataOutput, error) {
	if p.asked = append(p.asked, in); p.err != nil {
		return nil, p.err
	}
	page := p.pages[len(p.asked)-1]
	if len(p.asked) < len(p.pages) {
		page.NextToken = new(fmt.Sprint(len(p.asked)))
	}
	return &page, nil
}

// page has one series, whose value is the number of its minute after noon.
func page(status types.StatusCode, message string, minutes ...int) cloudwatch.GetMetricDataOutput {
	result := types.MetricDataResult{Id: new("reading"), Label: new("i-0a Errors"), StatusCode: status}
	for _, minute := range minutes {
		result.Timestamps = append(result.Timestamps, noon.Add(time.Duration(minute)*time.Minute))
		result.Values = append(result.Values, float64(minute))
	}
	if message != "" {
		result.Messages = []types.MessageData{{Code: &message}}
	}
	return cloudwatch.GetMetricDataOutput{MetricDataResults: []types.MetricDataResult{result}}
}

func pagesOf(pages ...cloudwatch.GetMetricDataOutput) *pagedAPI { return &pagedAPI{pages: pages} }

func TestCloudWatchGivesOnlySettledMinutes(t *testing.T) {
	now := noon.Add(7*time.Minute + 30*time.Second)
	query := metric.Query{Text: `SEARCH('{Web,InstanceId} MetricName="Errors"', 'Sum', 60)`}
	reader := func() (cloudWatch, *pagedAPI) {
		api := pagesOf(page("PartialData", "", 4, 3), page("Complete", "ArithmeticError", 1, 0))
		return cloudWatch{api, func() time.Time { return now }}, api
	}
	c, api := reader()
	all, err := c.Latest(t.Context(), query, now)
	if got := shown(all, "InstanceId"); got != "i-0a 180=3" || err != nil {
		t.Errorf("latest: got %q, %v", got, err)
	}
	if in := api.asked[0]; !in.EndTime.Equal(noon.Add(4*time.Minute)) ||
		*in.MetricDataQueries[0].Expression != query.Text {
		t.Errorf("it asked up to %s for %s", in.EndTime, *in.MetricDataQueries[0].Expression)
	}
	for window, want := range map[time.Duration]string{
		time.Minute: "0=0 60=1 180=3", 2 * time.Minute: "0=1 120=3", 15 * time.Second: "45=0 105=1 225=3",
	} {
		c, _ = reader()
		all, err = c.Counts(t.Context(), query, spanOf(6*time.Minute, window))
		if got := shown(all, ""); got != want || err != nil {
			t.Errorf("by %s: got %q, %v, want %q", window, got, err, want)
		}
	}
}

func TestCloudWatchErrorsAreClassed(t *testing.T) {
	cutShort := page("Complete", "", 0)
	cutShort.Messages = []types.MessageData{{Code: new("MaxMetricsExceeded")}}
	failing := func(code string) *pagedAPI { return &pagedAPI{err: &smithy.GenericAPIError{Code: code}} }
	for _, c := range []struct {
		api  *pagedAPI
		kind error
		want string
	}{
		{pagesOf(cutShort), metric.ErrUnavailable, "MaxMetricsExceeded"},
		{pagesOf(page("PartialData", "", 0)), metric.ErrUnavailable, "PartialData"},
		{pagesOf(page("InternalError", "")), metric.ErrUnavailable, "InternalError"},
		{pagesOf(page("Complete", "MaxQueryResultsExceeded", 0)), metric.ErrUnavailable, "MaxQueryResultsExceeded"},
		{pagesOf(page("Forbidden", "")), metric.ErrDenied, "may not read"},
		{pagesOf(make([]cloudwatch.GetMetricDataOutput, 9)...), metric.ErrUnavailable, "over 5 pages"},
		{failing("Throttling"), metric.ErrUnavailable, "Throttling"},
		{failing("AccessDenied"), metric.ErrDenied, "AccessDenied"},
		{failing("ValidationError"), metric.ErrMalformed, "ValidationError"},
	} {
		_, err := cloudWatch{api: c.api}.Latest(t.Context(), metric.Query{Text: "x"}, noon.Add(time.Hour))
		wantError(t, err, c.kind, c.want)
	}
}
