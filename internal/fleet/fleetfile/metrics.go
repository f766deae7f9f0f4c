package fleetfile

import (
	"cmp"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/cutover/cutover/internal/cli/command"
)

// MostMetrics is how many a file may define.
const MostMetrics = 1000

func (r *reader) metrics(n *yaml.Node) {
	for name, value := range r.entries(n, "metrics") {
		if len(r.file.Metrics) == MostMetrics {
			r.fault(name, "this is one more than the %d metrics that a file may have: split it", MostMetrics)
			return
		}
		r.metric(name, value)
	}
}

func (r *reader) metric(name, n *yaml.Node) {
	what, earlierFaults := "the metric "+quoted(name.Value), len(r.faults)
	values, places := Values{}, map[string]*yaml.Node{}
	for key, value := range r.entries(n, what) {
		if flag := ofMetrics()[key.Value]; flag != nil {
			r.set(values, key, value, flag)
			places[key.Value] = key
		} else {
			r.unknown(key, ofMetrics().names(), " `cutover init --schema` lists the keys.")
		}
	}
	definition := metricKeys(values).Definition(name.Value)
	r.file.Metrics = append(r.file.Metrics, definition)
	if len(r.faults) > earlierFaults {
		return // what a misread key leaves out is no fault of its own
	}
	for _, fault := range definition.Faults() {
		r.fault(cmp.Or(places[fault.Key], name), "%s %s", what, fault.Problem)
	}
}

// metricKeys puts each value into the field that its flag was made from.
func metricKeys(values Values) (keys command.MetricKeys) {
	fields := reflect.ValueOf(&keys).Elem()
	for name, value := range values {
		letters := strings.ReplaceAll(name, "-", "")
		fields.FieldByNameFunc(func(field string) bool { return strings.EqualFold(field, letters) }).Set(value)
	}
	return keys
}

// checkMetricNames comes last, since the definitions may stand below the services.
func (r *reader) checkMetricNames() {
	for _, list := range r.metricLists {
		if _, err := command.ResolveMetrics(list.names, r.file.Metrics); err != nil {
			r.fault(list.at, "metric %s", err)
		}
	}
}

// metricList is the value of a service's metric key.
type metricList struct {
	at    *yaml.Node
	names []string
}
