package rehearsal

import (
	"strings"
	"testing"
)

func TestTheCopyHasEachTargetGroupsPartner(t *testing.T) {
	const flags = "--force --boot 8s --bake 0s --settle 2s --shift 50"
	world := account(t, "target-group web\ntarget-group admin\n"+
		"group web-old --template web:1 --capacity 1:1:2 --target-groups web,admin\n"+
		"cutover deploy web --from web-old --ami ami-good --bake 0s --settle 2s --shift 100\nwait 1m")
	r := copyOf(t, world, flags)
	run := must(r.setup.play(t.Context(), asPlanned))
	pairs := strings.Join(r.setup.pairs(), ",")
	if !strings.Contains(pairs, "web-cutover,web") || !strings.Contains(pairs, "admin-cutover,admin") ||
		run.Ending() != "live" || run.RequestsLost > 0 || !run.Release.Plan.SeveralPairs {
		t.Errorf("with the pairs %s, got %v", pairs, run.Cells())
	}
}
