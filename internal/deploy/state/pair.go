package state

import (
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/sets"
)

// Pair is two target groups of one load balancer, which blue and green take in turns.
type Pair struct {
	// Blue and Green are the ARNs of the target groups. Green's is a stand-in
	// until the one named Make has been made.
	Balancer  string    `json:"balancer"`
	Blue      string    `json:"blue"`
	Green     string    `json:"green"`
	Make      string    `json:"make,omitempty"`
	MakeTried time.Time `json:"make_tried,omitzero"`
}

// Pairs has one for each of blue's target groups. All of them move together.
func (s *Shift) Pairs() []*Pair {
	pairs := []*Pair{&s.Pair}
	for i := range s.MorePairs {
		pairs = append(pairs, &s.MorePairs[i])
	}
	return pairs
}

// ShiftOf starts a shift over at least one pair.
func ShiftOf(pairs ...Pair) *Shift { return &Shift{Pair: pairs[0], MorePairs: pairs[1:]} }

// standInPrefix starts the ARN of a target group that has yet to be made.
const standInPrefix = "new:"

// PairWithCopy is a pair whose green the release makes, as a copy of blue's.
func PairWithCopy(blues cloud.TargetGroup) Pair {
	name := TargetGroupCopyName(blues.Name)
	standIn := standInPrefix + "targetgroup/" + name + "/"
	return Pair{Balancer: blues.Balancer, Blue: blues.ARN, Green: standIn, Make: name}
}

// Unmade reports whether Green is still a stand-in.
func (p *Pair) Unmade() bool { return strings.HasPrefix(p.Green, standInPrefix) }

func (p *Pair) Has(arn string) bool { return arn == p.Blue || arn == p.Green }

// NamedIn reports whether a rule names either of the two, even at a weight of 0.
func (p *Pair) NamedIn(weights []cloud.Weight) bool {
	return Forwards(weights, p.Blue) || Forwards(weights, p.Green)
}

// Folded is the weights with green's given back to blue.
func (p *Pair) Folded(weights []cloud.Weight) []cloud.Weight {
	both := WeightOf(weights, p.Blue) + WeightOf(weights, p.Green)
	return withWeight(withWeight(weights, p.Blue, both), p.Green, 0)
}

// Several reports whether there is more than one pair, which older builds know nothing of. s may be nil.
func (s *Shift) Several() bool { return s != nil && len(s.MorePairs) > 0 }

// PairsIn lists the pairs whose blue a rule names.
func (s *Shift) PairsIn(weights []cloud.Weight) []*Pair {
	return slices.DeleteFunc(s.Pairs(), func(p *Pair) bool { return !Forwards(weights, p.Blue) })
}

// Copies lists the pairs whose green is made by this release, or deleted by this destroy.
func (s *Shift) Copies() []*Pair {
	return slices.DeleteFunc(s.Pairs(), func(p *Pair) bool { return p.Make == "" })
}

// Blues and Greens list a side's target groups, in the order of the pairs.
func (s *Shift) Blues() []string { return s.each(func(p *Pair) string { return p.Blue }) }

func (s *Shift) Greens() []string { return s.each(func(p *Pair) string { return p.Green }) }

// Balancers has no repeats.
func (s *Shift) Balancers() []string {
	return sets.Without(sets.InOrder(s.each(func(p *Pair) string { return p.Balancer })), []string{""})
}

func (s *Shift) each(field func(*Pair) string) (values []string) {
	for _, p := range s.Pairs() {
		values = append(values, field(p))
	}
	return values
}

// LastMade is when the release last tried to make a target group.
func (s *Shift) LastMade() (last time.Time) {
	for _, p := range s.Pairs() {
		last = Later(last, p.MakeTried)
	}
	return last
}

// Places gives each of the pairs' target groups among arns its load balancer.
func (s *Shift) Places(arns []string) (places []Place) {
	for _, p := range s.Pairs() {
		for _, arn := range arns {
			if p.Has(arn) {
				places = append(places, Place{Balancer: p.Balancer, TargetGroup: arn})
			}
		}
	}
	return places
}

// Place is a target group, and the load balancer whose rules give it a weight.
type Place struct {
	Balancer    string `json:"balancer"`
	TargetGroup string `json:"target_group"`
}

// WeightedIn notes that weights decide whether the side gets requests in those places.
func (s *Side) WeightedIn(places []Place) {
	if s.Balancer, s.SeveralPlaces = places[0].Balancer, nil; len(places) > 1 {
		s.SeveralPlaces = places
	}
}

// Places is what WeightedIn has noted.
func (s *Side) Places() []Place {
	switch {
	case s.Balancer == "" || len(s.TargetGroups) == 0:
		return nil
	case len(s.SeveralPlaces) > 0:
		return s.SeveralPlaces
	default:
		return []Place{{Balancer: s.Balancer, TargetGroup: s.TargetGroups[0]}}
	}
}
