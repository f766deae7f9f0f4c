package judge

import (
	"math"
	"testing"
)

func TestTheGroupRuleGivesItsKnownValues(t *testing.T) {
	green, blue := Count{300, 15}, Count{2700, 13}
	if got := groupRule.logFactor(green, blue); math.Abs(got-12.06) > 0.005 {
		t.Errorf("ln f = %v, want 12.06", got)
	}
	unlimited, evidence := groupRule, 0.0
	unlimited.limit = math.Inf(1)
	var tally Tally
	for i, want := range []float64{2, 8.67, 35, 140.2} {
		if evidence = unlimited.after(evidence, i+1, groupRule.factor(green, blue)); math.Abs(evidence-want) > 0.005 {
			t.Errorf("after minute %d, M = %v, want %v", i+1, evidence, want)
		}
		if tally.add(green, blue); tally.worse() != (i == 3) {
			t.Errorf("after minute %d, worse is %t", i+1, tally.worse())
		}
	}
}

func TestWhatNeverFailsGreen(t *testing.T) {
	for name, add := range map[string]func(*Tally){
		"an idle blue":                       func(t *Tally) { t.add(Count{300, 300}, Count{}) },
		"a trifle in a huge sample":          func(t *Tally) { t.add(Count{1e8, 5e4}, Count{1e8, 1e3}) },
		"the tolerated rate":                 func(t *Tally) { t.add(Count{1e8, 1.25e6}, Count{1e8, 1e6}) },
		"a blue whose few minutes were luck": func(t *Tally) { t.addAlone(Count{500, 1}, Count{500, 0}) },
	} {
		var tally Tally
		for range 1000 {
			if add(&tally); tally.worse() {
				t.Fatalf("%s failed it in minute %d", name, tally.Minutes)
			}
		}
	}
}

func TestPassingEarlyNeedsFourMinutesAnd922Requests(t *testing.T) {
	for requests, want := range map[float64]int{1e6: 4, 100: 10, 1: 922} {
		var tally Tally
		for !tally.proven() {
			tally.add(Count{Requests: requests}, Count{Requests: 1e6})
		}
		if tally.Minutes != want {
			t.Errorf("at %v requests a minute it took %d minutes, want %d", requests, tally.Minutes, want)
		}
	}
}
