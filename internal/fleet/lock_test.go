package fleet_test

import (
	"context"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// withEngine adds a process that does something to single services.
func (a *account) withEngine(do func(context.Context, *orchestrator.Engine) error) {
	a.start(func(f *fleet.Fleet, ctx context.Context, _ fleet.Request) (*fleet.Run, error) {
		config, _ := f.Connect(ctx, fleet.Place{Region: sim.Region})
		engine := app.Open(config, f.Table, f.Clock).Engine(
			orchestrator.Config{Actor: orchestrator.Actor{Message: "a freeze"}})
		if err := do(ctx, engine); err != nil {
			a.tb.Error(err)
		}
		return nil, nil
	}, fleet.Request{})
}

func (a *account) lock(service string) {
	a.withEngine(func(ctx context.Context, engine *orchestrator.Engine) error {
		_, err := engine.Lock(ctx, service, orchestrator.LockOptions{EvenIfUnknown: true})
		return err
	})
}

func (a *account) latestRelease(service string) (release *orchestrator.Release) {
	a.withEngine(func(ctx context.Context, engine *orchestrator.Engine) error {
		releases, err := engine.History(ctx, service)
		if len(releases) > 0 {
			release = releases[0]
		}
		return err
	})
	if a.play(); release == nil || release.Actor == nil {
		a.tb.Fatalf("%s has no release with an actor", service)
	}
	return release
}

func as(actor orchestrator.Actor, do command) command {
	return func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		f.Actor = actor
		return do(f, ctx, request)
	}
}

func TestOneLockedServiceKeepsAFleetFromChangingAny(t *testing.T) {
	a := newAccount(t, quick(3))
	a.lock("s2")
	a.play()
	p := a.deploy(a.request())
	p.returned(orchestrator.ErrRefused)
	if message := p.run.Members[2].Message; !strings.Contains(message, "a freeze") || len(a.created) > 0 {
		t.Errorf("s2 says %q, and %d groups were made", message, len(a.created))
	}
}

func TestTheLambdaMeetsALaterLockAndReleasesInTheNameOfWhoeverAsked(t *testing.T) {
	a := newAccount(t, quick(3))
	request := a.request()
	request.Policy.Parallel, request.Services[1].Reason = 1, "its own"
	remove := a.installStack(never)
	a.when("s0-v001", func() { a.lock("s2") })
	ann := orchestrator.Actor{ARN: "ann", Message: "weekly"}
	p := a.start(as(ann, func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		defer remove()
		if _, err := f.Detach(ctx, request); err != nil {
			return nil, err
		}
		return f.Follow(ctx, request)
	}), request)
	a.play()
	p.ended("live live refused")
	first, second := *a.latestRelease("s0").Actor, *a.latestRelease("s1").Actor
	if first != ann || second != (orchestrator.Actor{ARN: "ann", Message: "its own"}) {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestTheAbortOfARunIsItsSendersInEachRelease(t *testing.T) {
	a, request := paired(t)
	a.start((*fleet.Fleet).Deploy, request)
	abe := orchestrator.Actor{ARN: "abe", Message: "wrong day"}
	a.when("s1-v001", func() { a.start(as(abe, (*fleet.Fleet).Abort), request) })
	a.play()
	release := a.latestRelease("s0")
	if d := release.Decisions; len(d) != 1 || d[0].Actor != abe ||
		!strings.HasSuffix(release.Actor.ARN, "user/sandbox") {
		t.Errorf("it was begun by %v, with the decisions %v", release.Actor, d)
	}
}
