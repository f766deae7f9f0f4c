package rehearsal

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/command/commandtest"
)

func TestEverySettingIsPlayedOrReplacedOnPurpose(t *testing.T) {
	s := setup{spec: commandtest.FullSpec(t), unitsEach: 1}
	s.blue.Name = s.spec.From
	var played command.Deploy
	if _, err := kong.Must(&played).Parse(strings.Fields(s.deploy(s.spec.AMI).String())[2:]); err != nil {
		t.Fatal(err)
	}
	played.Metric = nil // the copy's scenario defines their stand-ins
	spec, err := played.Spec()
	replaced := []string{
		"LaunchTemplate", "AMIOwners", "InstanceType", "Tags", "TargetGroups", "TargetGroupPair", "TestHeader",
		"Alarms", "Checks", "CheckTimeout", "Metrics", "Hooks", "HookTimeout", "Topics", "Force",
	}
	if got := commandtest.Differences(spec, s.spec); err != nil || !slices.Equal(got, replaced) {
		t.Errorf("the copy differs in %v, want %v (%v)", got, replaced, err)
	}
}
