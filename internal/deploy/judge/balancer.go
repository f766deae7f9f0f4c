package judge

import (
	"fmt"
	"sort"
	"time"

	"github.com/cutover/cutover/cloud"
)

const (
	// BalancerEvery paces the reads of a load balancer's metrics, which CloudWatch bills.
	BalancerEvery = 30 * time.Second
	// Baseline is how much of blue's past is read, to stand in for it.
	Baseline = 15 * time.Minute
	// leastMinutes is what a pass needs of a load balancer's metrics.
	leastMinutes = 3
	// The balancer's own errors may be another service's, so they count only from this share of green's requests.
	leastBalancerRise = 0.01
)

// Balancer is the metrics of an Application Load Balancer, from the Baseline on, with the oldest minute first.
type Balancer struct {
	// Own is the load balancer's as a whole. Blue and Green are their target groups'.
	Own, Blue, Green []cloud.Minute
	// Shifted is when green first got traffic, and Began when this bake did.
	Shifted, Began time.Time
	// BlueIsIdle lets blue's earlier minutes stand in.
	BlueIsIdle bool
}

// Judge goes through the whole bake, since a late minute may have changed any part of it.
func (b Balancer) Judge(now time.Time) Verdict {
	from := b.Began.Truncate(time.Minute)
	blueBefore, blue := split(whole(b.Blue), from)
	_, green := split(whole(b.Green), from)
	_, own := split(whole(b.Own), from)
	ownBefore, _ := split(whole(b.Own), b.Shifted.Truncate(time.Minute))
	if b.BlueIsIdle {
		blue = blueBefore
	}
	minutes := max(int(now.Sub(from)/time.Minute), 0)
	greens := byMinute(green, from, minutes)

	tally, verdict := b.judgeTargets(greens, byMinute(blue, from, minutes), Total(blueBefore))
	if verdict.Finding == Worse {
		return verdict
	}
	ownErrors := judgeOwn(byMinute(own, from, minutes), greens, Total(ownBefore))
	slow, fast := latencyOf(green), latencyOf(blue)
	have := min(slow.minutes, fast.minutes, len(own))
	switch verdict.Finding = TooLittle; {
	case ownErrors.Finding == Worse:
		verdict.Finding, verdict.Words = Worse, ownErrors.Words
	case slow.slowerThan(fast):
		verdict.Finding = Worse
		verdict.Words = fmt.Sprintf("green took %s to answer, and blue %s", slow.typical(), fast.typical())
	case have < leastMinutes:
		verdict.Words = fmt.Sprintf("metrics have come for %d of the %d whole minutes needed", have, leastMinutes)
	case tally.hasFewRequests():
		verdict.Words = tally.fewRequests()
	case hasStopped(green, now):
		verdict.Words = "green's metrics have stopped coming"
	case !b.BlueIsIdle && hasStopped(blue, now):
		verdict.Words = "blue's metrics have stopped coming"
	default:
		verdict.Finding = Alike
		verdict.Doubtful = tally.Doubt > 0 || ownErrors.Doubtful || slow.looksSlowerThan(fast)
		verdict.Proven = tally.proven() && !verdict.Doubtful
		verdict.Words = fmt.Sprintf(
			"green is no worse than blue: %.2f%% against %.2f%% of 5xx, and %s against %s, over %.0f requests",
			100*tally.Green.Rate(), 100*tally.Blue.Rate(), slow.typical(), fast.typical(), tally.Green.Requests)
	}
	return verdict
}

func hasStopped(minutes []cloud.Minute, now time.Time) bool {
	return now.Sub(minutes[len(minutes)-1].Start.Add(time.Minute)) > oldestData
}

func (b Balancer) judgeTargets(green, blue []Count, before Count) (tally Tally, latest Verdict) {
	for i := range green {
		var against, lately Count
		if b.BlueIsIdle {
			against, lately = before, before
			tally.addAlone(green[i], before)
		} else {
			if i < len(blue) {
				against, lately = blue[i], last(blue, i+1, shownMinutes)
			}
			tally.add(green[i], against)
		}
		if tally.worse() {
			return tally, failure(last(green, i+1, shownMinutes), lately, "a 5xx")
		}
		if bothBusy(green[i], against) {
			latest.Green, latest.Blue = green[i], against
		}
	}
	return tally, latest
}

// judgeOwn holds the balancer's own 5xx to their rate before green had traffic. AWS does not say whose they are.
func judgeOwn(own, green []Count, before Count) Verdict {
	// A request that no target took is not counted as one.
	withUntaken := func(c Count) Count { return Count{c.Requests + c.Errors, c.Errors} }
	before = withUntaken(before)
	evidence, doubt := 0.0, 0
	for i, minute := range own {
		during, usual := withUntaken(minute), before
		if usual.Requests == 0 {
			usual.Requests = during.Requests
		}
		// The extra errors are laid at green's door, to see how much they matter.
		blamed := Count{Errors: max(during.Errors-usual.Rate()*during.Requests, 0)}
		if blamed.Requests = blamed.Errors; i < len(green) {
			blamed.Requests += green[i].Requests
		}
		// Never the steep cap: at a small weight, any burst is large beside green's requests.
		most := groupRule.cap
		if blamed.Rate() < leastBalancerRise {
			most = 1
		}
		factor := groupRule.cappedAt(most, during, usual.atWorst())
		if evidence = groupRule.after(evidence, i+1, factor); evidence >= groupRule.limit {
			lately := withUntaken(last(own, i+1, shownMinutes))
			return Verdict{Finding: Worse, Words: fmt.Sprintf(
				"the load balancer itself answered %.0f requests with a 5xx (%.2f%%), and %.2f%% before green had traffic",
				lately.Errors,
				100*lately.Rate(),
				100*before.Rate(),
			)}
		}
		if doubt--; factor >= groupRule.cap {
			doubt = doubtLasts
		}
	}
	return Verdict{Finding: Alike, Doubtful: doubt > 0}
}

// Total adds the minutes up.
func Total(minutes []cloud.Minute) (total Count) {
	for _, m := range minutes {
		total = total.plus(countOf(m))
	}
	return total
}

func countOf(m cloud.Minute) Count { return Count{float64(m.Requests), float64(m.Errors)} }

// whole leaves out the newest point, which may be a part of its minute.
func whole(minutes []cloud.Minute) []cloud.Minute { return minutes[:max(len(minutes)-1, 0)] }

func split(minutes []cloud.Minute, at time.Time) (before, after []cloud.Minute) {
	i := sort.Search(len(minutes), func(i int) bool { return !minutes[i].Start.Before(at) })
	return minutes[:i], minutes[i:]
}

// byMinute has a count for each minute from a time on, up to the last that has come, and at most so many.
func byMinute(minutes []cloud.Minute, from time.Time, most int) []Count {
	counts, end := make([]Count, most), 0
	for _, m := range minutes {
		if i := int(m.Start.Sub(from) / time.Minute); i >= 0 && i < most {
			counts[i], end = countOf(m), i+1
		}
	}
	return counts[:end]
}
