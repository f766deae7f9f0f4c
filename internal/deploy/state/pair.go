package state

import "time"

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
