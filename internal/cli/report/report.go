// Package report shows a release, a rehearsal or a fleet run as one HTML page
// that needs no network and no script, or as Markdown for a CI job's page.
//
// It is part of the command line, and may import any package but the steps and the parent package
// cli.
package report

import (
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/cli/display"
)

// Report is ready to be written in either format.
type Report struct {
	summary
	// Table has a row for each run or service, whose details are among the Releases.
	Table    *table
	Overview *chart
	Lists    []list
	Releases []release
}

// summary heads a report, or a release in one.
type summary struct {
	Title, Outcome, Lede string
	Tone                 tone
	Figures              []figure
	Acts                 []act
}

// tone is a class in the style sheet.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	caution tone = "caution"
	neutral tone = "neutral"
)

type figure struct{ Name, Value string }

type table struct {
	Columns []string
	Rows    []tableRow
}

// tableRow's second cell is an ending, and Link the ID of a release.
type tableRow struct {
	Cells []string
	Tone  tone
	Link  string
}

type list struct {
	Title string
	Items []item
}

type item struct{ Name, Text, Aside string }

const leftOut = "Left out"

func (r *Report) addItem(title string, i item) {
	if len(r.Lists) == 0 || r.Lists[len(r.Lists)-1].Title != title {
		r.Lists = append(r.Lists, list{Title: title})
	}
	last := &r.Lists[len(r.Lists)-1]
	last.Items = append(last.Items, i)
}

// sentence makes one of a message's first line.
func sentence(message string) string {
	line, _, _ := strings.Cut(message, "\n")
	return strings.ToUpper(line[:min(len(line), 1)]) + strings.TrimSuffix(line[min(len(line), 1):], ".") + "."
}

// clock is a time from a start, as 4:05 or 1:04:05.
func clock(seconds int) string {
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%d:%02d", seconds/60, seconds%60)
}

func lasting(seconds int) string { return display.Duration(time.Duration(seconds) * time.Second) }

func secondsFrom(start, end time.Time) int {
	return int(max(end.Sub(start), 0).Round(time.Second) / time.Second)
}
