package judge

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/sim"
)

// This file plays one bake: the simulator's bursts, metrics that come late, and the judge at its own pace.

const (
	scrape   = 15 * time.Second
	poll     = 2 * time.Second
	blueSize = 4
	// pastTheEnd is how long a bake is kept open for evidence.
	pastTheEnd = 5 * time.Minute
)

var noon = time.Date(2030, time.July, 6, 12, 0, 0, 0, time.UTC)

// service is a model. Green gets its share in the minute after noon.
type service struct {
	perSecond, share float64
	greenSize        int
	bake             time.Duration
	// base is blue's error rate between bursts, and worse what green adds to it.
	base, worse      float64
	shared, instance *sim.Incidents
	client           *sim.Storms
	// jitter is the deviation of the logarithm of a minute's latency, and slower is green's multiple of blue's.
	jitter, slower float64
	// own is incidents in which the load balancer itself answers with a 5xx.
	own       *sim.Incidents
	passEarly bool
}

type outcome struct {
	finding Finding
	after   time.Duration
}

// traffic is drawn as it is needed, in windows from a Baseline before noon.
type traffic struct {
	service
	random      *rand.Rand
	began       time.Time
	green, blue side
	shared      *sim.IncidentCourse
}

type side struct {
	Counts
	incidents []*sim.IncidentCourse
	storms    *sim.StormCourse
}

func (s service) start(seed uint64) *traffic {
	t := &traffic{service: s, random: rand.New(rand.NewPCG(seed, 17))}
	t.began = noon.Add(time.Duration(t.random.Float64() * float64(time.Minute)))
	if s.shared != nil {
		t.shared = s.shared.Begin(timeOf(0), t.random)
	}
	t.green, t.blue = t.newSide(s.greenSize), t.newSide(blueSize)
	return t
}

func (t *traffic) newSide(size int) (s side) {
	s.Instances = make([][]Count, size)
	for i := 0; t.instance != nil && i < size; i++ {
		s.incidents = append(s.incidents, t.instance.Begin(timeOf(0), t.random))
	}
	if t.client != nil {
		s.storms = t.client.Begin(t.random)
	}
	return s
}

func timeOf(window int) time.Time { return noon.Add(time.Duration(window)*scrape - Baseline) }
func windowAt(at time.Time) int   { return int(at.Sub(timeOf(0)) / scrape) }

func (t *traffic) drawUpTo(end int) {
	for window := len(t.green.All); window < end; window++ {
		from, rate := timeOf(window), t.base
		if t.shared != nil {
			rate += t.shared.Share(from, scrape)
		}
		shifted := min(max(from.Add(scrape).Sub(t.began), 0), scrape)
		toGreen := t.perSecond * t.share * shifted.Seconds()
		t.draw(&t.green, from, toGreen, rate+t.worse)
		t.draw(&t.blue, from, t.perSecond*scrape.Seconds()-toGreen, rate)
	}
}

func (t *traffic) draw(s *side, from time.Time, requests, rate float64) {
	window, each := len(s.All), requests/float64(len(s.Instances))
	var all Count
	for i := range s.Instances {
		own := rate
		if s.incidents != nil {
			own += s.incidents[i].Share(from, scrape)
		}
		failed := t.poisson(each * min(own, 1))
		count := Count{failed + t.poisson(each*max(1-own, 0)), failed}
		s.Instances[i], all = append(s.Instances[i], count), all.plus(count)
	}
	if s.storms != nil {
		for range s.storms.Failing(from, scrape, int(all.Requests)) {
			struck := &s.Instances[t.random.IntN(len(s.Instances))][window]
			*struck, all = struck.plus(Count{1, 1}), all.plus(Count{1, 1})
		}
	}
	s.All, s.Known = append(s.All, all), append(s.Known, true)
}

func (t *traffic) poisson(mean float64) (n float64) {
	if mean > 50 {
		return math.Round(mean + math.Sqrt(mean)*t.random.NormFloat64())
	}
	for left := mean - t.random.ExpFloat64(); left > 0; left -= t.random.ExpFloat64() {
		n++
	}
	return n
}

