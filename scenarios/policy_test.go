package scenarios

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/orchestrator"
)

// Every scenario runs under the policy, which shows that it is enough. This
// shows that it has nothing more.
func TestThePolicyHasNoUnusedAction(t *testing.T) {
	t.Parallel()
	// A scenario has only commands that change things; history and status read these.
	used := map[string]bool{"dynamodb:Query": true, "dynamodb:Scan": true}
	for _, name := range scenarioNames(t) {
		maps.Copy(used, playOnce(loadOnce(t, name), answersToTry()[0]).allowed)
	}
	for _, statement := range iampolicy.For(iampolicy.Scope{Needs: orchestrator.Needs{Features: iampolicy.Features, Roles: []string{"*"}}}).Statement {
		for _, action := range statement.Action {
			prefix, isPattern := strings.CutSuffix(action, "*")
			matches := func(call string) bool { return call == action || isPattern && strings.HasPrefix(call, prefix) }
			if !slices.ContainsFunc(slices.Collect(maps.Keys(used)), matches) {
				t.Errorf("no scenario needs %s", action)
			}
		}
	}
}
