package scenarios

import (
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/store"
)

const twoTargetGroups = `image ami-old
image ami-new
image ami-bad --broken
template web ami-old
target-group alone
target-group web
target-group grpc --grpc
group web-old --template web:1 --target-groups web,grpc
group single --template web:1 --target-groups alone
`

// An older build knows one pair, and would leave the others' weights on a group that it deletes.
func TestSeveralPairsAreKeptFromOlderBuilds(t *testing.T) {
	t.Parallel()
	const (
		plain   = "cutover deploy web --ami ami-new --force --bake 0s --settle 5s --health-timeout 30s"
		shifted = plain + " --shift 50"
	)
	for name, c := range map[string]struct {
		lines           []string
		release, record int
	}{
		"one pair":           {[]string{shifted + " --from single"}, 1, 1},
		"no weights":         {[]string{plain + " --from web-old"}, 1, 1},
		"two pairs":          {[]string{shifted + " --from web-old"}, 2, 2},
		"a plain one after":  {[]string{shifted + " --from web-old", plain}, 1, 2},
		"a clean-up after":   {[]string{shifted + " --from web-old --keep-old 1s", "wait 9s", "cutover sweep"}, 1, 2},
		"a rollback":         {[]string{shifted + " --from web-old --keep-old 1h", "cutover rollback web"}, 2, 2},
		"nothing left of it": {[]string{shifted + " --from web-old --ami ami-bad", plain + " --from web-old"}, 1, 1},
	} {
		text := twoTargetGroups + strings.Join(c.lines, "\n") + "\nexpect exit 0"
		result := parse(t, name, text).PlayOnce(t.Context(), scenario.Options{})
		if len(result.Problems) > 0 {
			t.Fatal(name, account(result))
		}
		result.World.Observer = nil
		record, err := store.NewDynamoDB(sim.Config(result.World.Answer), "cutover").Load(t.Context(), "web")
		if err != nil {
			t.Fatal(name, err)
		}
		if release := record.Release.FormatNeeded(); release != c.release || record.Format != c.record {
			t.Errorf("%s: the release has format %d, and the record %d", name, release, record.Format)
		}
	}
}

func TestAPolicyForSeveralPairsServesTheLaterReleases(t *testing.T) {
	t.Parallel()
	const weights = " --bake 0s --settle 5s --shift 100 --test-header X-Try=yes --keep-old 1h"
	lines := []string{
		"cutover deploy web --from web-old --ami ami-new" + weights, "cutover deploy web --force" + weights,
		"cutover rollback web", "cutover destroy web", "",
	}
	later := parse(t, "later", twoTargetGroups+strings.Join(lines, "\nexpect exit 0\n"))
	if result := later.Play(t.Context(), scenario.Options{Policy: later.FirstPolicy()}); len(result.Problems) > 0 {
		t.Error(account(result))
	}
}
