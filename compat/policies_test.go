package compat

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
)

// Each of a release's scenarios is played under the policy that the release printed for it. Today's build may make
// calls that the policy denies, but each command must end as it did, and every promise must hold.
func TestARoleWithAnEarlierPolicyRunsWhatItRan(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release string) {
		for _, file := range txtar.Parse(read(filepath.Join(release, "policies.txtar.gz"))).Files {
			t.Run(strings.TrimSuffix(file.Name, ".txt"), func(t *testing.T) {
				t.Parallel()
				script := strings.Split(strings.TrimSpace(string(file.Data)), "\n")
				script, policy := script[:len(script)-1], script[len(script)-1]
				script = withoutLiftedRefusal(t, file.Name, script)
				played := must(scenario.Read(file.Name, strings.NewReader(withOnlyExitCodes(script))))
				options := scenario.Options{
					Policy: []byte(policy), MayDeny: true, Unverified: sim.Unverified{ListedWhileDetaching: true},
				}
				for _, problem := range played.Play(t.Context(), options).Problems {
					t.Error(problem)
				}
			})
		}
	})
}

// withOnlyExitCodes drops the expectations of wording, times and counts of calls, which are not promised.
func withOnlyExitCodes(script []string) string {
	return strings.Join(slices.DeleteFunc(script, func(line string) bool {
		return strings.HasPrefix(line, "expect ") && !strings.HasPrefix(line, "expect exit ")
	}), "\n")
}

// liftedRefusals are commands that a release refused for want of a feature, which cutover now has.
var liftedRefusals = map[string]string{
	"weighted-refusals.txt": "cutover deploy web --from two --shift 10", // a group in two ALB target groups
}

// withoutLiftedRefusal drops such a command, since the rest of its scenario counts on an unchanged account.
func withoutLiftedRefusal(t *testing.T, name string, script []string) []string {
	command, lifted := liftedRefusals[name]
	at := slices.Index(script, command)
	if !lifted || at < 0 {
		return script
	}
	if script[at+1] != "expect exit 2" {
		t.Fatalf("%q was not refused, so it must end as it did", command)
	}
	return slices.Delete(script, at, at+2)
}
