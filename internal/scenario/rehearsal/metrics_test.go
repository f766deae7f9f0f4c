package rehearsal

import (
	"regexp"
	"strings"
	"testing"
)

func TestAMetricIsPlayedByAStandIn(t *testing.T) {
	const source = `"provider":"prometheus","url":"http://prometheus.test",`
	for _, test := range []struct{ keys, flags, want string }{
		{`"name":"errors","query":"own_series","max":1`, "--bake 1m", `^live rolled back .*errors always answers`},
		{`"name":"errors","query":"own_series","max":1`, "", `^live goes live unnoticed .*Give --bake 2m\. rolled back`},
		{`"name":"latency","query":"own_series","max":1`, "--settle 2s", `^live goes live unnoticed .*latency is not played`},
	} {
		world := account(t, "target-group web\n"+blue+"\nprometheus")
		r := copyOf(t, world, quick+test.flags+" --metric {"+source+test.keys+"}")
		r.Runs = []Run{
			must(r.setup.play(t.Context(), asPlanned)), must(r.setup.play(t.Context(), r.setup.failingRequests())),
		}
		got := []string{r.Runs[0].Ending(), r.Runs[1].Ending()}
		for _, advice := range advise(t.Context(), r.setup, r.Runs) {
			got = append(got, advice.Text, advice.Tried)
		}
		for _, fact := range r.Facts {
			got = append(got, fact.Value)
		}
		if !regexp.MustCompile(test.want).MatchString(strings.Join(got, " ")) || r.Err() != nil {
			t.Errorf("%s: got %q, and %v", test.keys, got, r.Err())
		}
		if strings.Contains(r.Scenario(), "own_series") {
			t.Errorf("the query is in the saved scenario:\n%s", r.Scenario())
		}
	}
}
