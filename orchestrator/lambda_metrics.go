package orchestrator

import (
	"context"
	"net/netip"
	"net/url"
	"strings"

	"github.com/cutover/cutover/metric"
)

// MetricStack is a Stack that may be too old for gates on metrics. Any other is taken to have them.
type MetricStack interface {
	// ReadsMetrics returns ErrRefused if it has none.
	ReadsMetrics(ctx context.Context) error
}

// CheckMetricsForLambda refuses a metric that decides something, and that the Lambda could never read.
func (s Spec) CheckMetricsForLambda() error {
	for _, d := range s.Metrics {
		switch {
		case d.ReportOnly:
		case d.UsesEnvironment():
			return Refuse(
				"the metric %s takes its credentials from this process's environment, which the Lambda lacks: "+
					"put them in Secrets Manager or SSM and name that under secret, or do not detach before the bakes",
				d.Name,
			)
		case d.NeedsVouching():
			return Refuse(
				"the metric %s has sigv4, and the Lambda signs only for a workspace at Amazon's own host name, "+
					"which %s is not: give the workspace's own url, or do not detach before the bakes",
				d.Name,
				d.URL,
			)
		case isOnThisMachine(d.Source):
			return Refuse("the metric %s is read from %s, which is this machine and out of the Lambda's reach: "+
				"give a url that it can reach, or do not detach before the bakes", d.Name, d.URL)
		}
	}
	return nil
}

func isOnThisMachine(source metric.Source) bool {
	address, err := url.Parse(source.URL)
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

// checkStackReads holds after the last bake too, since an older Lambda cannot open the record.
func (h *holder) checkStackReads(ctx context.Context, spec Spec) error {
	if stack, mayLack := h.Stack.(MetricStack); mayLack && len(spec.Metrics) > 0 {
		return stack.ReadsMetrics(ctx)
	}
	return nil
}
