package orchestrator

import (
	"testing"

	"github.com/cutover/cutover/metric"
)

func TestWhichMetricsTheLambdaCanRead(t *testing.T) {
	at := func(url string) metric.Source { return metric.Source{Provider: metric.Prometheus, URL: url} }
	for source, readable := range map[metric.Source]bool{
		at("https://prometheus.example.com"):                            true,
		at("http://10.0.0.5:9090"):                                      true,
		at("http://LocalHost.:9090"):                                    false,
		at("http://127.1.0.1"):                                          false,
		at("http://[::1]:9090"):                                         false,
		{URL: "https://proxy.example.com/workspaces/ws-1", SigV4: true}: false,
		{URL: "https://aps-workspaces.eu-west-1.amazonaws.com/workspaces/ws-1/", SigV4: true}: true,
		{Provider: metric.CloudWatch}:                           true,
		{Provider: metric.Datadog}:                              false,
		{Provider: metric.Datadog, Secret: "ssm:/datadog/keys"}: true,
	} {
		for _, reportOnly := range []bool{false, true} {
			spec := Spec{Gates: Gates{Metrics: []metric.Definition{{Source: source, ReportOnly: reportOnly}}}}
			if err := spec.CheckMetricsForLambda(); (err == nil) != (readable || reportOnly) {
				t.Errorf("%+v, report_only %t: %v", source, reportOnly, err)
			}
		}
	}
}
