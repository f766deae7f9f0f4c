package judge

import "math"

// Each rule is a test martingale: a running bet that errors fall on green more often than its
// share of the requests explains. An equal green loses that bet, however often one looks.
// A window's gain is capped, so that one burst cannot win it.

const (
	// tolerance is how many times blue's error rate green may have.
	tolerance = 1.25
	// leastRise keeps a huge sample from failing green for a trifle.
	leastRise = 0.001
	// steepRise is a difference of error rates that earns the higher cap.
	steepRise = 0.2
)

type rule struct {
	// betsOn is the multiple of the tolerated rate that the rule is best at finding.
	betsOn float64
	// cap is the most that a window can multiply the evidence by, and steepCap the same at a steepRise.
	cap, steepCap float64
	// limit is the evidence that fails green. With independent errors, chance reaches it once in that many bakes.
	limit float64
}

var (
	groupRule    = rule{betsOn: 4, cap: 4, steepCap: 16, limit: 125}
	instanceRule = rule{betsOn: 4, cap: 16, steepCap: 16, limit: 1000}
	// steadyRule finds a smaller rise that lasts: the others lose their bet below 2.7 times blue's rate.
	steadyRule = rule{betsOn: 1.6, cap: 2, steepCap: 2, limit: 1000}
)

// Count is the requests of some time, and how many of them failed.
type Count struct {
	Requests float64 `json:"requests,omitempty"`
	Errors   float64 `json:"errors,omitempty"`
}

// Rate is the share of the requests that failed.
func (c Count) Rate() float64 { return c.Errors / max(c.Requests, c.Errors, 1) }

func (c Count) plus(more Count) Count {
	return Count{c.Requests + more.Requests, c.Errors + more.Errors}
}

// Sum adds counts up.
func Sum(counts []Count) (sum Count) {
	for _, c := range counts {
		sum = sum.plus(c)
	}
	return sum
}

// atWorst and atBest bound a count that stands in for many windows, each of which would repeat its luck.
func (c Count) atWorst() Count { return Count{c.Requests, c.Errors + 2*math.Sqrt(c.Errors) + 3} }
func (c Count) atBest() Count  { return Count{c.Requests, max(c.Errors-2*math.Sqrt(c.Errors), 0)} }

func bothBusy(green, blue Count) bool { return green.Requests > 0 && blue.Requests > 0 }

// logFactor is the logarithm of how much better a bad green explains a window than a tolerable one.
func (r rule) logFactor(green, blue Count) float64 {
	if !bothBusy(green, blue) {
		return 0
	}
	tolerated := tolerance * green.Requests
	return green.Errors*math.Log(r.betsOn) +
		(green.Errors+blue.Errors)*math.Log((tolerated+blue.Requests)/(r.betsOn*tolerated+blue.Requests))
}

// factor is what a window multiplies the evidence by.
func (r rule) factor(green, blue Count) float64 {
	most := r.cap
	if rise := green.Rate() - blue.Rate(); rise >= steepRise {
		most = r.steepCap
	} else if rise < leastRise {
		most = 1
	}
	return r.cappedAt(most, green, blue)
}

func (r rule) cappedAt(most float64, green, blue Count) float64 {
	return min(math.Exp(r.logFactor(green, blue)), most)
}

// after is the evidence after the t-th window, counted from 1. Each window
// adds a fresh stake, so that a green that turns bad late is caught too.
func (r rule) after(evidence float64, t int, factor float64) float64 {
	return min((evidence+1/float64(t*(t+1)))*factor, r.limit)
}

// The opposite bet, for passing early: that green is less than a percentage point worse than blue.
const (
	passingCap   = 4
	passingLimit = 100
	passingRise  = 0.01
)

func logPassingFactor(green, blue Count) float64 {
	if !bothBusy(green, blue) {
		return 0
	}
	gain := passingRise/2*green.Requests + blue.Errors*math.Log1p(green.Requests/(2*blue.Requests))
	return min(gain-green.Errors*math.Ln2, math.Log(passingCap))
}
