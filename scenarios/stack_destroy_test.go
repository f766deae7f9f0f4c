package scenarios

import (
	"testing"

	"github.com/cutover/cutover/internal/scenario"
)

// The rollback of a take-over removes the tag by which the Lambda may change the group.
func TestTheLambdaFinishesTheDestroyOfAGroupThatWasHandedOver(t *testing.T) {
	t.Parallel()
	const story = `
image ami-old
image ami-bad --broken
template web ami-old
target-group web
group web-old --template web:1 --target-groups web --capacity 1:1:2
stack
wait 1m

cutover deploy web --from web-old --ami ami-bad --health-timeout 20s
expect exit 3

when detached web-old then kill
cutover destroy web
wait 4m
expect groups
`
	if result := parse(t, t.Name(), story).PlayOnce(t.Context(), scenario.Options{}); len(result.Problems) > 0 {
		t.Fatal(account(result))
	}
}
