package display

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// Entry is one row of history: a release, or else a lock or an unlock.
type Entry struct {
	Service string
	// Region is empty unless the service is in several.
	Region  string
	Release *orchestrator.Release
	Lock    orchestrator.Decision
}

// Entries puts a service's locks and unlocks among its releases. All three lists are newest first.
func Entries(service string, releases []*orchestrator.Release, locks []orchestrator.Decision) (entries []Entry) {
	for len(releases)+len(locks) > 0 {
		if len(releases) == 0 || len(locks) > 0 && locks[0].Time.After(releases[0].Started) {
			entries, locks = append(entries, Entry{Service: service, Lock: locks[0]}), locks[1:]
		} else {
			entries, releases = append(entries, Entry{Service: service, Release: releases[0]}), releases[1:]
		}
	}
	return entries
}

// History writes a table, and then for each entry who asked for it and why, what its gates measured and why it failed.
func History(out io.Writer, entries []Entry) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	heading := "SERVICE\t"
	if len(entries) > 0 && entries[0].Region != "" {
		heading += "REGION\t"
	}
	_, _ = io.WriteString(table, heading+"RELEASE\tSTARTED\tTOOK\tOUTCOME\tGROUP\tVERSION\tBY\n")
	for _, e := range entries {
		cells := mapped(e.cells(), func(cell string) string { return Text(cmp.Or(cell, "-")) })
		if e.Region != "" {
			cells = slices.Insert(cells, 1, e.Region)
		}
		_, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n")
	}
	_ = table.Flush()
	for _, e := range entries {
		if title, lines := e.details(); len(lines) > 0 {
			Println(out, "\n%s\n  %s", title, hang(strings.Join(lines, "\n"), 2))
		}
	}
}

func (e Entry) cells() []string {
	r := e.Release
	if r == nil {
		lock := e.Lock
		return []string{e.Service, "", Stamp(lock.Time), "", string(lock.Action), "", "", shortCaller(&lock.Actor)}
	}
	took, group := "", r.Plan.Green
	if !r.Ended.IsZero() {
		took = r.Ended.Sub(r.Started).Round(time.Second).String()
	}
	if r.Plan.InPlace {
		group = r.Plan.Blue + " (in place)"
	}
	version := subject(r, shortVersion(r))
	return []string{
		e.Service, fmt.Sprint(r.Number), Stamp(r.Started), took, Outcome(r), group, version, shortCaller(r.Actor),
	}
}

func (e Entry) details() (title string, lines []string) {
	r, service := e.Release, fleet.Label(e.Service, e.Region)
	if r == nil {
		done := e.Lock.Title() + " on " + Stamp(e.Lock.Time)
		if title = "Unlock of " + service; e.Lock.Action == orchestrator.ActionLocked {
			title = "Lock of " + service
		}
		if !e.Lock.Until.IsZero() {
			done += ", until " + Stamp(e.Lock.Until) + ","
		}
		return title, e.Lock.Actor.Lines(done)
	}
	// What was kept may have gone since, and a rollback would go elsewhere.
	why := slices.DeleteFunc(reasons(r), func(line string) bool {
		return strings.Contains(line, "`cutover rollback ")
	})
	if r.Evidence != nil {
		why = slices.Insert(why, 0, EvidenceText(r.Evidence))
	}
	return fmt.Sprintf("Release %d of %s", r.Number, service), slices.Concat(versionLines(r), whoLines(r), why)
}
