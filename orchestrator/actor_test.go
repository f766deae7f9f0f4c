package orchestrator_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

func TestAnActorIsTidied(t *testing.T) {
	messy := Actor{
		Message: "\r\n Fix it \r\n\r\n  - twice\rover \xff\r\n",
		Commit:  " abc1234\r\n",
		Job:     " https://ci/1\n",
	}
	want := Actor{Message: "Fix it\n\n  - twice\nover \uFFFD", Commit: "abc1234", Job: "https://ci/1"}
	if got := messy.Tidied(); got != want {
		t.Errorf("got %q", got)
	}
	for _, job := range []string{
		"javascript:alert(1)", "ftp://ci/1", "https://user:secret@ci/1", "https://token@ci/1", "https:///1", "//ci/1",
		"https://ci/1>|<!here", "https://ci/1)[a](b", "https://ci/ 1", "https://ci/" + strings.Repeat("1", 500),
	} {
		if got := (Actor{Job: job, Commit: "`main`"}).Tidied(); got != (Actor{}) {
			t.Errorf("it kept %q", got)
		}
	}
}

func TestAMessagePastTheLimitIsRefusedBeforeAnyCall(t *testing.T) {
	longest := strings.Repeat("a\r\n", LongestMessage/2-1) + "aa\r\n"
	if err := (Actor{Message: longest}).Check(); err != nil {
		t.Error(err)
	}
	_, err := New(Config{Actor: Actor{Message: "a" + longest}}).Deploy(t.Context(), NewSpec("web"))
	if !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "4096") {
		t.Errorf("got %v", err)
	}
}

func TestAReleaseDoesNotWaitLongForItsCallersARN(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := func(ctx context.Context) (string, error) {
			<-ctx.Done()
			return "half an answer", ctx.Err()
		}
		config := Config{Store: store.NewMemory(), Playbook: &script{}, Identify: silent, Actor: Actor{Message: "why"}}
		began := time.Now()
		release, err := New(config).Deploy(t.Context(), NewSpec("web"))
		if err != nil || *release.Actor != config.Actor || time.Since(began) > 2*time.Second {
			t.Errorf("got %v, %v after %s", release, err, time.Since(began))
		}
	})
}

func TestManyDecisionsStaySmall(t *testing.T) {
	// JSON spends six bytes on each of these.
	actor := Actor{ARN: "arn:aws:iam::111122223333:user/ann", Message: strings.Repeat("<", LongestMessage)}
	var all []Decision
	for share := range 101 {
		all = WithDecision(all, Decision{Action: ActionApproved, Share: &share, Actor: actor})
		if share == 9 && len(all) != 10 {
			t.Errorf("of 10 decisions, %d are left", len(all))
		}
	}
	newest := all[len(all)-1]
	if data, _ := json.Marshal(all); len(data) > 32<<10 || newest.Actor != actor || *newest.Share != 100 {
		t.Errorf("they have %d bytes, and the newest is %s", len(data), newest.Title())
	}
}

func TestNoLineOfAMessagePassesForACommandToCI(t *testing.T) {
	got := strings.Join(Actor{ARN: "a\n::b", Message: "::error::x\n\n##[error]y"}.Lines("Started"), "\n")
	if got != "Started by a ::b\n  | ::error::x\n  |\n  | ## [error]y" {
		t.Error(got)
	}
}
