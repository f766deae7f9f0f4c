package command

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// This file turns Settings into a Spec, and a Spec back into flags.

// binding ties a flag to its field in Settings and its field in Spec.
type binding struct {
	flag, setting, spec string
	// repeated is set for a list whose items may hold commas and spaces.
	repeated bool
}

var bindings = sync.OnceValue(func() (all []binding) {
	var settings Settings
	flags := kong.Must(&settings, kong.NoDefaultHelp()).Model.Flags
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Settings]()) {
		if field.Anonymous || !field.IsExported() {
			continue
		}
		address := reflect.ValueOf(&settings).Elem().FieldByIndex(field.Index).Addr()
		flag := flags[slices.IndexFunc(flags, func(f *kong.Flag) bool { return f.Target.Addr().Equal(address) })]
		all = append(all, binding{
			flag:     flag.Name,
			setting:  field.Name,
			spec:     cmp.Or(field.Tag.Get("spec"), field.Name),
			repeated: field.Tag.Get("sep") == "none",
		})
	}
	return all
})

// Spec turns the flags into a release's settings. --metric may name any of the definitions.
func (d *Deploy) Spec(defined ...metric.Definition) (orchestrator.Spec, error) {
	spec, refusal := orchestrator.Spec{Service: d.Service}, d.refusal
	settings, fields := reflect.ValueOf(d.Settings), reflect.ValueOf(&spec).Elem()
	for _, b := range bindings() {
		if err := b.assign(fields.FieldByName(b.spec), settings.FieldByName(b.setting), defined); err != nil {
			refusal = cmp.Or(refusal, orchestrator.Refuse("--%s %w", b.flag, err))
		}
	}
	spec.AutoHealthTimeout = d.HealthTimeout.Auto
	return spec, refusal
}

func (b binding) assign(field, flag reflect.Value, defined []metric.Definition) (err error) {
	if metrics, is := reflect.TypeAssert[*[]metric.Definition](field.Addr()); is {
		*metrics, err = ResolveMetrics(flag.Interface().([]string), defined)
		return err
	}
	switch given := flag.Interface().(type) {
	case string:
		return assignText(field, strings.TrimSpace(given))
	case HealthTimeout:
		flag = reflect.ValueOf(given.Limit)
	case []string:
		if !b.repeated {
			flag = reflect.ValueOf(tidy(given))
		}
	}
	field.Set(flag)
	return nil
}

// assignText parses the flags that are text on the command line and something else in a Spec.
func assignText(field reflect.Value, text string) (err error) {
	if text == "" {
		return nil
	}
	switch into := field.Addr().Interface().(type) {
	case **orchestrator.Capacity:
		*into, err = pointerTo(orchestrator.ParseCapacity(text))
	case **orchestrator.Amount:
		*into, err = pointerTo(orchestrator.ParseAmount(text))
	default:
		field.SetString(text)
	}
	return err
}

// CheckText says why a flag cannot take the text, or returns nil.
func CheckText(flag, text string) error {
	if flag == "hook" {
		return orchestrator.CheckHook(text)
	}
	for _, b := range bindings() {
		field := reflect.ValueOf(&orchestrator.Spec{}).Elem().FieldByName(b.spec)
		if b.flag == flag && field.Kind() == reflect.Pointer {
			return assignText(field, text)
		}
	}
	return nil
}

func pointerTo[T any](value T, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	return &value, nil
}

// tidy forgives "a, b," in a list.
func tidy(items []string) []string {
	var kept []string
	for _, item := range items {
		if item = strings.TrimSpace(item); item != "" {
			kept = append(kept, item)
		}
	}
	return kept
}

// Arguments returns the flags that ask for spec, word by word. It leaves out those at their default.
func Arguments(spec orchestrator.Spec) []string {
	var words []string
	defaults := orchestrator.NewSpec(spec.Service)
	for _, b := range bindings() {
		if field := b.valueIn(spec); !reflect.DeepEqual(field.Interface(), b.valueIn(defaults).Interface()) {
			words = append(words, b.words(reflect.Indirect(field))...)
		}
	}
	return words
}

func (b binding) valueIn(spec orchestrator.Spec) reflect.Value {
	if b.spec == "HealthTimeout" {
		return reflect.ValueOf(healthTimeoutOf(spec))
	}
	return reflect.ValueOf(spec).FieldByName(b.spec)
}

func (b binding) words(value reflect.Value) (words []string) {
	name := "--" + b.flag
	switch {
	case value.Kind() == reflect.Bool && value.Bool():
		return []string{name}
	case value.Kind() == reflect.Bool:
		return []string{name + "=false"}
	case value.Kind() != reflect.Slice:
		return []string{name, format(value)}
	}
	var items []string
	for _, item := range value.Seq2() {
		items = append(items, format(item))
	}
	if !b.repeated && len(items) > 0 {
		items = []string{strings.Join(items, ",")}
	}
	for _, item := range items {
		words = append(words, name, item)
	}
	return words
}

// format writes 5m rather than 5m0s.
func format(value reflect.Value) string {
	if d, isMetric := reflect.TypeAssert[metric.Definition](value); isMetric {
		return inlineText(d)
	}
	if d, isDuration := reflect.TypeAssert[time.Duration](value); isDuration {
		return describe.Duration(d)
	}
	return fmt.Sprint(value)
}
