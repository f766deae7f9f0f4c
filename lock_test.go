package cutover_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

// team is several people's clients for one account, in which release 1 of web has made ami-new live.
type team struct {
	*testing.T
	config aws.Config
	clock  orchestrator.Clock
	// next is a release that would change web.
	next cutover.Spec
}

func withTeam(t *testing.T, test func(team)) {
	t.Parallel()
	account, spec := gatedAccount(t)
	spec.Bake, spec.Settle = 5*time.Second, 5*time.Second
	account.Run(func(config aws.Config, clock orchestrator.Clock) {
		tm := team{T: t, config: config, clock: clock, next: spec}
		tm.next.Force = true
		if tm.succeeds(tm.as("ann").Deploy(t.Context(), spec)); !t.Failed() {
			test(tm)
		}
	})
	if failed := account.FailedRequests(); failed > 0 {
		t.Errorf("%d requests failed", failed)
	}
}

func (t team) as(name string, adjust ...func(*cutover.Options)) *cutover.Client {
	options := cutover.Options{Clock: t.clock, Actor: cutover.Actor{ARN: name, Message: name + "'s reason"}}
	for _, change := range adjust {
		change(&options)
	}
	return cutover.New(t.config, options)
}

// meanwhile has something happen between a command's planning and its first write.
func meanwhile(do func()) func(*cutover.Options) {
	return func(o *cutover.Options) {
		o.Confirm = func(context.Context, string) error {
			do()
			return nil
		}
	}
}

func (t team) succeeds(_ any, err error) {
	if t.Helper(); err != nil {
		t.Error(err)
	}
}

func (t team) lock() { t.succeeds(t.as("liz").Lock(t.Context(), "web", cutover.LockOptions{})) }

func (t team) isRefused(_ any, err error) {
	t.Helper()
	_, isLocked := errors.AsType[*cutover.LockedError](err)
	if !isLocked || !errors.Is(err, cutover.ErrRefused) || !strings.Contains(err.Error(), "liz's reason") {
		t.Errorf("got %v, want the lock's refusal", err)
	}
}

func (t team) record() *orchestrator.Record {
	record, err := store.NewDynamoDB(t.config, "cutover").Load(t.Context(), "web")
	if err != nil {
		t.Error(err)
		return &orchestrator.Record{}
	}
	return record
}

func (t team) hasLocks(want string) {
	t.Helper()
	locks, err := t.as("").Locks(t.Context(), "web")
	var got []string
	for _, lock := range locks {
		got = append(got, fmt.Sprint(lock.Actor.ARN, " ", lock.Action))
	}
	if err != nil || strings.Join(got, ", ") != want {
		t.Errorf("got %q (%v), want %s", got, err, want)
	}
}

// whilePaused runs the next release, and calls do beside it once it has paused.
func (t team) whilePaused(do func()) (*cutover.Release, error) {
	spec, wait := t.next, func() {}
	spec.PauseAt = []int{100}
	defer func() { wait() }()
	return t.as("bob", func(o *cutover.Options) {
		o.OnEvent = func(event cutover.Event) {
			if event.Type == orchestrator.EventPaused {
				wait = t.clock.Go(do)
			}
		}
	}).Deploy(t.Context(), spec)
}

func TestALockRefusesEveryWayToARelease(t *testing.T) {
	withTeam(t, func(t team) {
		ctx := t.Context()
		proposal, err := t.as("bob").Plan(ctx, t.next)
		t.succeeds(proposal, err)
		t.lock()
		before := t.record()
		t.isRefused(t.as("bob").Deploy(ctx, t.next))
		t.isRefused(t.as("bob").Plan(ctx, t.next))
		t.isRefused(t.as("bob").Apply(ctx, proposal))
		t.isRefused(t.as("bob").Destroy(ctx, "web"))
		same := t.next
		same.Force = false
		t.succeeds(t.as("bob").Deploy(ctx, same))
		if now := t.record(); now.Revision != before.Revision || now.Format != 2 {
			t.Errorf(
				"the record went from revision %d to %d, and has format %d",
				before.Revision,
				now.Revision,
				now.Format,
			)
		}

		t.succeeds(t.as("una").Unlock(ctx, "web"))
		if format := t.record().Format; format != 1 {
			t.Errorf("unlocked, the record has format %d", format)
		}
		t.succeeds(cutover.New(t.config, cutover.Options{Clock: t.clock}).Apply(ctx, proposal))
		want := cutover.Actor{ARN: "arn:aws:iam::111122223333:user/sandbox", Message: "bob's reason"}
		if got := t.record().Release.Actor; got == nil || *got != want {
			t.Errorf("the plan was applied by %v, want %v", got, want)
		}
		t.succeeds(t.as("bob").Deploy(ctx, t.next))
		t.hasLocks("una unlocked, liz locked")
	})
}

func TestALockThatIsSetAfterThePlanningHolds(t *testing.T) {
	withTeam(t, func(t team) {
		t.isRefused(t.as("bob", meanwhile(t.lock)).Deploy(t.Context(), t.next))
		if number := t.record().Release.Number; number != 1 {
			t.Errorf("release %d has begun", number)
		}
	})
}

