package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/deploy/timeline"
	"github.com/cutover/cutover/orchestrator"
)

// release is one release's part of a Report.
type release struct {
	summary
	ID string
	// Open says that it is shown unfolded among others.
	Open bool
	// Reasons are why it ended as it did.
	Reasons  []item
	Commands []item
	Charts   []chart
	Steps    []step
	Readings []reading
	Evidence []item
	Notes    []string
}

// OfRelease is the report of a release. One that has not ended is shown up to now.
func OfRelease(r *cutover.Release, now time.Time) *Report {
	described := describe(r, now)
	return &Report{summary: described.summary, Releases: []release{described}}
}

var tones = map[orchestrator.State]tone{
	orchestrator.StateSucceeded:   good,
	orchestrator.StateRolledBack:  bad,
	orchestrator.StateRollingBack: bad,
	orchestrator.StateNeedsPerson: caution,
}

func describe(r *cutover.Release, now time.Time) release {
	course := timeline.Decode(r.Timeline)
	took := secondsFrom(r.Started, cmp.Or(r.Ended, now))
	d := release{
		ID:      r.ID,
		Notes:   unlabelled(slices.Concat(r.Report, r.Plan.Warnings)),
		summary: summary{Title: title(r), Outcome: display.Outcome(r), Tone: cmp.Or(tones[r.State], neutral)},
	}
	blue, green := figure{"Blue", r.Plan.Blue}, figure{"Green", r.Plan.Green}
	if r.Plan.InPlace {
		blue, green = figure{"In place in", r.Plan.Blue}, figure{}
	}
	d.Figures = present(
		figure{"Started", display.Stamp(r.Started)},
		timeTaken(r.Ended, took),
		blue,
		green,
		figure{"Account", r.Plan.Account},
		figure{"Region", r.Plan.Region},
		figure{"Process", r.StartedBy},
	)
	d.Acts = actsOf(r.Started, r.Actor, r.Decisions)
	evidence := cmp.Or(r.Evidence, &orchestrator.Evidence{})
	d.Reasons = slices.DeleteFunc(
		[]item{
			{Name: "Cause", Text: r.Cause},
			{Name: "It stopped because", Text: r.Trouble},
			{Name: "Likely cause", Text: evidence.LikelyCause},
		},
		func(i item) bool { return i.Text == "" },
	)
	for _, advice := range r.Advice {
		d.Commands = append(d.Commands, item{Name: "To " + advice.To, Text: advice.Command})
	}
	for _, section := range display.EvidenceSections(evidence) {
		d.Evidence = append(d.Evidence, item{Name: section.Title, Text: section.Text})
	}
	if len(course.Steps) == 0 {
		d.Notes = append(d.Notes,
			"No timeline is stored with this release: the build that ran it kept none, or it has only just begun.")
	}
	on := newAxis(took)
	d.Steps, d.Readings = stepsOf(r, course, took), append(readingsOf(r, course), measuredBy(r)...)
	d.Charts = slices.DeleteFunc(
		[]chart{
			stepChart(on, d.Steps, course),
			trafficChart(on, r, course),
			gateChart(on, course),
			readingChart(on, r, course),
			instanceChart(on, course),
		},
		func(c chart) bool { return len(c.Rows) == 0 },
	)
	return d
}

// unlabelled takes off the label that a report gives every note anyway.
func unlabelled(lines []string) (notes []string) {
	for _, line := range lines {
		notes = append(notes, strings.TrimPrefix(strings.TrimPrefix(line, "Note: "), "Warning: "))
	}
	return notes
}

func title(r *cutover.Release) string {
	switch r.Plan.Kind {
	case orchestrator.KindDestroy:
		return "Removal of " + r.Spec.Service
	case orchestrator.KindRetire:
		return "Clean-up of " + r.Spec.Service
	case orchestrator.KindRollback:
		return fmt.Sprintf("Release %d of %s: back to %s", r.Number, r.Spec.Service, r.Plan.Version)
	default:
		return fmt.Sprintf("Release %d of %s: %s", r.Number, r.Spec.Service, r.Plan.Version)
	}
}

func timeTaken(ended time.Time, seconds int) figure {
	if ended.IsZero() {
		return figure{"So far", lasting(seconds)}
	}
	return figure{"Took", lasting(seconds)}
}

func present(figures ...figure) []figure {
	return slices.DeleteFunc(figures, func(f figure) bool { return f.Value == "" })
}
