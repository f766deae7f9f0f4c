package judge

import (
	"fmt"
	"math"
	"time"
)

const (
	// LeastRequests is what a pass needs of each side.
	LeastRequests = 500
	// doubtLasts is how many minutes a bad one keeps a bake open for.
	doubtLasts = 2
	// shownMinutes is how many of the latest minutes a failure quotes.
	shownMinutes = 4
	// oldestData is the age at which metrics count as having stopped.
	oldestData = 6 * time.Minute
)

// Finding is the outcome of a comparison.
type Finding string

// The findings. They are stored.
const (
	TooLittle Finding = "too_little"
	Alike     Finding = "alike"
	Worse     Finding = "worse"
)

// Verdict is what the data so far says.
type Verdict struct {
	Finding Finding
	Words   string
	// Doubtful says that green is Alike, but that its latest minutes look bad.
	Doubtful bool
	// Lacking says what data a green that is Alike still needs, to pass at the end of the bake.
	Lacking string
	// Proven says that green is Alike, on enough evidence to pass early.
	Proven bool
	// Green and Blue are the latest minute's, or what stands in for blue's.
	Green, Blue Count
}

// Tally is what the rules on whole sides keep of the minutes so far. Its size does not grow.
type Tally struct {
	Minutes int `json:"minutes,omitempty"`
	// Group and Steady are the evidence of those rules, and Passing the logarithm of that for passing early.
	Group   float64 `json:"group,omitempty"`
	Steady  float64 `json:"steady,omitempty"`
	Passing float64 `json:"passing,omitempty"`
	// Doubt counts down from the latest bad minute.
	Doubt int `json:"doubt,omitempty"`
	// Green and Blue add up the minutes in which both had requests.
	Green Count `json:"green,omitzero"`
	Blue  Count `json:"blue,omitzero"`
}

// add takes in a minute in which both sides served.
func (t *Tally) add(green, blue Count) {
	t.weigh(green, blue, blue)
	if bothBusy(green, blue) {
		t.Green, t.Blue = t.Green.plus(green), t.Blue.plus(blue)
	}
}

// addAlone takes in a minute in which blue's earlier ones stand in.
func (t *Tally) addAlone(green, before Count) {
	t.weigh(green, before.atWorst(), before.atBest())
	t.Green, t.Blue = t.Green.plus(green), before
}

func (t *Tally) weigh(green, blueAtWorst, blueAtBest Count) {
	t.Minutes++
	factor := groupRule.factor(green, blueAtWorst)
	t.Group = groupRule.after(t.Group, t.Minutes, factor)
	t.Steady = steadyRule.after(t.Steady, t.Minutes, steadyRule.factor(green, blueAtWorst))
	t.Passing += logPassingFactor(green, blueAtBest)
	if factor >= groupRule.cap {
		t.Doubt = doubtLasts
	} else if bothBusy(green, blueAtWorst) {
		t.Doubt = max(t.Doubt-1, 0)
	}
}

func (t *Tally) worse() bool { return t.Group >= groupRule.limit || t.Steady >= steadyRule.limit }

func (t *Tally) proven() bool { return t.Doubt == 0 && t.Passing >= math.Log(passingLimit) }

func (t *Tally) hasFewRequests() bool { return min(t.Green.Requests, t.Blue.Requests) < LeastRequests }

func (t *Tally) fewRequests() string {
	return fmt.Sprintf("green has had %.0f requests and blue %.0f, of the %d that each needs",
		t.Green.Requests, t.Blue.Requests, LeastRequests)
}

// failure quotes the requests that failed green. An error is called as its source calls it.
func failure(green, blue Count, anError string) Verdict {
	words := fmt.Sprintf("green answered %.0f of its last %.0f requests with %s (%.2f%%), and blue %.2f%%",
		green.Errors, green.Requests, anError, 100*green.Rate(), 100*blue.Rate())
	return Verdict{Finding: Worse, Words: words, Green: green, Blue: blue}
}

// last is up to n counts, of which the one before end is the last.
func last(counts []Count, end, n int) Count { return Sum(counts[max(end-n, 0):end]) }