func TestARollbackPassesALockEvenOneThatIsSetAfterItsPlanning(t *testing.T) {
	withTeam(t, func(t team) {
		t.succeeds(t.as("bob", meanwhile(t.lock)).Rollback(t.Context(), "web"))
		t.succeeds(t.as("bob").RollbackTo(t.Context(), "web", 1))
		if record := t.record(); record.Release.Number != 3 || record.Release.Actor.ARN != "bob" || record.Format != 2 {
			t.Errorf("release %d is the latest, in format %d", record.Release.Number, record.Format)
		}
		t.isRefused(t.as("bob").Deploy(t.Context(), t.next))
		t.hasLocks("liz locked")
	})
}

func TestAReleaseUnderWayGoesOnAndKeepsTheLock(t *testing.T) {
	withTeam(t, func(t team) {
		release, err := t.whilePaused(func() {
			t.lock()
			other := t.next
			other.AMI = "ami-old"
			t.isRefused(t.as("eve").Deploy(t.Context(), other))
			t.succeeds(t.as("pam").Promote(t.Context(), "web"))
		})
		if t.succeeds(release, err); t.Failed() {
			return
		}
		approvals := release.Decisions
		if release.Actor.ARN != "bob" || len(approvals) != 1 || approvals[0].Title() != "Approved at 100%" ||
			approvals[0].Actor != (cutover.Actor{ARN: "pam", Message: "pam's reason"}) {
			t.Errorf("it was begun by %v, with the decisions %v", release.Actor, approvals)
		}
		t.isRefused(t.as("bob").Deploy(t.Context(), t.next))
	})
}

func TestAnAbortPassesALockAndIsItsSenders(t *testing.T) {
	withTeam(t, func(t team) {
		release, err := t.whilePaused(func() {
			t.lock()
			t.succeeds(t.as("abe").Abort(t.Context(), "web"))
		})
		if !errors.Is(err, cutover.ErrRolledBack) {
			t.Error(err)
		} else if abort := release.Ending(t.clock.Now()).Decision; abort == nil || abort.Actor.ARN != "abe" {
			t.Errorf("it was aborted by %v", abort)
		}
	})
}

func TestALockEndsByItselfAndASweepCleansUpUnderIt(t *testing.T) {
	withTeam(t, func(t team) {
		ctx, keeping := t.Context(), t.next
		keeping.KeepOld = time.Minute
		t.succeeds(t.as("bob").Deploy(ctx, keeping))
		until := t.clock.Now().Add(15 * time.Minute)
		t.succeeds(t.as("liz").Lock(ctx, "web", cutover.LockOptions{Until: until}))
		for t.clock.Now().Before(until.Add(-time.Minute)) {
			t.succeeds(t.as("").Sweep(ctx))
			_ = t.clock.Sleep(ctx, 20*time.Second)
		}
		if kept := t.record().Live.Kept; len(kept) > 0 {
			t.Errorf("%s was not deleted", kept[0].Group)
		}
		t.isRefused(t.as("bob").Plan(ctx, t.next))
		_ = t.clock.Sleep(ctx, time.Minute)
		t.succeeds(t.as("bob").Plan(ctx, t.next))
		t.succeeds(t.as("").Sweep(ctx))
		if format := t.record().Format; format != 1 {
			t.Errorf("after the lock has ended, the record has format %d", format)
		}
	})
}

func TestALockDoesNotStrandTheReleaseOfAnOlderBuild(t *testing.T) {
	withTeam(t, func(t team) {
		record := t.record()
		record.Release.State = orchestrator.StateRunning
		record.Lease = orchestrator.Lease{Owner: "older", Expires: t.clock.Now().Add(time.Minute)}
		t.succeeds(nil, store.NewDynamoDB(t.config, "cutover").Save(t.Context(), record))
		if _, err := t.as("liz").Lock(t.Context(), "web", cutover.LockOptions{}); !errors.Is(err, cutover.ErrBusy) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheTeamHearsOfLocksAndApprovals(t *testing.T) {
	withTeam(t, func(t team) {
		var heard []string
		listening := func(o *cutover.Options) {
			o.Receivers = []orchestrator.Receiver{func(_ context.Context, event cutover.Event) error {
				if event.Decision != nil {
					heard = append(heard, fmt.Sprint(event.Type, " by ", event.Decision.Actor.ARN))
				} else if event.Actor != nil {
					heard = append(heard, fmt.Sprint(event.Type, " for ", event.Actor.ARN))
				}
				return nil
			}}
			o.ReturnAtPause = true
		}
		t.next.PauseAt = []int{100}
		t.succeeds(t.as("bob", listening).Deploy(t.Context(), t.next))
		t.succeeds(t.as("liz", listening).Lock(t.Context(), "web", cutover.LockOptions{}))
		t.succeeds(t.as("pam", listening).Promote(t.Context(), "web"))
		t.succeeds(t.as("una", listening).Unlock(t.Context(), "web"))
		want := []string{"started for bob", "locked by liz", "approved by pam", "finished for bob", "unlocked by una"}
		if !slices.Equal(heard, want) {
			t.Errorf("got %q", heard)
		}
	})
}
