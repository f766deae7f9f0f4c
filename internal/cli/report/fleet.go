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
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// mostDetailed bounds the size of a fleet's page, and the reads that it takes.
const mostDetailed = 25

// OfFleet is the report of a fleet run. It asks for the history of the services
// that it shows in detail: those that failed, and then the others in order.
func OfFleet(run *fleet.Run, now time.Time, history func(*fleet.Member) ([]*cutover.Release, error)) *Report {
	took := secondsFrom(run.Started, cmp.Or(run.Ended, now))
	report := &Report{
		summary: summary{
			Title:   "Fleet run of " + display.ServicesIn(run),
			Outcome: "succeeded",
			Tone:    good,
			Lede:    sentence(run.Summary()),
			Figures: present(
				figure{"Started", display.Stamp(run.Started)},
				timeTaken(run.Ended, took),
				figure{"Process", run.StartedBy},
				figure{"Aborted", run.Abort},
				pauseOf(run),
			),
		},
		Table:    &table{Columns: []string{"Service", "Ending", "Version", "Took", "Message"}},
		Overview: overview(run, newAxis(took), now),
	}
	report.Acts = actsOf(run.Started, run.Actor, nil)
	for next, approval := range run.ApprovedBefore {
		report.Acts = append(report.Acts, actOf("Approved before "+next, approval.Time, approval.Actor))
	}
	if run.AbortedBy != nil {
		report.Acts = append(report.Acts, act{Done: "Aborted", Actor: run.AbortedBy.Tidied()})
	}
	if run.Ended.IsZero() {
		if report.Outcome, report.Tone = "unfinished", neutral; run.PauseID() != "" {
			report.Outcome = "paused"
		}
	} else if run.Err() != nil {
		report.Outcome, report.Tone = "failed", bad
	}
	links := report.addDetails(run, now, history)
	for _, m := range run.Members {
		took, message := "", ""
		if !m.Began.IsZero() {
			took = lasting(secondsFrom(m.Began, cmp.Or(m.Ended, run.Ended, now)))
		}
		if until := m.Hold.Until; !until.IsZero() {
			message = "paused until " + display.Stamp(until)
		} else if !m.State.Good() {
			message = gist(m.Message)
		} else if m.HookMissed {
			message = "a hook failed or was skipped"
		}
		report.Table.Rows = append(
			report.Table.Rows,
			tableRow{
				Cells: []string{m.Label(), m.State.Words(), m.Version, took, message},
				Tone:  toneOfMember(m),
				Link:  links[m],
			},
		)
	}
	return report
}

func pauseOf(run *fleet.Run) figure {
	if !run.Paused() {
		return figure{}
	}
	return figure{"Paused before " + run.Pause.Before, "until " + display.Stamp(run.Pause.Until)}
}

// gist is a rollback's cause, or else all that was said.
func gist(message string) string {
	if _, cause, found := strings.Cut(message, "\nCause: "); found {
		return lines(cause)[0]
	}
	return message
}

func toneOfMember(m *fleet.Member) tone {
	switch {
	case m.State.Good():
		return good
	case m.State == fleet.NeedsPerson, m.State == fleet.Reverted:
		return caution
	case m.State.Failed():
		return bad
	default:
		return neutral
	}
}

func overview(run *fleet.Run, on axis, now time.Time) *chart {
	c := &chart{Title: "Services", axis: on}
	span := func(from, until time.Time) timeline.Span {
		return timeline.Span{
			From:  secondsFrom(run.Started, from),
			Until: secondsFrom(run.Started, cmp.Or(until, run.Ended, now)),
		}
	}
	draw := func(r *row, span timeline.Span, class, words string) {
		r.Bars = append(r.Bars, on.bar(span, class, words))
		if !slices.ContainsFunc(c.Legend, func(b bar) bool { return b.Text == words }) {
			c.Legend = append(c.Legend, bar{Class: class, Text: words})
		}
	}
	for i, m := range run.Members {
		staged, beginsStage := run.Members[len(run.Members)-1].Stage > 0, i == 0 || m.Stage != run.Members[i-1].Stage
		if staged && beginsStage {
			c.Rows = append(c.Rows, row{Class: "group", Label: fmt.Sprintf("wave %d in %s", m.Wave, m.Place.Region)})
		}
		r := row{Label: m.Label(), Aside: m.State.Words()}
		if waited := span(m.Ready, cmp.Or(m.Began, m.Ended)); !m.Ready.IsZero() && waited.Until > waited.From {
			draw(&r, waited, timeline.Pending, "waiting for quota")
		}
		if class := string(toneOfMember(m)); !m.Began.IsZero() {
			if m.State == fleet.Running {
				class = underWay
			}
			draw(&r, span(m.Began, m.Ended), class, m.State.Words())
		}
		c.Rows = append(c.Rows, r)
	}
	return c
}

// addDetails returns the ID of each member's first release.
func (r *Report) addDetails(
	run *fleet.Run,
	now time.Time,
	history func(*fleet.Member) ([]*cutover.Release, error),
) map[*fleet.Member]string {
	var troubled, others []*fleet.Member
	for _, m := range run.Members {
		if m.State.Failed() && !m.Began.IsZero() {
			troubled = append(troubled, m)
		} else if !m.Began.IsZero() && m.State != fleet.UpToDate {
			others = append(others, m)
		}
	}
	began, links := append(troubled, others...), map[*fleet.Member]string{}
	if len(began) > mostDetailed {
		r.addItem(
			leftOut,
			item{
				Text: fmt.Sprintf(
					"The details of %d of the %d services that began. `cutover report SERVICE` has them.",
					len(began)-mostDetailed, len(began)),
			},
		)
	}
	for _, m := range began[:min(len(began), mostDetailed)] {
		releases, err := history(m)
		if err != nil {
			r.addItem(leftOut, item{Name: m.Label(), Text: err.Error()})
		}
		for _, release := range slices.Backward(releases) {
			if partOf(run, m, release) {
				described := describe(release, now)
				described.ID = fmt.Sprint("release-", len(r.Releases)+1)
				described.Open = len(r.Releases) == 0 && m.State.Failed()
				links[m], r.Releases = cmp.Or(links[m], described.ID), append(r.Releases, described)
			}
		}
	}
	return links
}

// partOf goes by time where the run has no id: for a release under way, and for one that it then rolled back.
func partOf(run *fleet.Run, m *fleet.Member, release *cutover.Release) bool {
	beganLater := !m.Ended.IsZero() && release.Started.After(m.Ended)
	during := !release.Started.Before(run.Started) && !beganLater
	idUnknown := m.ReleaseID == "" || m.Reverting
	matchesByTime := during && idUnknown && release.Plan.Kind != orchestrator.KindRetire
	return release.ID == m.ReleaseID || matchesByTime
}
