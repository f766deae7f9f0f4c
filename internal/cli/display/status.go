package display

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// mostInstances is how many of a group's instances get a line each.
const mostInstances = 12

// Status writes a service's groups and its latest release. The region is empty unless it is one of several.
func Status(out io.Writer, status *orchestrator.Status, region string, failed ...FailedInstance) {
	Println(out, "%s", fleet.Label(status.Service, region))
	for _, g := range status.Groups {
		traffic := ""
		if balanced(status.Groups) {
			traffic = fmt.Sprintf(", %d%% of traffic", g.Traffic)
		}
		if !g.KeptUntil.IsZero() {
			traffic += ", until " + Stamp(g.KeptUntil)
		}
		Println(out, "  %-5s %s runs %s: %d of %d healthy%s", g.Role, g.Name, g.Version, g.Healthy, g.Desired, traffic)
		if g.Warning != "" {
			Println(out, "        Warning: %s.", g.Warning)
		}
		for _, line := range instanceLines(g, len(g.Instances) <= mostInstances) {
			Println(out, "        %s", line)
		}
	}
	if len(status.Groups) == 0 {
		Println(out, "  no group")
	}
	for _, instance := range failed {
		Println(out, "  %s", hang(instance.text(), 2))
	}
	if status.Lock != nil {
		Println(out, "  %s", hang(strings.Join(lockLines(status.Lock), "\n"), 2))
	}
	Println(out, "  %s", hang(latestRelease(status), 2))
}

func latestRelease(status *orchestrator.Status) string {
	r := status.Release
	if r == nil {
		return "No release is on record."
	}
	text := fmt.Sprintf("Release %d, %s: %s", r.Number, subject(r, r.Plan.Version), Outcome(r))
	switch {
	case !r.Ended.IsZero():
		text += " at " + Stamp(r.Ended)
	case status.Holder != "":
		text += fmt.Sprintf(", %s, held by %s", r.Position(), status.Holder)
	default:
		text += fmt.Sprintf(", %s, and no process is running it", r.Position())
	}
	return Ending(strings.Join(slices.Concat([]string{text}, whoLines(r), reasons(r)), "\n"), r.Advice)
}

func reasons(r *orchestrator.Release) []string {
	lines := slices.Concat(storedReadings(r), r.Report)
	if r.Cause != "" {
		lines = append(lines, "Cause: "+r.Cause)
	}
	if r.Trouble != "" {
		lines = append(lines, "It stopped because "+r.Trouble)
	}
	if r.Evidence != nil && r.Evidence.LikelyCause != "" {
		lines = append(lines, "Likely cause: "+r.Evidence.LikelyCause)
	}
	return lines
}

func subject(r *orchestrator.Release, version string) string {
	switch r.Plan.Kind {
	case orchestrator.KindDestroy:
		return "destroy"
	case orchestrator.KindRetire:
		return "clean-up"
	case orchestrator.KindRollback:
		if r.Plan.BackTo != 0 {
			return fmt.Sprintf("back to %d: %s", r.Plan.BackTo, version)
		}
		return "back to " + version
	default:
		return version
	}
}

// Outcome is where a release stands, in words.
func Outcome(r *orchestrator.Release) string {
	if r.State == orchestrator.StateNeedsPerson {
		return "needs a person"
	}
	if r.Pause != nil && r.Pause.Share == 0 && r.Spec.Canary != nil {
		return "paused after its canary until " + Stamp(r.Pause.Until)
	}
	if r.Pause != nil {
		return fmt.Sprintf("paused at %d%% until %s", r.Pause.Share, Stamp(r.Pause.Until))
	}
	return strings.ReplaceAll(string(r.State), "_", " ")
}

// Stamp is a date and a time, in UTC.
func Stamp(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

// EvidenceSection is one kind of evidence, as lines.
type EvidenceSection struct{ Title, Text string }

// EvidenceSections is all of the evidence but the likely cause, which is printed last.
func EvidenceSections(e *orchestrator.Evidence) (sections []EvidenceSection) {
	add := func(title string, items ...string) {
		if len(items) > 0 {
			sections = append(sections, EvidenceSection{title, strings.Join(items, "\n")})
		}
	}
	add("health", e.Health...)
	add("activities", e.Activities...)
	for _, console := range e.Consoles {
		add("the end of the console of "+console.Instance, console.Tail)
	}
	add("not available", e.Missing...)
	return sections
}

// EvidenceText is the EvidenceSections, for a terminal or a log.
func EvidenceText(e *orchestrator.Evidence) string {
	lines := []string{"Evidence:"}
	for _, section := range EvidenceSections(e) {
		// The bar keeps a CI service from taking a line of a console for a command.
		lines = append(lines, "  "+section.Title, "  | "+strings.ReplaceAll(section.Text, "\n", "\n  | "))
	}
	return strings.Join(lines, "\n")
}
