// Package timeline is the course of a release as it is stored with it, for
// reports. Its JSON is a released format, of a bounded size. Times are whole
// seconds from the release's start. No decision may rest on it.
//
// It may import only the standard library, since the orchestrator imports it.
package timeline

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// The bounds.
const (
	mostSteps     = 120
	mostShares    = 60
	mostTakeOvers = 30
	mostGroups    = 4
	mostCounts    = 24
	mostStates    = 10
	mostReadings  = 40
	longestGate   = 80
	longestText   = 160
	// A group gets spareLanes more for instances that fail while others serve.
	usualLanes, spareLanes = 10, 4
)

// Timeline is what happened when.
type Timeline struct {
	// Seen is the time of the latest look.
	Seen int `json:"seen"`
	// Steps holds Stopped, and what Step returns.
	Steps Track `json:"steps,omitempty"`
	// Share is green's percentage of the traffic.
	Share     Track     `json:"share,omitempty"`
	TakenOver []int     `json:"taken_over,omitempty"`
	Groups    []*Group  `json:"groups,omitempty"`
	Readings  []Reading `json:"readings,omitempty"`
	Series    []*Series `json:"series,omitempty"`
}

// Decode returns an empty Timeline for what is missing or damaged.
func Decode(stored json.RawMessage) *Timeline {
	var t Timeline
	if json.Unmarshal(stored, &t) != nil || slices.Contains(t.Groups, nil) {
		return &Timeline{}
	}
	t.Series = slices.DeleteFunc(t.Series, (*Series).damaged)
	return &t
}

// Encode returns what is stored.
func (t *Timeline) Encode() json.RawMessage {
	data, _ := json.Marshal(t) // plain data
	return data
}

// Stopped is the value of Steps while a person is needed.
const Stopped = "stopped"

const undoMark = "u"

// Step is the value of Steps for one of the plan's, by its index.
func Step(index int, undoing bool) string {
	if undoing {
		return undoMark + strconv.Itoa(index)
	}
	return strconv.Itoa(index)
}

// ParseStep undoes Step. The index is -1 for any other value.
func ParseStep(value string) (index int, undoing bool) {
	digits, undoing := strings.CutPrefix(value, undoMark)
	index, err := strconv.Atoi(digits)
	if err != nil {
		return -1, false
	}
	return index, undoing
}

// Enter notes a value of Steps.
func (t *Timeline) Enter(at int, step string) { t.Steps.set(at, step, mostSteps) }

// TakeOver notes that a process went on where another had stopped.
func (t *Timeline) TakeOver(at int) {
	if len(t.TakenOver) < mostTakeOvers && !slices.Contains(t.TakenOver, at) {
		t.TakenOver = append(t.TakenOver, at)
	}
}

// The verdicts of a Reading.
const (
	Passing   = "pass"
	Undecided = "wait"
	Failed    = "fail"
)

// Reading is a stretch of one step in which a gate kept to one verdict. Text is the latest.
type Reading struct {
	Gate    string `json:"gate"`
	Step    int    `json:"step"`
	From    int    `json:"from"`
	Until   int    `json:"until"`
	Verdict string `json:"verdict"`
	Text    string `json:"text,omitempty"`
}

// Read notes a reading. With no room left, only a failure gets in, for the oldest.
func (t *Timeline) Read(r Reading) {
	r.Gate, r.Text = clip(r.Gate, longestGate), clip(r.Text, longestText)
	for i, last := range slices.Backward(t.Readings) {
		if last.Gate != r.Gate || last.Step != r.Step {
			continue
		}
		if r.Until < last.Until {
			return // a save that seemed to fail had it already
		}
		if t.Readings[i].Until = r.From; last.Verdict == r.Verdict {
			t.Readings[i].Until, t.Readings[i].Text = r.Until, r.Text
			return
		}
		break
	}
	if len(t.Readings) < mostReadings || r.Verdict == Failed {
		t.Readings = append(t.Readings[max(len(t.Readings)+1-mostReadings, 0):], r)
	}
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}
