package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/cutover/cutover/internal/deploy/timeline"
)

// chart is rows of bars on one axis of time. Places and sizes are in percent.
type chart struct {
	Title string
	axis
	Legend []bar
	Rows   []row
}

type axis struct {
	Ticks []bar
	// Pitch is the distance between ticks.
	Pitch float64
	end   int
}

type row struct {
	// Class is "" for a lane; the others are in the style sheet.
	Class        string
	Label, Aside string
	Bars         []bar
	Plot         *plot
}

type bar struct {
	Left, Width, Height float64
	Class               string
	// Text is drawn on the bar, and Title shown to a pointer and a screen reader.
	Text, Title string
}

const mostTicks = 6

func newAxis(end int) axis {
	a, every := axis{end: max(end, 1)}, 1
	for _, every = range []int{1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 2 * 3600, 6 * 3600, 12 * 3600} {
		if a.end/every < mostTicks {
			break
		}
	}
	for a.end/every >= mostTicks {
		every *= 2
	}
	a.Pitch = a.percent(every)
	for at := 0; a.percent(at) < 92; at += every {
		a.Ticks = append(a.Ticks, bar{Left: a.percent(at), Text: clock(at)})
	}
	return a
}

func (a axis) percent(seconds int) float64 {
	return math.Round(1e5*float64(min(max(seconds, 0), a.end))/float64(a.end)) / 1e3
}

// letterWidth is that of a letter on a bar, on a phone.
const letterWidth = 2.1

// bar has its words drawn on it only where they fit.
func (a axis) bar(span timeline.Span, class, words string) bar {
	b := bar{
		Left:  a.percent(span.From),
		Width: a.percent(span.Until - span.From),
		Class: class,
		Title: fmt.Sprintf("%s to %s: %s", clock(span.From), clock(span.Until), words),
	}
	if b.Width > letterWidth*float64(len(words)+1) {
		b.Text = words
	}
	return b
}

// levels draws a track of numbers as heights, of which full is the whole row's.
func (a axis) levels(track timeline.Track, full int, class, unit string) (bars []bar) {
	for _, span := range track.Spans(a.end) {
		if level, _ := strconv.Atoi(span.Value); level > 0 && span.Until > span.From {
			b := a.bar(span, class, span.Value+unit)
			b.Height = math.Ceil(100 * float64(min(level, full)) / float64(max(full, 1)))
			bars = append(bars, b)
		}
	}
	return bars
}

func highest(track timeline.Track) (most int) {
	for _, change := range track {
		level, _ := strconv.Atoi(change.To)
		most = max(most, level)
	}
	return most
}
