//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/scenario/sandbox"
	"github.com/cutover/cutover/orchestrator"
)

// historyLine is a release, a lock or an unlock.
type historyLine struct {
	Type, Region, State string
	Release             int
	BackTo              int `json:"back_to"`
	Runs                orchestrator.Version
	Actor               orchestrator.Actor
	Decisions           []orchestrator.Decision
}

// TestTheWeeklyRelease types in the commands of docs/weekly-release.md.
func TestTheWeeklyRelease(t *testing.T) {
	aws, dir := startSandbox(t, "--regions", "eu-west-1,us-east-1"), t.TempDir()
	page := read(t, "../docs/weekly-release.md")
	put(t, dir+"/cutover.yaml", yamlBlock.FindStringSubmatch(page)[1])
	serving := func(groups ...string) {
		t.Helper()
		if got := aws.counts(t); !slices.Equal(got.Groups, groups) || got.Instances != 4 || got.Failed > 0 {
			t.Fatalf("got %+v, want %v with 4 instances and no failed request", got, groups)
		}
	}
	var printed string
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		for line := range strings.SplitSeq(block[1], "\n") {
			printed = aws.typeIn(t, dir, line)
			switch {
			case strings.Contains(line, "--return-at-pause"):
				serving("eu-west-1/web-v004", "us-east-1/web-v003")
			case strings.Contains(line, "exits 2"):
				has(t, printed, "year-end freeze")
				serving("eu-west-1/web-v004", "us-east-1/web-v004")
			}
		}
	}
	serving("eu-west-1/web-v005", "us-east-1/web-v005")
	if got := read(t, dir+"/migrations.log"); got != strings.Repeat("migrating eu-west-1\nmigrating us-east-1\n", 3) {
		t.Errorf("each deploy should have migrated each region once, and nothing else should:\n%s", got)
	}
	has(t, printed, "web-1.3", "weekly release", "Ireland looks fine", "year-end freeze", "the cart loses items")

	got := map[string][]string{}
	for line := range strings.Lines(aws.typeIn(t, dir, "cutover history web --json")) {
		entry := decode[historyLine](t, line)
		got[entry.Region] = append(got[entry.Region], entry.gist(t))
	}
	for region, approval := range map[string]string{"eu-west-1": "", "us-east-1": "; approved: Ireland looks fine"} {
		want := []string{
			"unlocked: ",
			"5 succeeded with web-1.1, back to 2: the cart loses items",
			"locked: year-end freeze",
			"4 succeeded with web-1.3, back to 0: weekly release" + approval,
			"3 succeeded with web-1.2, back to 0: new cart",
			"2 succeeded with web-1.1, back to 0: faster search",
		}
		if !slices.Equal(got[region], want) {
			t.Errorf("the history of %s is\n%s", region, strings.Join(got[region], "\n"))
		}
	}
}

// gist also checks who it was, and that the AMI is the region's own.
func (l historyLine) gist(t *testing.T) string {
	if !strings.HasSuffix(l.Actor.ARN, ":user/sandbox") {
		t.Errorf("%+v lacks its caller", l)
	}
	if l.Type != "release" {
		return l.Type + ": " + l.Actor.Message
	}
	if want := sandbox.ImageID(l.Region, l.Runs.AMIName); l.Runs.AMI != want {
		t.Errorf("%+v should run %s", l, want)
	}
	gist := fmt.Sprintf("%d %s with %s, back to %d: %s", l.Release, l.State, l.Runs.AMIName, l.BackTo, l.Actor.Message)
	for _, decision := range l.Decisions {
		gist += fmt.Sprintf("; %s: %s", decision.Action, decision.Actor.Message)
	}
	return gist
}