// watch reads at the first poll at which that is due, and ends the bake as the gate does.
func (t *traffic) watch(look func(now time.Time) (verdict Verdict, next time.Time)) outcome {
	for after := time.Duration(0); ; {
		verdict, next := look(t.began.Add(after))
		passes := verdict.Finding == Alike && verdict.Lacking == "" && !verdict.Doubtful && after >= t.bake
		if verdict.Finding == Worse || passes || t.passEarly && verdict.Proven || after >= t.bake+pastTheEnd {
			return outcome{verdict.Finding, after}
		}
		after = (next.Sub(t.began) + poll - 1).Truncate(poll)
	}
}

// byPrometheus has each window one scrape after its end.
func (t *traffic) byPrometheus() outcome {
	ledger, bake := NewLedger(t.began, scrape), Bake{t.bake, t.began.Add(t.bake)}
	read := Read{BlueIsIdle: t.share == 1}
	t.drawUpTo(windowAt(noon))
	ledger.Before = Sum(t.blue.All[:windowAt(noon)])
	return t.watch(func(now time.Time) (Verdict, time.Time) {
		read.Span = ledger.Span(now)
		start := windowAt(read.Span.Start)
		end := max(min(windowAt(read.Span.End), windowAt(now.Add(-scrape))), start)
		t.drawUpTo(end)
		t.green.copyTo(&read.Green, start, end)
		t.blue.copyTo(&read.Blue, start, end)
		return ledger.Judge(read, bake, now), ledger.NextRead(read.Span, now, scrape)
	})
}

func (s *side) copyTo(c *Counts, start, end int) {
	c.Known, c.All, c.Instances = s.Known[start:end], s.All[start:end], c.Instances[:0]
	for _, instance := range s.Instances {
		c.Instances = append(c.Instances, instance[start:end])
	}
}

// published is a metric's minutes, each of which comes 1 to 3 minutes after its end.
type published struct {
	minutes, shown []cloud.Minute
	at             []time.Time
	// sure is how many of the first are all there.
	sure int
}

func (t *traffic) publish(p *published, start time.Time, c Count, times float64) {
	if c.Requests == 0 {
		return
	}
	latency := 40e6 * times * math.Exp(t.jitter*t.random.NormFloat64())
	minute := cloud.Minute{Start: start, Requests: int(c.Requests), Errors: int(c.Errors)}
	minute.Latency = time.Duration(latency)
	p.minutes = append(p.minutes, minute)
	p.at = append(p.at, start.Add(2*time.Minute+time.Duration(t.random.IntN(121))*time.Second))
}

func (p *published) by(now time.Time) []cloud.Minute {
	p.shown = p.shown[:p.sure]
	for i := p.sure; i < len(p.minutes); i++ {
		if !now.Before(p.at[i]) {
			if p.shown = append(p.shown, p.minutes[i]); i == p.sure {
				p.sure++
			}
		}
	}
	return p.shown
}

func (t *traffic) byBalancer() outcome {
	var own, blue, green published
	var outages *sim.IncidentCourse
	if t.own != nil {
		outages = t.own.Begin(timeOf(0), t.random)
	}
	const perMinute = int(time.Minute / scrape)
	end := perMinute
	return t.watch(func(now time.Time) (Verdict, time.Time) {
		for ; end <= windowAt(now); end += perMinute {
			t.drawUpTo(end)
			start := timeOf(end - perMinute)
			greens, blues := last(t.green.All, end, perMinute), last(t.blue.All, end, perMinute)
			whole := Count{Requests: greens.Requests + blues.Requests}
			if outages != nil {
				whole.Errors = t.poisson(whole.Requests * outages.Share(start, time.Minute))
			}
			t.publish(&green, start, greens, t.slower)
			t.publish(&blue, start, blues, 1)
			t.publish(&own, start, whole, 1)
		}
		return Balancer{
			Own: own.by(now), Blue: blue.by(now), Green: green.by(now),
			Shifted: t.began, Began: t.began, BlueIsIdle: t.share == 1,
		}.Judge(now), now.Add(BalancerEvery)
	})
}
