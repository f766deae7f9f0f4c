package rehearsal

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/timeline"
)

// The names of the runs.
const (
	planned          = "planned"
	broken           = "broken"
	diesLate         = "dies-late"
	failsRequests    = "fails-requests"
	fullZone         = "full-zone"
	throttled        = "throttled"
	killed           = "killed"
	killedInRollback = "killed-in-rollback"
)

const throttledShare = 0.3

// trial is what a run does to the release.
type trial struct {
	name, title string
	image       string
	// bad says that the release ought not to go live.
	bad   bool
	lines []*line
}

var asPlanned = trial{name: planned, title: "as planned", image: newImage}

// failureTrials are the trials after the first, whose course says when late is.
func (s setup) failureTrials(first Run) []trial {
	trials := []trial{
		{name: broken, title: "a broken AMI", image: brokenImage, bad: true},
		{
			name:  diesLate,
			title: "an AMI that dies late",
			image: newImage,
			bad:   true,
			lines: []*line{s.lateDeath(first)},
		},
		s.failingRequests(),
		s.zoneRunsFull(),
		{name: throttled, title: fmt.Sprintf("%.0f%% of calls throttled", 100*throttledShare), image: newImage},
		{name: killed, title: "a kill at every step", image: newImage, lines: []*line{newLine("kill-at-each-step")}},
		{
			name:  killedInRollback,
			title: "a broken AMI, and those kills",
			image: brokenImage,
			bad:   true,
			lines: []*line{newLine("kill-at-each-step")},
		},
	}
	return slices.DeleteFunc(trials, func(t trial) bool { return t.name == failsRequests && s.rate() == 0 })
}

// lateDeath comes as blue is detached, or where none is, half-way through the last bake.
// In place, it comes as the last old instance leaves service, or for workers in the bake before that.
func (s setup) lateDeath(first Run) *line {
	if s.inPlace {
		after := first.exchangeTook + time.Second
		if len(s.blue.TargetGroups) == 0 {
			after = max(first.exchangeTook-s.spec.Bake/2, 0)
		}
		return newLine("when launched blue --after %s then break blue --image %s", short(after), newImage)
	}
	if len(s.blue.TargetGroups) > 0 && (!s.weighted() || s.spec.KeepOld == 0) {
		return newLine("when detached blue then break green")
	}
	created, last := first.span("create-green"), cmp.Or(first.span("bake"), first.span("wait-health"))
	at := last.Until - int(min(seconds(last.Until-last.From), s.spec.Bake)/2/time.Second)
	return newLine("when created green --after %s then break green", short(seconds(max(at-created.From, 0))))
}

func (s setup) failingRequests() trial {
	t := trial{
		name:  failsRequests,
		title: fmt.Sprintf("an AMI that fails %.0f%% of requests", 100*buggyFails),
		image: buggyImage,
		bad:   true,
	}
	first := "healthy green"
	if s.weighted() {
		first = "shifted green"
	} else if s.inPlace {
		first = "healthy blue"
	}
	for _, a := range s.alarms {
		if a.blind == "" {
			t.lines = append(t.lines,
				newLine("when %s --after %s then gate %s ALARM", first, short(a.takes), word(a.name)))
		}
	}
	return t
}

func (s setup) zoneRunsFull() trial {
	zone := s.greensZones()[0]
	return trial{
		name:  fullZone,
		title: zone + " is full",
		image: newImage,
		lines: []*line{newLine("full us-east-1%s", s.letters(zone))},
	}
}

// greensZones lists those that green launches in, without a fallback.
func (s setup) greensZones() []string {
	ids := s.spec.Subnets
	if len(ids) == 0 {
		ids = s.blue.Subnets
	}
	s.subnets = slices.DeleteFunc(slices.Clone(s.subnets), func(subnet cloud.Subnet) bool {
		return !slices.Contains(ids, subnet.ID)
	})
	return s.zones()
}

// script is a trial's whole scenario.
func (s setup) script(t trial) string {
	return text(s.account(t.name == throttled)) + "\n" + text(s.course(t))
}

// course is the lines that follow the account's.
func (s setup) course(t trial) []*line {
	var lines []*line
	if s.spec.Compare || s.hasCounts() {
		lines = append(lines, newLine("wait 5m # so that blue has metrics"))
	}
	if len(s.spec.PauseAt) > 0 {
		lines = append(lines, newLine("promote-each-pause --after %s", short(s.pause())))
	}
	return slices.Concat(lines, t.lines, []*line{s.deploy(t.image)})
}

func text(lines []*line) string {
	return strings.Join(each(lines, func(l *line) string { return l.String() + "\n" }), "")
}

// span is the last time that the run was doing a step whose name starts so.
func (r Run) span(step string) (last timeline.Span) {
	if r.Release == nil {
		return last
	}
	for _, span := range timeline.Decode(r.Release.Timeline).Steps.Spans(int(r.Release.Ended.Sub(r.Release.Started) / time.Second)) {
		if i, undoing := timeline.ParseStep(span.Value); i >= 0 && !undoing &&
			strings.HasPrefix(r.Release.Plan.Steps[i].Name, step) {
			last = span
		}
	}
	return last
}
