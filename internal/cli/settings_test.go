package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/command/commandtest"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// These tests fail when a field of Spec is lost on one of the ways by which it can be given.

// requested parses a deploy as Main does, and returns the first service of the fleet that it asks for.
func requested(t *testing.T, file string, args ...string) fleet.Service {
	t.Helper()
	var parsed grammar
	var variables environment
	parser := newParser(&parsed, kong.Resolvers(kong.ResolverFunc(variables.resolve)))
	line, err := parser.Parse(append([]string{"deploy", "web", "--region", "us-east-1", "-f", file}, args...))
	if err != nil {
		t.Fatal(err)
	}
	if err := parsed.readFile(line); err != nil {
		t.Fatal(err)
	}
	parsed.blanks.warnings = map[string][]string{}
	deploy := &parsed.Deploy
	request, err := deploy.request(t.Context(), &parsed.session, &deploy.Settings, &deploy.Pacing)
	if err != nil {
		t.Fatal(err)
	}
	return request.Services[0]
}

func expectSpec(t *testing.T, got, want orchestrator.Spec) {
	t.Helper()
	if lost := commandtest.Differences(got, want); len(lost) > 0 {
		t.Errorf("these fields of Spec did not arrive: %v", lost)
	}
}

// valuesOf maps each flag that asks for spec to its values.
func valuesOf(spec orchestrator.Spec) map[string][]string {
	values, flag := map[string][]string{}, ""
	for _, word := range command.Arguments(spec) {
		if name, isFlag := strings.CutPrefix(word, "--"); isFlag {
			flag, values[name] = name, slices.Clip(values[name]) // a switch has no value, and is listed too
		} else {
			values[flag] = append(values[flag], word)
		}
	}
	return values
}

func deployFlags() []*kong.Flag {
	return kong.Must(&command.Settings{}, kong.NoDefaultHelp()).Model.Flags
}

// asText is a flag's value in a form that both a variable and YAML take.
func asText(flag *kong.Flag, values []string) string {
	switch {
	case flag.IsBool():
		return "true"
	case flag.Tag.Sep == -1 && flag.IsSlice():
		list, _ := json.Marshal(values)
		return string(list)
	}
	return strings.Join(values, ",")
}

func TestTheFlagsDefaultToNewSpec(t *testing.T) {
	expectSpec(t, requested(t, noFile).Spec, orchestrator.NewSpec("web"))
}

func TestEverySettingHasAFlag(t *testing.T) {
	spec := commandtest.FullSpec(t)
	expectSpec(t, requested(t, noFile, command.Arguments(spec)...).Spec, spec)
}

func TestEverySettingHasAVariable(t *testing.T) {
	spec := commandtest.FullSpec(t)
	values := valuesOf(spec)
	for _, flag := range deployFlags() {
		t.Setenv(variableOf(flag.Name), asText(flag, values[flag.Name]))
	}
	expectSpec(t, requested(t, noFile).Spec, spec)
}

func TestEverySettingHasAKeyInTheFile(t *testing.T) {
	spec := commandtest.FullSpec(t)
	values, text := valuesOf(spec), "services:\n  web:\n"
	for _, flag := range deployFlags() {
		text += "    " + strings.ReplaceAll(flag.Name, "-", "_") + ": " + asText(flag, values[flag.Name]) + "\n"
	}
	file := filepath.Join(t.TempDir(), usualFile)
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	expectSpec(t, requested(t, file).Spec, spec)
}

func TestAStoredFleetKeepsEverySettingButTheCommands(t *testing.T) {
	spec := commandtest.FullSpec(t)
	stored, _ := json.Marshal(fleet.Member{Service: fleet.Service{Spec: spec}})
	var member fleet.Member
	if err := json.Unmarshal(stored, &member); err != nil {
		t.Fatal(err)
	}
	if lost := commandtest.Differences(member.Spec, spec); !reflect.DeepEqual(lost, []string{"Checks", "Hooks"}) {
		t.Errorf("it lost %v", lost)
	}
}

// A variable that the module does not set would be taken from the shell that runs Terraform.
func TestTheTerraformModuleSetsEverySetting(t *testing.T) {
	module, err := os.ReadFile("../../terraform/main.tf")
	if err != nil {
		t.Fatal(err)
	}
	set := regexp.MustCompile(`CUTOVER_[A-Z_]+`).FindAllString(string(module), -1)
	for _, flag := range deployFlags() {
		if !slices.Contains(set, variableOf(flag.Name)) {
			t.Errorf("terraform/main.tf does not set %s", variableOf(flag.Name))
		}
	}
}

func TestInPlaceCanBeTurnedOffWhereverItWasTurnedOn(t *testing.T) {
	file := filepath.Join(t.TempDir(), usualFile)
	if err := os.WriteFile(file, []byte("defaults: {in_place: true, surge: 2}"), 0o600); err != nil {
		t.Fatal(err)
	}
	expect := func(how string, spec orchestrator.Spec, want bool) {
		t.Helper()
		if spec.InPlace == nil || *spec.InPlace != want || *spec.Surge != (orchestrator.Amount{N: 2}) {
			t.Errorf("%s: got %v", how, command.Arguments(spec))
		}
	}
	expect("by the file", requested(t, file).Spec, true)
	expect("by the flag", requested(t, file, "--in-place=false").Spec, false)
	t.Setenv("CUTOVER_IN_PLACE", "false")
	expect("by the variable", requested(t, file).Spec, false)
	expect("by the flag again", requested(t, file, "--in-place").Spec, true)
}
