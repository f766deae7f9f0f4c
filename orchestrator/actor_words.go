package orchestrator

import (
	"fmt"
	"strings"
)

// asText keeps a CI service from taking a part of a line for a command.
var asText = strings.NewReplacer("\t", "    ", "##[", "## [", "##vso[", "## vso[")

// Quoted is the lines of the message, each behind a bar, so that none can pass for a line of cutover's own.
func (a Actor) Quoted() (lines []string) {
	for line := range strings.Lines(asText.Replace(a.Tidied().Message)) {
		lines = append(lines, strings.TrimRight("  | "+line, " \n"))
	}
	return lines
}

// Lines is what was done, such as "Approved", with who did it. The message, the commit and the job follow, indented.
func (a Actor) Lines(done string) []string {
	if a = a.Tidied(); a.ARN != "" {
		done += " by " + strings.Join(strings.Fields(a.ARN), " ")
	}
	lines := append([]string{done}, a.Quoted()...)
	if a.Commit != "" {
		lines = append(lines, "  Commit: "+a.Commit)
	}
	if a.Job != "" {
		lines = append(lines, "  Job: "+a.Job)
	}
	return lines
}

// Title is what was decided, such as "Approved at 10%".
func (d Decision) Title() string {
	switch d.Action {
	case ActionApproved:
		if d.Share == nil {
			return "Approved"
		}
		return fmt.Sprintf("Approved at %d%%", *d.Share)
	case ActionAborted:
		return "Aborted"
	case ActionLocked:
		return "Locked"
	case ActionUnlocked:
		return "Unlocked"
	default:
		return string(d.Action)
	}
}
