package sim

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

func TestBurstsAddWhatTheirMeansSay(t *testing.T) {
	const window, windows, requests = 15 * time.Second, 500_000, 750
	start, random := time.Unix(1e9, 0), rand.New(rand.NewPCG(1, 1))
	shared, instance := SharedIncidents.Begin(start, random), InstanceIncidents.Begin(start, random)
	storms := ClientStorms.Begin(random)
	var got [3]float64
	for i := range windows {
		at := start.Add(time.Duration(i) * window)
		got[0] += shared.Share(at, window) / windows
		got[1] += instance.Share(at, window) / windows
		got[2] += float64(storms.Failing(at, window, requests)) / requests / windows
	}
	for kind, want := range []float64{0.01, 0.0025, 0.0025} {
		if math.Abs(got[kind]/want-1) > 0.1 {
			t.Errorf("kind %d fails %.4f of the requests, want %.4f", kind, got[kind], want)
		}
	}
}
