package timeline

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Point is a Sample's numbers. One that is not known is nil, and none is NaN or infinite.
type Point struct {
	At                    int
	Verdict               string
	Green, Blue, Min, Max *float64
	// Apart says that no line may lead to it: another step, or a gap whose own point is gone, lies before it.
	Apart bool
}

// Points are stored as text, as a Track is: "30:p,0.2,0.1,,1 45:w /60:f,3,0.1,,1" has for
// each the second, the verdict's letter, green, blue and the limits. A slash marks Apart.
type Points []Point

var (
	letters  = map[string]string{Passing: "p", Undecided: "w", Failed: "f"}
	verdicts = map[string]string{"p": Passing, "w": Undecided, "f": Failed}
)

const storedDigits = 6

func (p *Point) numbers() []**float64 { return []**float64{&p.Green, &p.Blue, &p.Min, &p.Max} }

// MarshalText writes a word for each point.
func (points Points) MarshalText() ([]byte, error) {
	words := make([]string, len(points))
	for i, p := range points {
		word := strconv.Itoa(p.At) + ":" + letters[p.Verdict]
		for _, number := range p.numbers() {
			if word += ","; *number != nil {
				word += strconv.FormatFloat(**number, 'g', storedDigits, 64)
			}
		}
		if words[i] = strings.TrimRight(word, ","); p.Apart {
			words[i] = "/" + words[i]
		}
	}
	return []byte(strings.Join(words, " ")), nil
}

// UnmarshalText reads what MarshalText wrote. It takes a number that it cannot read for unknown.
func (points *Points) UnmarshalText(text []byte) error {
	*points = nil
	for word := range strings.FieldsSeq(string(text)) {
		word, apart := strings.CutPrefix(word, "/")
		second, rest, _ := strings.Cut(word, ":")
		at, err := strconv.ParseUint(second, 10, 31)
		if err != nil {
			return fmt.Errorf("%q does not start with a second", word)
		}
		letter, rest, _ := strings.Cut(rest, ",")
		p := Point{At: int(at), Verdict: cmp.Or(verdicts[letter], Undecided), Apart: apart}
		for _, number := range p.numbers() {
			var digits string
			digits, rest, _ = strings.Cut(rest, ",")
			if value, err := strconv.ParseFloat(digits, 64); err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) {
				*number = &value
			}
		}
		*points = append(*points, p)
	}
	return nil
}

// thin keeps to most points by giving up those that a chart misses least. The first and the last always stay.
func (points *Points) thin(most int) {
	for kept := *points; len(kept) > most; *points = kept {
		low, high := kept.greenRange()
		least, cost := 1, math.Inf(1)
		for i := 1; i < len(kept)-1; i++ {
			if worth := worth(kept[i-1], kept[i], kept[i+1], high-low); worth < cost {
				least, cost = i, worth
			}
		}
		gone, before, after := kept[least], kept[least-1], &kept[least+1]
		hidesGap := gone.Green == nil && before.Green != nil && after.Green != nil
		after.Apart = after.Apart || gone.Apart || hidesGap
		kept = slices.Delete(kept, least, least+1)
	}
}

func (points Points) greenRange() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, p := range points {
		if p.Green != nil {
			low, high = min(low, *p.Green), max(high, *p.Green)
		}
	}
	return low, high
}

// worth is the time that a point stands for, and more for a peak, an edge or a lone failure.
func worth(before, p, after Point, height float64) float64 {
	const peak, edge, failure = 8, 8, 1000
	worth := float64(after.At - before.At + 1)
	if before.Green != nil && p.Green != nil && after.Green != nil && height > 0 {
		standsOut := max(*p.Green-max(*before.Green, *after.Green), min(*before.Green, *after.Green)-*p.Green, 0)
		worth *= 1 + peak*standsOut/height
	}
	if p.Apart || after.Apart || !p.alike(before) || !p.alike(after) {
		worth *= edge
	}
	if p.Verdict == Failed && before.Verdict != Failed {
		worth *= failure
	}
	return worth
}

func (p Point) alike(other Point) bool {
	return p.Verdict == other.Verdict && (p.Green == nil) == (other.Green == nil)
}
