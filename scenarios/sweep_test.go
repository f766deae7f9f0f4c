package scenarios

import (
	"flag"
	"slices"
	"testing"

	"github.com/cutover/cutover/internal/story"
)

var shift = flag.Int("shift", 0, "rotates the writes that the crash sweep samples, and the unverified behaviours that each run meets")

// alwaysWhole are swept at every write even without -whole.
var alwaysWhole = []string{"good-image.txt", "broken-image.txt"}

func stride(s *story.Story) int {
	switch {
	case testing.Short():
		return 97
	case *whole, slices.Contains(alwaysWhole, s.Name):
		return 1
	default:
		return 59
	}
}

func writesOf(result story.Result) []string {
	var actions []string
	for _, call := range result.Calls {
		if call.Writes() {
			actions = append(actions, call.Action)
		}
	}
	return actions
}

// needsAProcess scales blue out and back in within 10 s. Between two sweeps
// nothing holds the extra instances, which docs/copy.md gives as a limit.
const needsAProcess = "scheduled-then-rolled-back.txt"

// TestOnlyTheLambdaFinishes kills the deployer at each of its writes, and runs
// nothing again. The stack's events are repeated, late and lost.
func TestOnlyTheLambdaFinishes(t *testing.T) {
	answers := answersToTry()
	forEachStory(t, func(t *testing.T, s *story.Story) {
		always, every := slices.Contains(alwaysWhole, s.Name), stride(s)
		if !s.LeavesRoomForTheStack() || s.Name == needsAProcess || !*whole && !always && (len(s.Name)+*shift)%4 > 0 {
			return
		}
		if !always {
			every *= 5
		}
		options := story.Options{Stack: true, Seed: uint64(*shift), Unverified: answers[(len(s.Name)+*shift)%len(answers)]}
		writes := slices.DeleteFunc(s.Play(t.Context(), options).Calls, func(call story.TimedCall) bool { return !call.Writes() })
		for write := (len(s.Name) + *shift) % every; write < len(writes); write += every {
			kind := []story.FaultKind{story.KillBefore, story.KillAfter}[write/every%2]
			options.Faults = []story.Fault{{Kind: kind, Write: write, Orphan: true}}
			if result := s.Play(t.Context(), options); len(result.Problems) > 0 {
				t.Fatalf("%s write %d (%+v), with %+v:\n%s", kind, write, writes[write], options.Unverified, account(result))
			}
		}
	})
}

// TestCrashSweep kills the deployer before and after each write of each
// scenario, and separately loses that write's reply.
func TestCrashSweep(t *testing.T) {
	forEachStory(t, func(t *testing.T, s *story.Story) {
		answers := answersToTry()
		if stride(s) > 1 {
			answers = answers[(len(s.Name)+*shift)%len(answers):][:1]
		}
		var writes [][]string
		most, runs := 0, 0
		for _, answer := range answers {
			undisturbed := s.Play(t.Context(), story.Options{Unverified: answer})
			if len(undisturbed.Problems) > 0 {
				t.Fatalf("with %+v:\n%s", answer, account(undisturbed))
			}
			writes = append(writes, writesOf(undisturbed))
			most = max(most, len(writes[len(writes)-1]))
		}
		// The name's length spreads the samples of stories that begin alike.
		for write := (len(s.Name) + *shift) % stride(s); write < most; write += stride(s) {
			for _, kind := range []story.FaultKind{story.KillBefore, story.KillAfter, story.LoseReply} {
				// The behaviours take turns, skipping those under which the story has fewer writes.
				turn := (write + 5*int(kind) + *shift) % len(answers)
				for write >= len(writes[turn]) {
					turn = (turn + 1) % len(answers)
				}
				runs++
				fault := story.Fault{Kind: kind, Write: write, Resume: (write+int(kind)+*shift)%2 == 1}
				if result := s.Play(t.Context(), story.Options{Unverified: answers[turn], Faults: []story.Fault{fault}}); len(result.Problems) > 0 {
					t.Fatalf("%s write %d (%s), with %+v:\n%s", kind, write, writes[turn][write], answers[turn], account(result))
				}
			}
		}
		t.Logf("%d runs", runs)
	})
}
