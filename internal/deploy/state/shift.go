package state

import (
	"maps"
	"math/big"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
)

func (st *State) GreenIsUnweighted() bool { return st.Shift != nil && st.Shift.Share == 0 }

func (st *State) GreenHadTraffic() bool { return st.Shift == nil || !st.Shift.Began.IsZero() }

// Shift is the state of a release that moves traffic by weights. Its methods are pure.
type Shift struct {
	// The first pair's fields stand among the others in a record. Read all of them with Pairs.
	Pair
	MorePairs []Pair `json:"more_pairs,omitempty"`

	Routes []Route `json:"routes"`
	// Others lists the user's rules that forward to green's target groups alone.
	Others []string `json:"others,omitempty"`

	// Share is green's, once Joined. Written counts the Routes that have it, At
	// is the latest write, and Confirmed says that a read has shown them all.
	Joined    bool      `json:"joined,omitempty"`
	Share     int       `json:"share"`
	Written   int       `json:"written,omitempty"`
	At        time.Time `json:"at,omitzero"`
	Confirmed bool      `json:"confirmed,omitempty"`
	// Past holds the earlier shares, which a stale read or a late write may show.
	Past []int `json:"past,omitempty"`
	// Began is when green first got public traffic. Reached includes testers.
	Began   time.Time `json:"began,omitzero"`
	Reached bool      `json:"reached,omitempty"`
	// Rejoined is when blue's target group was put back in a sticky rule.
	Rejoined time.Time `json:"rejoined,omitzero"`
	Restored int       `json:"restored,omitempty"`

	// Header is the testers'. Tested counts the Routes that have their rule.
	Header    string    `json:"header,omitempty"`
	Tested    int       `json:"tested,omitempty"`
	TestTried time.Time `json:"test_tried,omitzero"`
	TestRules []string  `json:"test_rules,omitempty"`
	// TestDenied is when the deletion of the first of those was first denied.
	TestDenied time.Time `json:"test_denied,omitzero"`
}

// Route is a rule that forwards to blue, with the weights that it has without the release.
type Route struct {
	cloud.Rule
	Weights      []cloud.Weight `json:"weights"`
	Sticky       time.Duration  `json:"sticky_ns,omitempty"`
	TestPriority int            `json:"test_priority,omitempty"`
}

func WeightOf(weights []cloud.Weight, arn string) int {
	if i := slices.IndexFunc(weights, func(w cloud.Weight) bool { return w.TargetGroup == arn }); i >= 0 {
		return weights[i].Weight
	}
	return 0
}

// Forwards reports whether a rule names the target group, even at a weight of 0.
func Forwards(weights []cloud.Weight, arn string) bool {
	return slices.ContainsFunc(weights, func(w cloud.Weight) bool { return w.TargetGroup == arn })
}

func WithoutTargetGroup(weights []cloud.Weight, arn string) []cloud.Weight {
	return slices.DeleteFunc(slices.Clone(weights), func(w cloud.Weight) bool { return w.TargetGroup == arn })
}

func withWeight(weights []cloud.Weight, arn string, weight int) []cloud.Weight {
	weights = slices.Clone(weights)
	if i := slices.IndexFunc(weights, func(w cloud.Weight) bool { return w.TargetGroup == arn }); i >= 0 {
		weights[i].Weight = weight
		return weights
	}
	return append(weights, cloud.Weight{TargetGroup: arn, Weight: weight})
}

// AnyWeight reports whether a rule sends requests to one of the target groups.
func AnyWeight(weights []cloud.Weight, arns []string) bool {
	return slices.ContainsFunc(arns, func(arn string) bool { return WeightOf(weights, arn) > 0 })
}

