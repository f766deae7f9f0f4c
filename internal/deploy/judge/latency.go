package judge

import (
	"math"
	"time"

	"github.com/cutover/cutover/cloud"
)

const leastSlowing = 10 * time.Millisecond

// latency sums up the logarithms of each minute's mean latency.
type latency struct {
	minutes int
	// spread is the square of the mean's standard error.
	mean, spread float64
}

func latencyOf(minutes []cloud.Minute) (l latency) {
	squares := 0.0
	for _, m := range minutes {
		if m.Latency >= 0 {
			value := math.Log(max(m.Latency, time.Microsecond).Seconds())
			off := value - l.mean
			l.minutes++
			l.mean += off / float64(l.minutes)
			squares += off * (value - l.mean)
		}
	}
	l.spread = squares / float64(max(l.minutes*(l.minutes-1), 1))
	return l
}

func (l latency) typical() time.Duration {
	return time.Duration(math.Exp(l.mean) * float64(time.Second)).Round(time.Millisecond)
}

// critical holds Student's t at a one-sided 1%, from 2 degrees of freedom up.
// It stops falling early, since a longer bake is looked at more often.
var critical = []float64{6.965, 4.541, 3.747, 3.365}

// looksSlowerThan is slowerThan without regard to chance.
func (l latency) looksSlowerThan(blue latency) bool {
	return l.typical()-blue.typical() >= leastSlowing && l.mean-blue.mean > math.Log(tolerance)
}

// slowerThan is Welch's test, with the cautious degrees of freedom of the smaller sample.
func (l latency) slowerThan(blue latency) bool {
	minutes := min(l.minutes, blue.minutes)
	if minutes < leastMinutes || !l.looksSlowerThan(blue) {
		return false
	}
	needed := critical[min(minutes-leastMinutes, len(critical)-1)]
	return l.mean-blue.mean-math.Log(tolerance) > needed*math.Sqrt(l.spread+blue.spread)
}
