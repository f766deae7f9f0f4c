package rehearsal

import "testing"

func TestAKeptInstanceIsACostAndNoLeftover(t *testing.T) {
	s := copyOf(t, account(t, sixty), quick+"--keep-failed 100h").setup
	run := must(s.play(t.Context(), s.failureTrials(Run{})[0]))
	if run.Ending() != "rolled back" || len(run.BrokenPromises) > 0 || run.InstanceMinutes < 100*60 {
		t.Errorf("got %v, and the broken promises %v", run.Cells(), run.BrokenPromises)
	}
}
