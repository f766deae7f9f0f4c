// Package report shows a release, a rehearsal or a fleet run as one HTML page
// that needs no network and no script, or as Markdown for a CI job's page.
package report

import (
	"bytes"
	"embed"
	"fmt"
	html "html/template"
	"regexp"
	"strings"
	text "text/template"
	"time"

	"github.com/cutover/cutover/internal/display"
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

//go:embed templates
var templates embed.FS

// HTML returns the page.
func (r *Report) HTML() ([]byte, error) {
	var out bytes.Buffer
	page, err := html.New("page.html").Funcs(html.FuncMap{"text": display.Text}).ParseFS(templates, "templates/page.html", "templates/style.css")
	if err == nil {
		err = page.Execute(&out, r)
	}
	return out.Bytes(), err
}

// longestMarkdown is under what GitHub takes for a comment, which is less than for a job's summary.
const longestMarkdown = 60_000

// Markdown returns the summary. One that would be too long leaves out the details of its last releases.
func (r *Report) Markdown() ([]byte, error) {
	summary, err := text.New("summary.md").Funcs(text.FuncMap{"text": display.InMarkdown, "lines": lines, "fenced": fenced}).ParseFS(templates, "templates/summary.md")
	shown := *r
	for err == nil {
		var out bytes.Buffer
		if err = summary.Execute(&out, shown); out.Len() <= longestMarkdown || len(shown.Releases) <= 1 {
			return out.Bytes(), err
		}
		shown.Releases = shown.Releases[:len(shown.Releases)/2]
		shown.Lists = append(r.Lists[:len(r.Lists):len(r.Lists)], list{"Left out", []item{{Text: "The details of some releases did not fit. The HTML report has them all."}}})
	}
	return nil, err
}

var lineBreak = regexp.MustCompile(`\s*\n\s*`)

func lines(content string) []string { return lineBreak.Split(content, -1) }

var backticks = regexp.MustCompile("`+")

// fenced is a block of code that nothing inside can end.
func fenced(content string) string {
	fence := "```"
	for _, run := range backticks.FindAllString(content, -1) {
		fence = strings.Repeat("`", max(len(fence), len(run)+1))
	}
	return fmt.Sprintf("%stext\n%s\n%[1]s", fence, display.Text(content))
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
