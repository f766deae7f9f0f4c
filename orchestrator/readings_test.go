package orchestrator_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

func TestAReadingInWords(t *testing.T) {
	for want, r := range map[string]Reading{
		"green 0.00123, blue 0, at most 0.01":    {Verdict: "pass", Green: new(0.0012345), Blue: new(0.0), Max: new(0.01)},
		"green 0.010004, at most 0.01: bad":      {Verdict: "fail", Green: new(0.010004), Max: new(0.01)},
		"green 20481 ms, at least 5 ms (twice)":  {Verdict: "pass", Green: new(20481.4), Min: new(5.0), Unit: " ms", Note: "twice"},
		"no evidence, blue 1e-09 (it was empty)": {Verdict: "wait", Blue: new(1e-9), Note: "it was empty"},
		"green 2: undecided":                     {Verdict: "wait", Green: new(2.0)},
		"bad":                                    {Verdict: "fail"},
	} {
		if got := r.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// surveyor's steps take a minute each. Unless blind, it measures at every poll, and gets NaN at the 30th second.
type surveyor struct {
	script
	blind bool
}

func (*surveyor) Inspect(context.Context, *Record) (*Snapshot, error) { return &Snapshot{}, nil }

func (s *surveyor) Step(string) (Step, bool) {
	return Step{Do: func(_ context.Context, run *Run) (Progress, error) {
		second := run.Now().Sub(run.Release.Started).Seconds()
		reading := Reading{Gate: "errors", Verdict: "pass", Green: &second, Max: new(math.Inf(1))}
		if second == 30 {
			reading.Verdict, reading.Green = "wait", new(math.NaN())
		}
		if !s.blind {
			run.Measure(reading)
		}
		return Progress{Done: int(second) >= 60*(run.Release.Step+1), After: time.Second}, nil
	}}, true
}

func TestReadingsCostNoSaveAndReachAFollower(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hear := func(heard *[]string) func(Event) {
			return func(event Event) {
				if _, err := json.Marshal(event); err != nil {
					t.Error(err)
				}
				if event.Type == EventReading {
					*heard = append(*heard, event.Message)
				}
			}
		}
		var saves [2]int
		var own, followed []string
		var release *Release
		for i, blind := range []bool{true, false} {
			records, playbook := &countingStore{Store: store.NewMemory()}, &surveyor{blind: blind}
			done := make(chan error)
			go func() {
				time.Sleep(time.Second)
				_, err := New(
					Config{Store: records, Playbook: playbook, OnEvent: hear(&followed)},
				).Follow(t.Context(), "web")
				done <- err
			}()
			var err error
			release, err = New(Config{Store: records, Playbook: playbook, OnEvent: hear(&own)}).
				Deploy(t.Context(), NewSpec("web"))
			if followErr := <-done; err != nil || followErr != nil {
				t.Fatal(err, followErr)
			}
			saves[i] = records.saves
		}
		if saves[0] != saves[1] {
			t.Errorf("%d saves with no readings, and %d with one at every poll", saves[0], saves[1])
		}
		if got := release.Readings(); len(got) != 1 || got[0].Count != len(own) || got[0].NoEvidence != 1 {
			t.Errorf("stored %+v of %d", got, len(own))
		}
		if own[30] != "errors: no evidence" {
			t.Error(own[30])
		}
		repeats := len(slices.Compact(slices.Clone(followed))) < len(followed)
		if len(followed) < 10 || repeats || followed[len(followed)-1] != own[len(own)-1] {
			t.Errorf("the follower heard %q", followed)
		}
	})
}
