package planfile

import (
	"errors"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

func sample(t *testing.T) string {
	data, err := os.ReadFile("../../../testdata/format-1/plan.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestFormat1OpensWholeHoweverItWasSaved(t *testing.T) {
	text := sample(t)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), "\n " + text + "\n", wide} {
		if proposal, err := Read("plan", strings.NewReader(saved)); err != nil || string(Encode(proposal)) != text {
			t.Errorf("%.20q: %v", saved, err)
		}
	}
}

func TestAnythingElseIsRefused(t *testing.T) {
	text := sample(t)
	for saved, want := range map[string]string{
		text[:len(text)/2]: "not JSON",
		`{"type": "plan"}`: "not a saved plan",
		strings.Replace(text, `"cutover_plan": 1`, `"cutover_plan": 3`, 1): "use a newer cutover",
		strings.Replace(text, `"shift"`, `"shfit"`, 1):                     "shfit",
		text + strings.Repeat(" ", Largest):                                "larger than",
		strings.Repeat("[", 20000):                                         "max depth",
	} {
		if _, err := Read("plan", strings.NewReader(saved)); !errors.Is(err, orchestrator.ErrRefused) ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func runSample(t *testing.T) string {
	data, err := os.ReadFile("testdata/run.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The sample is for one service in two regions, with a hook and a pause between them. Never edit it.
func TestThePlanOfARunOpensWhole(t *testing.T) {
	text := runSample(t)
	fromWindows, large := "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), text+strings.Repeat(" ", Largest)
	for _, saved := range []string{text, fromWindows, large} {
		_, run, err := Open("plan", strings.NewReader(saved))
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := EncodeRun(run); string(again) != text {
			t.Errorf("it was read as %s", again)
		}
		request, err := run.Request(func(*fleet.Service) error { return nil })
		if err != nil || len(request.Services) != 2 || !request.Crosses(request.Policy.PauseBetween) {
			t.Errorf("got %+v, %v", request, err)
		}
	}
}

func TestADamagedPlanOfARunIsRefused(t *testing.T) {
	text := runSample(t)
	change := func(old, replacement string) string { return strings.Replace(text, old, replacement, 1) }
	for saved, want := range map[string]string{
		text[:len(text)/2]:                                      "not JSON",
		`{"cutover_plan": 2, "run": null}`:                      "not a saved plan",
		`{"cutover_plan": 2, "run": {}}`:                        "this has 0",
		change(`"cutover_plan": 2`, `"cutover_plan": 3`):        "use a newer cutover",
		change(`"spread"`, `"role": "admin", "spread"`):         `"role"`,
		change(`"hook_ids"`, `"hooks": ["live=x"], "hook_ids"`): `"hooks"`,
		change(`_between": "regions"`, `_between": "zones"`):    "zones",
		change(`"account": "111122223333"`, `"account": ""`):    "damaged",
		text + strings.Repeat(" ", LargestRun):                  "larger than the 64 MiB",
	} {
		_, run, err := Open("plan", strings.NewReader(saved))
		if err == nil {
			_, err = run.Request(func(*fleet.Service) error { return nil })
		}
		if !errors.Is(err, orchestrator.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
