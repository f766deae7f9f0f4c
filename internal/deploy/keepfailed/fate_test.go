package keepfailed

import (
	"testing"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/orchestrator"
)

func TestOnlyATaggedInstanceInNoGroupIsOursToEnd(t *testing.T) {
	type found = cloud.FoundInstance
	ours, anothers := map[string]string{tags.Failed: "web"}, map[string]string{tags.Failed: "api"}
	for name, test := range map[string]struct {
		found        *found
		fresh, stale orchestrator.Fate
	}{
		"kept":       {&found{Tags: ours}, orchestrator.FateKept, orchestrator.FateKept},
		"terminated": {nil, orchestrator.FateGone, orchestrator.FateUnsure},
		"untagged":   {&found{}, orchestrator.FateUntagged, orchestrator.FateUnsure},
		"another's":  {&found{Tags: anothers}, orchestrator.FateUntagged, orchestrator.FateUnsure},
		"attached": {
			&found{Tags: ours, Group: "web", Lifecycle: cloud.InService},
			orchestrator.FateInGroup, orchestrator.FateUnsure,
		},
		"draining": {
			&found{Tags: ours, Group: "web", Lifecycle: cloud.DetachingInstance},
			orchestrator.FateUnsure, orchestrator.FateUnsure,
		},
	} {
		fresh, stale := judge(test.found, "web", false), judge(test.found, "web", true)
		if fresh != test.fresh || stale != test.stale {
			t.Errorf("%s: got %d, and %d from a stale read; want %d and %d", name, fresh, stale, test.fresh, test.stale)
		}
	}
}
