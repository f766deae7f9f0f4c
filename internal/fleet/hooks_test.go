package fleet_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// withHooks is a command that notes each hook that it runs, as "SERVICE COMMAND".
func withHooks(do command, ran *[]string) command {
	return func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		f.RunHook = func(ctx context.Context, command string, hook orchestrator.Hook) error {
			*ran = append(*ran, hook.Service+" "+command)
			if command == "fails" {
				return errors.New("exit status 1")
			}
			return f.Clock.Sleep(ctx, time.Second)
		}
		return do(f, ctx, request)
	}
}

func TestARunThatIsKilledRunsEachServicesHooksOnce(t *testing.T) {
	for _, test := range []struct {
		name   string
		goOn   command
		states string
		want   []string
	}{
		{"deploy", (*fleet.Fleet).Deploy, "live live", []string{"s0 migrate", "s0 announce", "s1 smoke"}},
		{"abort", (*fleet.Fleet).Abort, "rolled_back skipped", []string{"s0 migrate", "s0 page"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			a := newAccount(t, quick(2))
			request := a.request()
			request.Services[0].Spec.Hooks = []string{"before=migrate", "live=announce", "rolled-back=page"}
			request.Services[1].Spec.Hooks, request.Services[1].After = []string{"healthy=smoke"}, []string{"s0"}
			var ran []string
			a.when("s0-v001", a.start(withHooks((*fleet.Fleet).Deploy, &ran), request).kill)
			a.play()
			p := a.start(withHooks(test.goOn, &ran), request)
			a.play()
			if p.ended(test.states); !slices.Equal(ran, test.want) {
				t.Errorf("it ran %q, want %q", ran, test.want)
			}
		})
	}
}

func TestARunThatSucceedsTellsOfALiveHookThatFailed(t *testing.T) {
	a := newAccount(t, quick(2))
	request := a.request()
	request.Services[1].Spec.Hooks = []string{"live=fails"}
	p := a.start(withHooks((*fleet.Fleet).Deploy, new([]string)), request)
	a.play()
	p.returned(nil)
	p.ended("live live")
	if told := a.notified[len(a.notified)-1].Message; !strings.HasSuffix(told, "a hook failed or was skipped for s1") {
		t.Errorf("the team was told %q", told)
	}
}

func TestARunWithAHookIsNotLeftToTheLambda(t *testing.T) {
	a := newAccount(t, quick(2))
	request := a.request()
	request.Services[1].Spec.Hooks = []string{"live=announce"}
	remove := a.installStack(never)
	p := a.start(func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		defer remove()
		return f.Detach(ctx, request)
	}, request)
	a.play()
	p.returned(orchestrator.ErrRefused)
	a.holds("s0", "s1")
}
