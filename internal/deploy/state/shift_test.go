package state

import (
	"testing"

	"math/rand/v2"

	"github.com/cutover/cutover/cloud"
)

func TestWeightsKeepTheOthersShares(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 1)), ShiftOf(Pair{Blue: "blue", Green: "green"})
	for range 2000 {
		blue, other, share := 1+random.IntN(999), random.IntN(1000), random.IntN(101)
		weights := s.WeightsAt(
			Route{Weights: []cloud.Weight{{TargetGroup: "blue", Weight: blue}, {TargetGroup: "other", Weight: other}}},
			share)
		ours, green := WeightOf(weights, "blue")+WeightOf(weights, "green"), WeightOf(weights, "green")
		if ours*other != blue*WeightOf(weights, "other") || max(ours, WeightOf(weights, "other")) > cloud.MostWeight ||
			max(100*green-share*ours, share*ours-100*green) > 50 {
			t.Fatalf("%d%% of %d beside %d gave %v", share, blue, other, weights)
		}
	}
}

func TestTwoPairsInOneRuleEachKeepTheirPart(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	s := ShiftOf(Pair{Blue: "a", Green: "a2"}, Pair{Blue: "b", Green: "b2"}, Pair{Blue: "c", Green: "c2"})
	for range 2000 {
		had := []cloud.Weight{
			{TargetGroup: "a", Weight: 1 + random.IntN(20)},
			{TargetGroup: "b", Weight: random.IntN(20)},
			{TargetGroup: "other", Weight: random.IntN(3)},
		}
		share := random.IntN(101)
		weights := s.WeightsAt(Route{Weights: had}, share)
		if len(weights) != 5 || !SameShares(s.Folded(weights), had) {
			t.Fatalf("%d%% of %v gave %v", share, had, weights)
		}
		for _, p := range s.Pairs() {
			green := WeightOf(weights, p.Green)
			whole := green + WeightOf(weights, p.Blue)
			if whole > cloud.MostWeight || max(100*green-share*whole, share*whole-100*green) > 50 {
				t.Fatalf("%d%% of %v gave %v", share, had, weights)
			}
		}
	}
}
