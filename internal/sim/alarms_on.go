package sim

import (
	"fmt"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"
)

// WatchTargetGroups puts the alarm on the 5xx answers of target groups: with metric math, if there are several.
func (a *Alarm) WatchTargetGroups(targetGroups []*TargetGroup) {
	var queries cbor.List
	for i, tg := range targetGroups {
		balancer, id, _ := strings.Cut(tg.resourceLabel(), "/targetgroup/")
		dimensions := append(dimension("LoadBalancer", balancer), dimension("TargetGroup", "targetgroup/"+id)...)
		metric := cbor.Map{
			"Namespace":  cbor.String("AWS/ApplicationELB"),
			"MetricName": cbor.String("HTTPCode_Target_5XX_Count"),
			"Dimensions": dimensions,
		}
		queries = append(queries, cbor.Map{
			"Id":         cbor.String(fmt.Sprint("m", i)),
			"MetricStat": cbor.Map{"Metric": metric, "Period": cbor.Uint(60), "Stat": cbor.String("Sum")},
		})
		a.fields = metric
	}
	if len(queries) > 1 {
		sum := cbor.Map{"Id": cbor.String("sum"), "Expression": cbor.String("SUM(METRICS())")}
		a.fields = cbor.Map{"Metrics": append(queries, sum)}
	}
	a.fields["AlarmName"] = cbor.String(a.Name)
}

// Combine makes it a composite alarm over others. Its state is still the one that it is given.
func (a *Alarm) Combine(names []string) {
	a.Composite = true
	a.fields["AlarmRule"] = cbor.String(`ALARM("` + strings.Join(names, `") OR ALARM("`) + `")`)
}
