package scenario

import (
	"slices"
	"time"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// This file has promises 9 and 5 for --metric. It goes by when queries were answered, and not by what they asked.

const (
	// longestOverdue is how late a reading may be, with the time still counting as watched.
	longestOverdue = time.Minute
	// evidenceAwaited is how long past a bake a reading is waited for.
	evidenceAwaited = 5 * time.Minute
)

// queryCalls has the simulator's name for each provider's queries.
var queryCalls = map[metric.Provider]string{metric.Prometheus: sim.QueryMetrics, metric.CloudWatch: metricsRead}

// deciding lists the metrics of a command that may fail a release.
func (c *checker) deciding(asked command.Deploy) []metric.Definition {
	named, _ := command.ResolveMetrics(asked.Metric, c.metrics()) // the command is refused for a wrong name
	return slices.DeleteFunc(named, func(d metric.Definition) bool { return d.ReportOnly })
}

func (c *checker) checkMetrics(b *bake, asked command.Deploy) {
	if asked.NoEvidence == string(orchestrator.NoEvidenceProceeds) && b.waitedForEvidence(b.ended, asked) {
		return
	}
	for _, d := range c.deciding(asked) {
		answers := b.answers[queryCalls[d.Provider]]
		switch watched := watchedBy(answers, b.began, d.Every()); {
		case queryCalls[d.Provider] == "":
		case d.Counts(): // they are kept, so one late read covers all that came before
			if len(answers) > 0 && answers[len(answers)-1].Sub(b.began)+bakeSlack < leastCompared(asked) {
				c.broken(9, "the counts of the metric %s were not read at the end of the bake", d.Name)
			}
		case len(answers) == 0:
			c.broken(9, "%s passed a bake in which the metric %s was never read", c.greenGroup().Name, d.Name)
		case watched+bakeSlack < asked.Bake:
			c.broken(9, "the metric %s was watched for %s of a bake of %s", d.Name, watched, asked.Bake)
		}
	}
}

// watchedBy is the time up to the last answer that counts. Of a long gap, only the interval does.
func watchedBy(answers []time.Time, began time.Time, every time.Duration) (watched time.Duration) {
	for i, at := range answers {
		switch {
		case i == 0: // the bake may have begun later than it could have
			watched += min(at.Sub(began), longestOverdue)
		case at.Sub(answers[i-1]) <= every+longestOverdue+bakeSlack:
			watched += at.Sub(answers[i-1])
		default:
			watched += every
		}
	}
	return watched
}

func (b *bake) waitedForEvidence(now time.Time, asked command.Deploy) bool {
	return now.Sub(b.began)+bakeSlack >= asked.Bake+evidenceAwaited
}

// evidenceRanOut means that --no-evidence may now roll the release back.
func (c *checker) evidenceRanOut() bool {
	b := c.gates.present
	return b != nil && len(c.deciding(c.flags)) > 0 && b.waitedForEvidence(c.world.Now(), c.flags)
}
