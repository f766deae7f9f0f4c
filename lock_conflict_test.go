package cutover_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

// overtakenStore lets something else happen just before one of its saves.
type overtakenStore struct {
	orchestrator.Store
	savesLeft int
	overtake  func()
}

func (s *overtakenStore) Save(ctx context.Context, record *orchestrator.Record) error {
	if s.savesLeft--; s.savesLeft == -1 {
		s.overtake()
	}
	return s.Store.Save(ctx, record)
}

func TestALockBeforeAnySaveOfAReleaseIsKeptAndDoesItNoHarm(t *testing.T) {
	for saves, overtaken := 0, true; overtaken && !t.Failed(); saves++ {
		account, spec := gatedAccount(t)
		spec.Bake, spec.Settle, overtaken = time.Second, time.Second, false
		account.Run(func(config aws.Config, clock orchestrator.Clock) {
			ctx, records := t.Context(), store.NewMemory()
			other := cutover.New(config, cutover.Options{Clock: clock, Store: records})
			overtaking := &overtakenStore{Store: records, savesLeft: saves, overtake: func() {
				_, err := other.Lock(ctx, "web", cutover.LockOptions{EvenIfUnknown: true})
				overtaken = err == nil
			}}
			_, err := cutover.New(config, cutover.Options{Clock: clock, Store: overtaking}).Deploy(ctx, spec)
			want := "ami-new"
			if _, isLocked := errors.AsType[*cutover.LockedError](err); saves == 0 && isLocked {
				want, err = "ami-old", nil
			}
			record, _ := records.Load(ctx, "web")
			groups, lockedAsAsked := account.Groups(), (record.Lock != nil) == (overtaking.savesLeft < 0)
			if err != nil || !lockedAsAsked || len(groups) != 1 || groups[0].AMI != want ||
				account.FailedRequests() > 0 {
				t.Errorf(
					"with a lock after %d saves: %v, the lock %v, and the groups %v",
					saves,
					err,
					record.Lock,
					groups,
				)
			}
		})
	}
}
