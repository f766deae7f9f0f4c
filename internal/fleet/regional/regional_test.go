package regional_test

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/fleet/regional"
	"github.com/cutover/cutover/orchestrator"
)

// after returns the regions a, b and c after these releases, oldest first. Each is a region's letter,
// alone for a good deploy, or with ! (rolled back), ? (paused), < (a rollback), 1 (a rollback to release 1),
// x (destroy) or . (a clean-up).
func after(releases string) []regional.Region {
	regions := []regional.Region{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	for i, word := range strings.Fields(releases) {
		region := &regions[word[0]-'a']
		r := &orchestrator.Release{Number: 1, State: orchestrator.StateSucceeded, Started: time.Unix(int64(i), 0)}
		if r.Plan.Kind = orchestrator.KindDeploy; len(region.Releases) > 0 {
			r.Number = region.Releases[0].Number + 1
		}
		switch word[1:] {
		case "!":
			r.State = orchestrator.StateRolledBack
		case "?":
			r.State, r.Pause = orchestrator.StateRunning, &orchestrator.Pause{}
		case "<":
			r.Plan.Kind = orchestrator.KindRollback
		case "1":
			r.Plan.Kind, r.Plan.BackTo = orchestrator.KindRollback, 1
		case "x":
			r.Plan.Kind = orchestrator.KindDestroy
		case ".":
			r.Plan.Kind, r.Number = orchestrator.KindRetire, r.Number-1
		}
		region.Releases = slices.Insert(region.Releases, 0, r)
	}
	return regions
}

func names(left regional.Left) string { return strings.Join(slices.Sorted(maps.Keys(left)), "") }

func TestARollbackTakesBackOnlyTheLatestDeploy(t *testing.T) {
	for name, c := range map[string]struct{ releases, spared string }{
		"it went everywhere":             {"a b c  a b c", ""},
		"it failed in the first":         {"a b c  a!", "abc"},
		"it failed in the second":        {"a b c  a b!", "bc"},
		"the first of all failed":        {"a b!", "bc"},
		"it is paused in the second":     {"a b c  a b?", "c"},
		"it stopped between regions":     {"a b c  a", "bc"},
		"a second attempt finished it":   {"a b c  a b!  b c", ""},
		"a second attempt failed too":    {"a b c  a b!  b!", "bc"},
		"the first alone had a fix":      {"a b c  a b c  a", "bc"},
		"the last alone had a fix":       {"a b c  a b c  c", "ab"},
		"a fix of the last failed":       {"a b c  a b c  c!", "abc"},
		"a rollback was cut short":       {"a b c  a b c  c<", ""},
		"a rollback is repeated":         {"a b c  a b!  a<", "bc"},
		"a clean-up came later":          {"a b c  a  c.", "bc"},
		"one region has been destroyed":  {"a b c  a b c  bx", "b"},
		"the first has never had one":    {"b c", "a"},
		"none has ever had one, so asks": {"", ""},
	} {
		if got := regional.SparedByRollback(after(c.releases)); names(got) != c.spared {
			t.Errorf("%s: spared %v, want %q", name, got, c.spared)
		}
	}
}

func TestANumberMustMeanOneRelease(t *testing.T) {
	const refused = "refused"
	for name, c := range map[string]struct {
		releases string
		n        int
		// release is the regions that --release leaves, and to what --to does.
		release, to string
	}{
		"level":                        {"a b c  a b c", 2, "", ""},
		"level, and an earlier number": {"a b c  a b c", 1, "", ""},
		"level, and the next number":   {"a b c", 2, "", ""},
		"midway":                       {"a b c  a?", 2, "bc", refused},
		"further on":                   {"a b c  a b?", 2, "c", refused},
		"the first of all":             {"a?", 1, "bc", refused},
		"none in the later ones":       {"a a?", 2, "bc", refused},
		"a late approval":              {"a b c  a?", 1, refused, refused},
		"rolled back where it was":     {"a b c  a b! a<", 2, "c", refused},
		"after a failure":              {"a b c  a!  a?", 3, refused, refused},
		"the number of one behind":     {"a b c  a!  a b?", 2, refused, refused},
		"a later region is ahead":      {"a b c  b?", 2, refused, refused},
		"level by chance":              {"a b c  a  a b c  b c", 2, refused, refused},
		"--to was cut short":           {"a b c  a b c  c1", 1, refused, ""},
		"--to took two tries in one":   {"a b c  a b c  c1 b1 a1  b1", 1, refused, ""},
		"--to another was cut short":   {"a b c  a b c  a b c  c1", 2, refused, refused},
		"--to after numbers differed":  {"a b c  a b c  a  c1", 1, refused, refused},
		"a clean-up has no number":     {"a b c a.", 1, "", ""},
	} {
		outcome := func(left regional.Left, err error) string {
			if errors.Is(err, orchestrator.ErrRefused) {
				return refused
			}
			return names(left)
		}
		if got := outcome(regional.Unreached("web", after(c.releases), c.n)); got != c.release {
			t.Errorf("%s: --release %d gives %q, want %q", name, c.n, got, c.release)
		}
		if got := outcome(nil, regional.CheckWayBack("web", after(c.releases), c.n)); got != c.to {
			t.Errorf("%s: --to %d gives %q, want %q", name, c.n, got, c.to)
		}
	}
}

func TestTheRefusalShowsEachNumber(t *testing.T) {
	err := regional.CheckWayBack("web", after("a b a"), 1)
	if want := "a is at release 2, b is at release 1, c has had none"; !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestACommandOnAnUnfinishedReleaseFindsIt(t *testing.T) {
	for releases, want := range map[string]string{"a b? c": "ac", "a? b c?": "b", "a b c a b!": "ac", "": "bc"} {
		if got := regional.WithoutPause(after(releases)); names(got) != want {
			t.Errorf("after %q it leaves %v, want %q", releases, got, want)
		}
	}
}
