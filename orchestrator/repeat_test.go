package orchestrator

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestHowADeployRelatesToAnUnfinishedRelease(t *testing.T) {
	type edit = func(*Spec)
	nothing := func(*Spec) {}
	bake := func(d time.Duration) edit { return func(s *Spec) { s.Bake = d } }
	alarms := func(names ...string) edit { return func(s *Spec) { s.Alarms = names } }
	shift := func(weights ...int) edit { return func(s *Spec) { s.Shift = weights } }
	compare := func(answer NoEvidence) edit { return func(s *Spec) { s.Compare, s.NoEvidence = true, answer } }
	for _, test := range []struct {
		name              string
		earlier, asked    edit
		beyond, overruled string
	}{
		{"the same", alarms("a"), alarms("a"), "", ""},
		{"fewer gates", alarms("a", "b"), alarms("b"), "", ""},
		{"another gate", alarms("a"), alarms("a", "b"), "--alarm", ""},
		{"a longer bake", nothing, bake(time.Minute), "--bake", "--bake"},
		{"a shorter bake", bake(time.Hour), bake(time.Minute), "", "--bake"},
		{"the default bake asks for nothing", bake(time.Second), nothing, "", ""},
		{"no weights ask for nothing", shift(10, 100), nothing, "", ""},
		{"other weights", shift(10, 100), shift(50, 100), "--shift", ""},
		{"another answer to too little data", compare(NoEvidenceProceeds), compare(NoEvidenceWaits), "--no-evidence", ""},
		{"an answer with no comparison", nothing, func(s *Spec) { s.NoEvidence = NoEvidenceWaits }, "", ""},
		{"another lease", nothing, func(s *Spec) { s.Lease = time.Minute }, "", "--lease"},
	} {
		earlier, asked := NewSpec("web"), NewSpec("web")
		test.earlier(&earlier)
		test.asked(&asked)
		beyond, overruled := strings.Join(asked.beyond(earlier), " "), strings.Join(asked.overruledBy(earlier), " ")
		if beyond != test.beyond || overruled != test.overruled {
			t.Errorf("%s: beyond %q and overruled %q, want %q and %q",
				test.name, beyond, overruled, test.beyond, test.overruled)
		}
	}
}

// A setting that neither function knew would be dropped in silence when a deploy is repeated.
func TestARepeatedDeployAccountsForEverySetting(t *testing.T) {
	elsewhere := []string{
		"LaunchTemplate", "AMI", "Capacity", "Subnets", "TargetGroups", // Playbook.Same
		"AMIOwners", "AMIChoice", // Playbook.Same, which compares the AMI that they lead to
		"Service", "From", "Force", // they choose the release, and are no part of its course
		"Checks",  // as CheckIDs
		"Hooks",   // as HookIDs
		"InPlace", // Playbook.Same, since nil means what the service remembers
	}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Spec]()) {
		if field.Anonymous || slices.Contains(elsewhere, field.Name) {
			continue
		}
		earlier := NewSpec("web")
		earlier.Compare = field.Name == "NoEvidence"
		asked := earlier
		setToOther(reflect.ValueOf(&asked).Elem().FieldByIndex(field.Index))
		if len(asked.beyond(earlier))+len(asked.overruledBy(earlier)) == 0 {
			t.Errorf("Spec.%s is in neither beyond nor overruledBy", field.Name)
		}
	}
}

func setToOther(value reflect.Value) {
	switch value.Kind() {
	case reflect.Bool:
		value.SetBool(true)
	case reflect.String:
		value.SetString("other")
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		setToOther(value.Elem())
	case reflect.Struct:
		setToOther(value.Field(0))
	default:
		value.SetInt(value.Int() + 1)
	}
}
