package scenarios

import (
	"flag"
	"testing"

	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/internal/story"
)

var shift = flag.Int("shift", 0, "rotates the unverified behaviours that each run of the crash sweep meets")

// TestCrashSweep kills the deployer before and after each write of each
// scenario, and separately loses that write's reply.
func TestCrashSweep(t *testing.T) {
	answers := sim.EveryAnswer()
	forEachStory(t, func(t *testing.T, s *story.Story) {
		memo := &story.Memo{}
		writes := make([][]string, len(answers))
		for i := range answers {
			for _, call := range s.Play(t.Context(), story.Options{Memo: memo, Unverified: answers[i]}).Calls {
				if call.Writes() {
					writes[i] = append(writes[i], call.Action)
				}
			}
		}
		stride, runs := 1, 0
		if testing.Short() {
			stride = 7
		}
		for write := 0; ; write += stride {
			before := runs
			for _, kind := range []story.FaultKind{story.KillBefore, story.KillAfter, story.LoseReply} {
				// The behaviours take turns, skipping those under which the story has fewer writes.
				for turn := range answers {
					i := (write + 5*int(kind) + turn + *shift) % len(answers)
					if write >= len(writes[i]) {
						continue
					}
					runs++
					fault := story.Fault{Kind: kind, Write: write, Resume: (write+int(kind)+*shift)%2 == 1}
					if result := s.Play(t.Context(), story.Options{Memo: memo, Unverified: answers[i], Faults: []story.Fault{fault}}); len(result.Problems) > 0 {
						t.Fatalf("%s write %d (%s), with %+v:\n%s", kind, write, writes[i][write], answers[i], account(result))
					}
					break
				}
			}
			if runs == before {
				t.Logf("%d runs", runs)
				return
			}
		}
	})
}
