package cutover_test

import (
	"context"
	"errors"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cutovertest"
	"github.com/cutover/cutover/orchestrator"
)

// The question comes between a command's first read and its write.
func TestAReleaseThatBeginsDuringTheQuestionIsLeftAlone(t *testing.T) {
	for name, command := range map[string]func(*cutover.Client, context.Context, string, int) (*cutover.Release, error){
		"promote":  (*cutover.Client).PromoteRelease,
		"abort":    (*cutover.Client).AbortRelease,
		"rollback": (*cutover.Client).RollbackRelease,
	} {
		t.Run(name, func(t *testing.T) {
			account, err := cutovertest.NewAccount(`
				image ami-old
				image ami-1
				image ami-2
				template web ami-old
				target-group web
				group web-asg --template web:1 --target-groups web --capacity 1:1:2`)
			if err != nil {
				t.Fatal(err)
			}
			account.Run(func(config aws.Config, clock orchestrator.Clock) {
				pipeline := cutover.New(config, cutover.Options{Clock: clock, ReturnAtPause: true})
				leavePaused := func(ami string) *cutover.Release {
					spec := cutover.NewSpec("web")
					spec.From, spec.AMI, spec.PauseAt = "web-asg", ami, []int{100}
					release, err := pipeline.Deploy(t.Context(), spec)
					if err != nil || release.Pause == nil {
						t.Fatalf("the release of %s was not left paused: %v", ami, err)
					}
					return release
				}
				first := leavePaused("ami-1")
				late := cutover.New(config, cutover.Options{Clock: clock, Confirm: func(context.Context, string) error {
					leavePaused("ami-2")
					return nil
				}})
				if _, err := command(late, t.Context(), "web", first.Number); !errors.Is(err, cutover.ErrBusy) {
					t.Errorf("got %v", err)
				}
				if second, err := pipeline.Resume(t.Context(), "web"); err != nil || second.Pause == nil {
					t.Errorf("the second release is no longer paused: %v", err)
				}
			})
		})
	}
}
