package judge

import (
	"testing"
	"time"

	"github.com/cutover/cutover/cloud"
)

func minutes(n, requests, errors int, latency time.Duration) (all []cloud.Minute) {
	for i := range n {
		all = append(
			all,
			cloud.Minute{
				Start:    noon.Add(time.Duration(i) * time.Minute),
				Requests: requests,
				Errors:   errors,
				Latency:  latency + time.Duration(i)*time.Microsecond,
			},
		)
	}
	return all
}

func TestFindings(t *testing.T) {
	const ms = time.Millisecond
	quiet, blue := minutes(5, 3000, 0, -1), minutes(5, 2700, 13, 40*ms)
	for name, test := range map[string]struct {
		balancer, green []cloud.Minute
		after           time.Duration
		want            Finding
	}{
		"alike":                             {quiet, minutes(5, 300, 2, 41*ms), 7 * time.Minute, Alike},
		"more errors":                       {quiet, minutes(5, 300, 15, 40*ms), 7 * time.Minute, Worse},
		"more errors, for too short a time": {quiet, minutes(2, 300, 15, 40*ms), 7 * time.Minute, TooLittle},
		"far more errors":                   {quiet, minutes(3, 300, 90, 40*ms), 7 * time.Minute, Worse},
		"slower":                            {quiet, minutes(5, 300, 1, 80*ms), 7 * time.Minute, Worse},
		"dead, with no metrics at all":      {minutes(5, 2700, 300, -1), nil, 7 * time.Minute, Worse},
		"no metrics":                        {quiet, nil, 7 * time.Minute, TooLittle},
		"the newest point is not whole":     {quiet, minutes(3, 300, 0, 40*ms), 7 * time.Minute, TooLittle},
		"too few requests":                  {quiet, minutes(5, 50, 0, 40*ms), 7 * time.Minute, TooLittle},
		"no latency":                        {quiet, minutes(5, 300, 0, -ms), 7 * time.Minute, TooLittle},
		"metrics that have stopped":         {quiet, minutes(5, 300, 0, 40*ms), time.Hour, TooLittle},
	} {
		b := Balancer{Own: test.balancer, Blue: blue, Green: test.green, Shifted: noon, Began: noon}
		if got := b.Judge(noon.Add(test.after)); got.Finding != test.want {
			t.Errorf("%s: got %s: %s", name, got.Finding, got.Words)
		}
	}
}

func TestMinutesThatLookBadLeaveADoubt(t *testing.T) {
	const ms = time.Millisecond
	for errors, want := range map[int]bool{2: false, 15: true} {
		b := Balancer{
			Own: minutes(4, 3000, 0, -1), Blue: minutes(4, 2700, 13, 40*ms), Green: minutes(4, 300, errors, 40*ms),
			Shifted: noon, Began: noon,
		}
		if got := b.Judge(noon.Add(6 * time.Minute)); got.Finding != Alike || got.Doubtful != want {
			t.Errorf("%d errors a minute: got %+v", errors, got)
		}
	}
}

func TestGreenDoesNotPassOnceBluesMetricsHaveStopped(t *testing.T) {
	b := Balancer{
		Own: minutes(20, 3000, 0, -1), Blue: minutes(5, 2700, 13, time.Second), Green: minutes(20, 300, 2, time.Second),
		Shifted: noon, Began: noon,
	}
	if got := b.Judge(noon.Add(22 * time.Minute)); got.Finding != TooLittle {
		t.Errorf("got %s: %s", got.Finding, got.Words)
	}
}