// WeightsAt divides each of blue's parts of a rule. Where that is no whole number, every
// weight is scaled up as far as AWS allows, so that the other target groups keep their shares.
func (s *Shift) WeightsAt(rt Route, share int) []cloud.Weight {
	weights, divisor, most, total := slices.Clone(rt.Weights), new(big.Int), 0, 0
	for _, w := range weights {
		divisor.GCD(nil, nil, divisor, big.NewInt(int64(w.Weight)))
		most, total = max(most, w.Weight), total+w.Weight
	}
	pairs := s.PairsIn(weights)
	hasAll := func(p *Pair) bool { return WeightOf(rt.Weights, p.Blue) == total }
	tooCoarse := func(p *Pair) bool { return !hasAll(p) && WeightOf(rt.Weights, p.Blue)*share%100 != 0 }
	if slices.ContainsFunc(pairs, tooCoarse) {
		unit := int(divisor.Int64())
		for i := range weights {
			weights[i].Weight = weights[i].Weight / unit * (cloud.MostWeight / (most / unit))
		}
	}
	for _, p := range pairs {
		whole := WeightOf(weights, p.Blue)
		if hasAll(p) {
			whole = 100
		}
		green := (whole*share + 50) / 100
		weights = withWeight(withWeight(weights, p.Blue, whole-green), p.Green, green)
	}
	return weights
}

// NamedIn reports whether a rule names a target group of either side.
func (s *Shift) NamedIn(weights []cloud.Weight) bool {
	return slices.ContainsFunc(s.Pairs(), func(p *Pair) bool { return p.NamedIn(weights) })
}

// Folded is the weights with all of green's given back to blue.
func (s *Shift) Folded(weights []cloud.Weight) []cloud.Weight {
	for _, p := range s.Pairs() {
		if p.NamedIn(weights) {
			weights = p.Folded(weights)
		}
	}
	return weights
}

// TestersGoTo is green's target group for a rule's copy: that of the pair with the most weight in it.
func (s *Shift) TestersGoTo(rt Route) string {
	return slices.MaxFunc(s.PairsIn(rt.Weights), func(a, b *Pair) int {
		return WeightOf(rt.Weights, a.Blue) - WeightOf(rt.Weights, b.Blue)
	}).Green
}

// RoutesOf lists the rules in which a pair moves.
func (s *Shift) RoutesOf(p *Pair) []Route {
	return slices.DeleteFunc(slices.Clone(s.Routes), func(rt Route) bool { return !Forwards(rt.Weights, p.Blue) })
}

// SameShares ignores scale, order and weights of zero.
func SameShares(a, b []cloud.Weight) bool {
	shares := func(weights, other []cloud.Weight) map[string]int {
		total, scaled := 0, map[string]int{}
		for _, w := range other {
			total += w.Weight
		}
		for _, w := range weights {
			if w.Weight > 0 {
				scaled[w.TargetGroup] = w.Weight * total
			}
		}
		return scaled
	}
	return maps.Equal(shares(a, b), shares(b, a))
}

// Sticky is the longest that a cookie outlasts a change of weights.
func (s *Shift) Sticky() time.Duration {
	var longest time.Duration
	for _, rt := range s.Routes {
		longest = max(longest, rt.Sticky)
	}
	return longest
}

// Percentages maps each side's target group to its part of the requests. It is nil without weights.
func (s *Shift) Percentages() map[string]int {
	if s == nil {
		return nil
	}
	percentages := map[string]int{}
	for _, p := range s.Pairs() {
		percentages[p.Blue], percentages[p.Green] = 100-s.Share, s.Share
	}
	return percentages
}

// IsTestRule reports whether a rule is one that the release added for testers.
func (s *Shift) IsTestRule(seen cloud.Route) bool {
	toGreenAlone := len(seen.Weights) == 1 && slices.Contains(s.Greens(), seen.Weights[0].TargetGroup)
	return slices.Contains(seen.Headers, s.Header) && toGreenAlone &&
		slices.ContainsFunc(s.Routes, func(rt Route) bool {
			return rt.Listener == seen.Listener && rt.TestPriority == seen.Priority
		})
}

func DescribeRoutes(routes []Route) string {
	var names []string
	for _, rt := range routes {
		names = append(names, describe.Rule(rt.Rule))
	}
	return describe.List(names)
}
