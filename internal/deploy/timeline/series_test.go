package timeline

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestHoursOfReadingsStayBoundedAndKeepWhatMatters(t *testing.T) {
	const hours, spike, gapFrom, gapUntil = 6, 3000, 9000, 9300
	random, course := rand.New(rand.NewPCG(1, 2)), &Timeline{}
	for at := 0; at <= hours*3600; at += 15 {
		for gate := range 20 {
			p := Point{
				At:      at,
				Verdict: Passing,
				Green:   new(random.Float64() / 1e3),
				Blue:    new(0.00123456),
				Max:     new(0.01),
			}
			if at == spike {
				p.Verdict, p.Green = Failed, new(0.5)
			} else if at >= gapFrom && at < gapUntil {
				p.Verdict, p.Green = Undecided, nil
			}
			course.Measure(Sample{Gate: fmt.Sprint("metric ", gate), Point: p})
		}
		if at%1800 == 0 {
			course = Decode(course.Encode())
		}
	}
	if size := len(course.Encode()); size > 20<<10 {
		t.Errorf("%d bytes", size)
	}
	for _, s := range course.Series {
		if s.Count != hours*240+1 || s.Bad != 1 || s.Missing != 20 || s.Latest().At != hours*3600 {
			t.Errorf("%+v", s)
		}
		if !slices.ContainsFunc(s.Points, func(p Point) bool { return p.At == spike && *p.Green == 0.5 }) {
			t.Errorf("%s lost its bad reading", s.Gate)
		}
		for i, p := range s.Points[1:] {
			before := s.Points[i]
			if joined := before.Green != nil && p.Green != nil &&
				!p.Apart; joined && before.At < gapFrom &&
				p.At > gapFrom {
				t.Errorf("%s has a line over its gap, from %d to %d", s.Gate, before.At, p.At)
			}
			if p.At-before.At > hours*3600/4 {
				t.Errorf("%s has nothing from %d to %d", s.Gate, before.At, p.At)
			}
		}
	}
}

func TestNoLineCrossesAGapHoweverManyThereAre(t *testing.T) {
	course := &Timeline{}
	for at := range 1000 {
		p := Point{At: at, Verdict: Passing, Green: new(1.0)}
		if at%7 == 3 {
			p.Verdict, p.Green = Undecided, nil
		}
		course.Measure(Sample{Gate: "g", Point: p})
	}
	points := course.Series[0].Points
	for i, p := range points[1:] {
		before := points[i]
		if joined := before.Green != nil && p.Green != nil && !p.Apart; joined && (before.At+4)/7 != (p.At+4)/7 {
			t.Errorf("a line from %d to %d", before.At, p.At)
		}
	}
}

func TestTheLargestSeriesFit(t *testing.T) {
	course, long, ugly := &Timeline{}, strings.Repeat("x", 1000), new(-1.23456789e-100)
	for at := range 100 {
		for gate := range 2 * mostSeries {
			point := Point{At: 1e6 + at, Green: ugly, Blue: ugly, Min: ugly, Max: ugly}
			course.Measure(Sample{Gate: fmt.Sprint(gate, long), Unit: long, Note: long, Step: at, Point: point})
		}
	}
	if size := len(course.Encode()); size > 34<<10 {
		t.Errorf("%d bytes", size)
	}
}

func TestASampleThatWasSavedAlreadyCountsOnce(t *testing.T) {
	course := &Timeline{}
	for _, at := range []int{10, 25, 10, 25, 40} {
		course.Measure(Sample{Gate: "g", Step: at / 40, Point: Point{At: at, Verdict: Passing, Green: new(0.5)}})
	}
	const want = `"count":3,"points":"10:p,0.5 25:p,0.5 /40:p,0.5"`
	if got := string(course.Encode()); !strings.Contains(got, want) {
		t.Error(got)
	}
}

func TestDamagedSeriesAreLeftOut(t *testing.T) {
	course := Decode([]byte(`{"steps":"0:0","series":[null,{"gate":"a"},{"gate":"b","points":"5:?,NaN,+Inf,x,2,9"}]}`))
	if len(course.Steps) != 1 || len(course.Series) != 1 {
		t.Fatalf("%+v", course)
	}
	if p := course.Series[0].Latest(); p.Verdict != Undecided || p.Green != nil || p.Blue != nil || *p.Max != 2 {
		t.Errorf("%+v", p)
	}
}
