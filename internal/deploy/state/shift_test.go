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
