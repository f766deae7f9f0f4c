// Package commandtest has the Spec with which tests show that no setting is lost
// on its way. It is for tests alone, and imports only orchestrator and metric.
package commandtest

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// withoutFlag names the fields that the engine fills in, or terraform apply.
var withoutFlag = []string{"AMIChoice", "CheckIDs", "HookIDs", "GateNames", "OwnersVersion"}

var fullMetric = metric.Definition{
	Name:     "errors",
	Source:   metric.Source{Provider: metric.Prometheus, URL: "http://prometheus.test", Tenant: "shop", SigV4: true},
	Query:    `sum(rate(errors{instance_id=~"{{instances}}", code="500"}[1m]))`,
	Interval: 20 * time.Second, Max: new(0.01), Min: new(0.0), MaxRatio: new(1.5), Tolerate: 2, ReportOnly: true,
}

// FullSpec has no field at its default, and fails the test if it has.
func FullSpec(t testing.TB) orchestrator.Spec {
	t.Helper()
	spec := orchestrator.Spec{
		Service:           "web",
		From:              "web-old",
		LaunchTemplate:    "web:7",
		AMI:               "ami-0123",
		AMIOwners:         []string{"self", "444455556666"},
		InstanceType:      "m7i.xlarge",
		Tags:              []string{"Team=shop, checkout", "Build=7"},
		Capacity:          &orchestrator.Capacity{Min: 1, Desired: 2, Max: 6},
		Subnets:           []string{"subnet-a", "subnet-b"},
		CopyTemplate:      true,
		TargetGroups:      []string{"web", "admin"},
		FallbackSubnets:   []string{"subnet-c"},
		FallbackTypes:     []string{"m7i.large"},
		InPlace:           new(true),
		Surge:             &orchestrator.Amount{N: 25, Percent: true},
		Canary:            &orchestrator.Amount{N: 1},
		HealthTimeout:     7 * time.Minute,
		AutoHealthTimeout: true,
		Bake:              6 * time.Minute,
		Shift:             []int{10, 100},
		TargetGroupPair:   []string{"one", "other"},
		TestHeader:        "X-Canary=yes",
		Hooks:             []string{"before=./migrate.sh a,b=c", "live=./announce.sh"},
		HookTimeout:       new(20 * time.Minute),
		KeepOld:           time.Hour,
		KeepFailed:        2 * time.Hour,
		Topics:            []string{"releases"},
		Settle:            90 * time.Second,
		Lease:             10 * time.Second,
		Force:             true,
		Gates: orchestrator.Gates{
			Alarms:          []string{"errors, 5xx", "latency"},
			Checks:          []string{"./smoke-test.sh a,b"},
			CheckTimeout:    1500 * time.Millisecond,
			CheckNoEvidence: 75,
			Metrics:         []metric.Definition{fullMetric},
			Compare:         true,
			PassEarly:       true,
			NoEvidence:      orchestrator.NoEvidenceWaits,
			PauseAt:         []int{0, 10},
			PauseTimeout:    2 * time.Hour,
		},
	}
	differing := Differences(spec, orchestrator.NewSpec(""))
	for _, field := range fields() {
		if !slices.Contains(differing, field) && !slices.Contains(withoutFlag, field) {
			t.Fatalf("Spec.%s is new: give it a value in commandtest.FullSpec, and a flag in command.Settings", field)
		}
	}
	return spec
}

// Differences names the fields in which two Specs differ.
func Differences(a, b orchestrator.Spec) []string {
	return slices.DeleteFunc(fields(), func(name string) bool {
		if name == "Metrics" {
			return slices.EqualFunc(a.Metrics, b.Metrics, metric.Definition.Equal)
		}
		return reflect.DeepEqual(
			reflect.ValueOf(a).FieldByName(name).Interface(),
			reflect.ValueOf(b).FieldByName(name).Interface(),
		)
	})
}

func fields() (names []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[orchestrator.Spec]()) {
		if !field.Anonymous && field.IsExported() {
			names = append(names, field.Name)
		}
	}
	return names
}
