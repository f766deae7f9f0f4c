package orchestrator

import (
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/deploy/timeline"
)

// This file keeps Release.Timeline. What a step sees waits in memory for a save
// that is due anyway, so the timeline costs no call. A process with no memory
// stores what it saw in the Advance that saves.

// unsaved is what a holder has seen of one release since its last save.
type unsaved struct {
	release  string
	looks    []timeline.Look
	readings timeline.Timeline
	samples  []timeline.Sample
}

// mostUnsaved bounds the memory under a long lease.
const mostUnsaved = 256

func (r *Run) unsaved() *unsaved {
	if r.holder.seen.release != r.Release.ID {
		r.holder.seen = unsaved{release: r.Release.ID}
	}
	return &r.holder.seen
}

func (r *Run) second() int { return int(max(r.Now().Sub(r.Release.Started), 0) / time.Second) }

// Gauge keeps a gate's reading for reports. The verdict is "pass", "wait" or "fail".
func (r *Run) Gauge(gate, verdict, text string) {
	r.unsaved().readings.Read(
		timeline.Reading{
			Gate:    gate,
			Step:    r.Release.Step,
			From:    r.second(),
			Until:   r.second(),
			Verdict: verdict,
			Text:    text,
		},
	)
}

func (r *Run) noteSnapshot(snapshot *Snapshot) {
	if len(snapshot.Groups) == 0 {
		return // the step may not have looked
	}
	look := timeline.Look{At: r.second()}
	for _, group := range snapshot.Groups {
		sight := timeline.Sight{Name: group.Name, Role: group.Role, Healthy: group.Healthy, Traffic: group.Traffic}
		if r.Release.Plan.InPlace {
			sight.Name += "/" + group.Role // a timeline has each name once, and the group is here once for each role
		}
		for _, instance := range group.Instances {
			sight.Instances = append(sight.Instances, instance.ID)
			sight.States = append(sight.States, instance.inTimeline())
			look.Targets = look.Targets || len(instance.Targets) > 0
		}
		look.Groups = append(look.Groups, sight)
	}
	seen := r.unsaved()
	seen.looks = append(seen.looks[:min(len(seen.looks), mostUnsaved-1)], look)
}

// inTimeline goes by the worst of the instance's target groups.
func (i InstanceState) inTimeline() string {
	in := func(state string) bool {
		return slices.ContainsFunc(i.Targets, func(t TargetState) bool { return strings.HasSuffix(t.State, state) })
	}
	switch {
	case i.Lifecycle == "Pending:Wait":
		return timeline.Hook
	case strings.HasPrefix(i.Lifecycle, "Pending"):
		return timeline.Pending
	case in("draining"):
		return timeline.Draining
	case strings.HasPrefix(i.Lifecycle, "Terminat"):
		return timeline.Ending
	case in("unhealthy"):
		return timeline.Unhealthy
	case in("initial"):
		return timeline.Checking
	case in("healthy"):
		return timeline.Healthy
	default:
		return timeline.Running
	}
}

// writeTimeline brings the timeline up to date, for a save that is about to be made.
func (r *Run) writeTimeline() {
	release, seen, t := r.Release, r.unsaved(), timeline.Decode(r.Release.Timeline)
	if len(t.Steps) == 0 && r.loadedAt == timeline.Step(0, false) {
		t.Enter(0, r.loadedAt)
	}
	for _, look := range seen.looks {
		t.See(look)
	}
	for _, reading := range seen.readings.Readings {
		t.Read(reading)
	}
	for _, sample := range seen.samples {
		t.Measure(sample)
	}
	if r.tookOver {
		t.TakeOver(r.second())
	}
	if release.moving() {
		t.Enter(r.second(), timeline.Step(release.Step, release.Undoing))
	} else if release.State == StateNeedsPerson {
		t.Enter(r.second(), timeline.Stopped)
	}
	release.Timeline = t.Encode()
}
