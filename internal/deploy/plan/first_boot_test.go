package plan

import (
	"testing"
	"time"
)

func TestTheLimitThatBootsGive(t *testing.T) {
	for _, test := range []struct {
		name          string
		boots         []time.Duration
		recheck, want time.Duration
	}{
		{"the slowest counts", []time.Duration{40, 20, 30}, 10, 120},
		{"one may have been lucky", []time.Duration{40}, 10, 200},
		{"two too", []time.Duration{40, 30}, 10, 160},
		{"the floor", []time.Duration{3, 3, 3}, 10, 60},
		{"a failed check takes long to make up for", []time.Duration{40, 40, 40}, 150, 230},
		{"the margin ends at the usual limit", []time.Duration{120}, 10, 300},
		{"one slow version is enough to get more", []time.Duration{40, 40, 360}, 10, 730},
	} {
		for i := range test.boots {
			test.boots[i] *= time.Second
		}
		if got, why := bootLimit(test.boots, test.recheck*time.Second, 5*time.Minute); got != test.want*time.Second {
			t.Errorf("%s: got %s (%s)", test.name, got, why)
		}
	}
}
