package report

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/orchestrator"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var start = time.Date(2030, 1, 7, 9, 0, 0, 0, time.UTC)

// failedRelease has name in every place that holds the user's or AWS's text.
func failedRelease(name string) *cutover.Release {
	quoted := string(must(json.Marshal(name)))
	return &cutover.Release{
		Number:    2,
		ID:        name,
		State:     orchestrator.StateRolledBack,
		Started:   start,
		Ended:     start.Add(100 * time.Second),
		StartedBy: name,
		Cause:     name,
		Report:    []string{name},
		Spec:      cutover.Spec{Service: name},
		Advice:    []orchestrator.Advice{{To: name, Command: name}},
		Plan: orchestrator.Plan{
			Blue:     name,
			Green:    name,
			Version:  name,
			NoReturn: 2,
			Steps:    []orchestrator.PlannedStep{{Name: name, Intent: name}, {Name: name, Intent: name}},
		},
		Evidence: &orchestrator.Evidence{
			LikelyCause: name,
			Health:      []string{name},
			Consoles:    []orchestrator.Console{{Instance: name, Tail: name}},
		},
		Timeline: json.RawMessage(strings.ReplaceAll(`{"steps":"0:0 20:1 70:u1 70:u0 80:99","share":"0:0 20:25 70:0",
			"groups":[{"name":NAME,"role":"green","largest":30,"healthy":"20:30","lanes":[{"id":NAME,"states":"0:pending 20:healthy 60:<b> 90:gone"}]}],
			"series":[{"gate":NAME,"unit":NAME,"note":NAME,"step":1,"count":6,"bad":1,"missing":1,
				"points":"20:p,1,2,,5 30:p,2,2,,5 40:w,,2,,5 50:p,1,2,,5 /60:p,4,,,5 70:f,10,,,5"}],
			"readings":[{"gate":NAME,"step":1,"from":20,"until":70,"verdict":"fail","text":NAME},{"step":99,"verdict":NAME}]}`, "NAME", quoted)),
	}
}

func contains(t *testing.T, content []byte, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(string(content), want) {
			t.Errorf("no %s in:\n%s", want, regexp.MustCompile(`(?s)<style>.*</style>`).ReplaceAll(content, nil))
		}
	}
}

func TestBarsStandWhereTheirTimesSay(t *testing.T) {
	report := OfRelease(failedRelease("x"), start.Add(time.Hour))
	contains(
		t,
		must(report.HTML()),
		`title="0:20 to 1:10: failed" style="--left:20%;width:50%"`,
		`title="1:10 to 1:20: undone" style="--left:70%;width:10%"`,
		`title="0:20 to 1:10: 25%" style="--left:20%;width:50%;height:25%"`,
		`title="0:20 to 1:00: healthy" style="--left:20%;width:40%"`,
		"1 of its 30 instances",
		"<pre>x</pre>",
	)
	contains(
		t,
		must(report.Markdown()),
		"| 0:00 | x | 20s | done |\n| 0:20 | x | 50s | failed |\n| 1:10 | undo: x | 10s | undone |\n\n",
		"| x | failed | x | 0:20–1:10 | x |",
	)
}

func TestAReleaseUnderWayIsShownUpToNow(t *testing.T) {
	r := failedRelease("x")
	r.State, r.Ended, r.Timeline = orchestrator.StateRunning, time.Time{}, json.RawMessage(
		`{"steps":"0:0 20:stopped 50:0 60:1"}`,
	)
	contains(t, must(OfRelease(r, start.Add(90*time.Second)).Markdown()), "**So far** 1m30s",
		"| 20s | stopped |\n| 0:20 | wait for a person | 30s |", "| 1:00 | x | 30s | ongoing |")
}

func TestTextStaysText(t *testing.T) {
	const name = "\"><script>alert(1)</script>\n````\n# [a](https://example.com) | @team www.example.com \x1b[2J\u202e"
	report := OfRelease(failedRelease(name), start)
	tags := func(page []byte) []string { return regexp.MustCompile(`</?\w+`).FindAllString(string(page), -1) }
	page := must(report.HTML())
	if !slices.Equal(tags(page), tags(must(OfRelease(failedRelease("x"), start).HTML()))) ||
		strings.ContainsAny(string(page), "\x1b\u202e") {
		t.Errorf("the name changed the page:\n%s", page)
	}
	prose := regexp.MustCompile("(?ms)^`````text$.*?^`````$").ReplaceAll(must(report.Markdown()), nil)
	if markup := regexp.MustCompile("(?m)<script|[^\\\\]\\]\\(|@team|www\\.|://|^# |^`|[^\\\\]\\| @|\x1b").
		Find(prose); markup != nil {
		t.Errorf("%q is markup in:\n%s", markup, prose)
	}
}

func TestAReleaseFromBeforeTimelinesHasAReport(t *testing.T) {
	var past struct{ Release *cutover.Release }
	if err := json.Unmarshal(must(os.ReadFile("../../../testdata/format-1/past-release.json")), &past); err != nil {
		t.Fatal(err)
	}
	contains(t, must(OfRelease(past.Release, start).HTML()), "No timeline is stored", past.Release.Plan.Green)
}

func TestReadingsAreDrawnWithTheirGaps(t *testing.T) {
	report := OfRelease(failedRelease("x"), start)
	contains(t, must(report.HTML()),
		`<path class="of-green" d="M20 90L30 80M49.20 90H50.80M60 60L70 0"/>`,
		`<path class="of-blue" d="M20 80L30 80L40 80L50 80"/>`,
		`<path class="limit" d="M20 50L30 50L40 50L50 50M60 50L70 50"/>`,
		`title="0:40 to 0:50: no evidence" style="--left:40%;width:10%"`,
		`<u class="bad" title="1:10: green 10x, at most 5x: bad" style="left:70%;top:0%">`,
	)
	contains(t, must(report.Markdown()), "| x | failed | x | 1:10 | green 10x, at most 5x: bad", "6 readings, 1 bad")
}
