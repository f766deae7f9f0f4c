package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cutover/cutover/orchestrator"
)

// board is the part of the live view that changes: the steps, the groups and the wait.
type board struct {
	title    string
	plan     *orchestrator.Plan
	began    time.Time
	step     int
	failedAt int
	undoing  bool
	// joinedLate says that failedAt is only where the rollback was found.
	joinedLate bool
	// batch counts the rounds of the steps that repeat, from 1. It is 0 if they began unseen.
	batch    int
	ending   orchestrator.State
	snapshot orchestrator.Snapshot
	// readings has each gate's latest.
	readings []orchestrator.Reading
}

func newBoard(event orchestrator.Event) *board {
	b := &board{title: "Removal of " + event.Service, plan: event.Plan, began: event.Time}
	switch event.Plan.Kind {
	case orchestrator.KindDeploy:
		b.title = fmt.Sprintf("Release %d of %s: %s", event.Release, event.Service, event.Plan.Version)
	case orchestrator.KindRollback:
		b.title = fmt.Sprintf("Rollback of %s to %s", event.Service, event.Plan.Version)
	case orchestrator.KindRetire:
		b.title = "Clean-up of " + event.Service
	}
	b.moveTo(event.Step)
	b.undoing, b.failedAt = event.State == orchestrator.StateRollingBack, b.step
	b.joinedLate = b.undoing
	if event.Type == orchestrator.EventStarted {
		b.batch = 1
	}
	return b
}

func (b *board) moveTo(name string) {
	b.step = max(slices.IndexFunc(b.plan.Steps, func(s orchestrator.PlannedStep) bool { return s.Name == name }), 0)
}

func (b *board) update(event orchestrator.Event) {
	switch event.Type {
	case orchestrator.EventStep, orchestrator.EventUndo:
		before := b.step
		b.moveTo(event.Step)
		if repeats := !b.undoing && b.step < before; repeats && b.batch > 0 {
			b.batch++
		}
	case orchestrator.EventRollingBack:
		b.undoing, b.failedAt = true, b.step
	case orchestrator.EventProgress:
		b.snapshot = *event.Snapshot
	case orchestrator.EventReading:
		b.readings = withReading(b.readings, *event.Reading)
	case orchestrator.EventFinished:
		b.ending = event.State
	}
}

// lines gives up detail until the board fits: first single instances, then
// the steps other than the present one, then most of the readings.
func (b *board) lines(now time.Time, height int, paint painter) []string {
	elapsed := now.Sub(b.began).Truncate(time.Second).String()
	title := []string{"", paint(bold, b.title) + paint(faint, "  "+elapsed+b.batchLabel())}
	var wait []string
	if b.ending == "" && b.snapshot.Waiting != "" {
		wait = []string{"  " + paint(bold, b.snapshot.Waiting+timeLeft(now, b.snapshot.Until))}
	}
	var lines []string
	for _, detail := range []struct{ instances, steps, readings bool }{
		{true, true, true}, {false, true, true}, {false, false, true}, {false, false, false},
	} {
		lines = slices.Concat(title, b.stepLines(detail.steps, paint),
			groupLines(b.snapshot.Groups, detail.instances, paint),
			readingLines(b.readings, detail.readings, paint), []string{""}, wait)
		if len(lines) <= height {
			return lines
		}
	}
	return lines[len(lines)-max(height, 1):]
}

// batchLabel goes past the plan's count if a scale-out has added batches.
func (b *board) batchLabel() string {
	if b.plan.Batches < 2 || b.batch == 0 {
		return ""
	}
	return fmt.Sprintf("  batch %d of %d", b.batch, max(b.batch, b.plan.Batches))
}

func (b *board) stepLines(all bool, paint painter) []string {
	var lines []string
	for i, step := range b.plan.Steps {
		if all && i == b.plan.NoReturn && i > 0 {
			lines = append(lines, paint(faint, "    ── "+noReturn+" ──"))
		}
		if all || i == b.step {
			mark, style, suffix := b.mark(i)
			lines = append(lines, "  "+paint(style, mark+" "+step.Intent)+paint(faint, suffix))
		}
	}
	return lines
}

func (b *board) mark(i int) (mark string, style ansi.Style, suffix string) {
	switch {
	case b.ending == orchestrator.StateSucceeded:
		return "✓", green, ""
	case b.ending == orchestrator.StateNeedsPerson && i == b.step:
		return "!", red, " (stopped)"
	case b.undoing && i == b.step && b.ending == "":
		return "↺", yellow, " (undoing)"
	case b.undoing && i == b.failedAt && !b.joinedLate:
		return "✗", red, ""
	case b.undoing && i <= b.failedAt && b.isUndone(i):
		return "↺", plain, " (undone)"
	case i < b.step:
		return "✓", green, ""
	case i == b.step:
		return "▸", bold, ""
	default:
		return "·", faint, ""
	}
}

var roleStyles = map[string]ansi.Style{"blue": blue, "green": green}

func groupLines(groups []orchestrator.GroupState, eachInstance bool, paint painter) []string {
	if len(groups) == 0 {
		return nil
	}
	nameWidth := 0
	for _, g := range groups {
		nameWidth = max(nameWidth, min(len(g.Name), 30))
	}
	lines := []string{""}
	for _, g := range groups {
		line := fmt.Sprintf("  %s  %d of %d healthy",
			paint(roleStyles[g.Role], fmt.Sprintf("%-5s %-*s", g.Role, nameWidth, ansi.Truncate(g.Name, 30, "…"))),
			g.Healthy, g.Desired)
		if balanced(groups) {
			filled := (min(max(g.Traffic, 0), 100) + 5) / 10
			line += fmt.Sprintf(
				"  %s%s %3d%% of traffic",
				paint(roleStyles[g.Role], strings.Repeat("█", filled)),
				paint(faint, strings.Repeat("░", 10-filled)),
				g.Traffic,
			)
		}
		lines = append(lines, line)
		for _, text := range instanceLines(g, eachInstance) {
			lines = append(lines, "        "+paint(plain, text))
		}
	}
	return lines
}

func balanced(groups []orchestrator.GroupState) bool {
	return slices.ContainsFunc(groups, func(g orchestrator.GroupState) bool {
		return slices.ContainsFunc(g.Instances, func(i orchestrator.InstanceState) bool { return len(i.Targets) > 0 })
	})
}

// instanceLines has a line for each instance, or else one for each state that some are in.
func instanceLines(g orchestrator.GroupState, eachInstance bool) []string {
	var lines, states []string
	counts := map[string]int{}
	for _, instance := range g.Instances {
		state := instance.String()
		lines = append(lines, instance.ID+"  "+state)
		if counts[state]++; counts[state] == 1 {
			states = append(states, state)
		}
	}
	if eachInstance {
		return lines
	}
	slices.SortFunc(states, func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	for i, state := range states {
		states[i] = fmt.Sprintf("%d × %s", counts[state], state)
	}
	return states
}

func (b *board) isUndone(step int) bool {
	return step > b.step || b.ending == orchestrator.StateRolledBack
}
