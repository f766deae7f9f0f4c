package command

import (
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

func TestAHealthTimeoutIsWrittenAsItIsRead(t *testing.T) {
	for given, want := range map[string]string{
		"90s": "1m30s", " auto ": "auto", "auto:5m": "auto", "auto:60m": "auto:1h",
		"": "", "90": "", "Auto": "", "auto:": "", "auto:auto": "",
	} {
		var timeout HealthTimeout
		if err := timeout.UnmarshalText([]byte(given)); (err != nil) != (want == "") ||
			err == nil && timeout.String() != want {
			t.Errorf("%q: got %s and %v, want %q", given, timeout, err, want)
		}
	}
}

func TestArgumentsHaveDurationsAsPeopleTypeThem(t *testing.T) {
	spec := orchestrator.NewSpec("web")
	spec.AutoHealthTimeout, spec.Bake, spec.KeepOld, spec.Settle = true, time.Hour, 90*time.Minute, 10*time.Second
	const want = "--health-timeout auto --bake 1h --keep-old 1h30m --settle 10s"
	if got := strings.Join(Arguments(spec), " "); got != want {
		t.Error(got)
	}
}
