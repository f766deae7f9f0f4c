package display

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// grid is a table whose first row is its heading.
type grid [][]string

func (g grid) text() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range g {
		_, _ = fmt.Fprintln(
			table,
			strings.Join(mapped(row, func(cell string) string { return strings.ReplaceAll(Text(cell), "\n", " ") }),
				"\t"),
		)
	}
	_ = table.Flush()
	return strings.Join(
		mapped(strings.Split(strings.TrimRight(out.String(), "\n"), "\n"), func(line string) string {
			return strings.TrimRight(line, " ")
		}),
		"\n",
	)
}

func (g grid) markdown() string {
	lines := mapped(g, func(row []string) string { return "| " + strings.Join(mapped(row, InMarkdown), " | ") + " |" })
	return strings.Join(slices.Insert(lines, 1, strings.Repeat("|---", len(g[0]))+"|"), "\n")
}

func mapped[From, To any](items []From, each func(From) To) []To {
	to := make([]To, len(items))
	for i, item := range items {
		to[i] = each(item)
	}
	return to
}

// gridOf starts each row with the service, and with its wave and region if the services differ in them.
func gridOf(services []fleet.Service, heading []string, cells func(i int) []string) grid {
	varies := func(of func(fleet.Service) string) bool {
		return slices.ContainsFunc(services, func(s fleet.Service) bool { return of(s) != of(services[0]) })
	}
	g := append(grid{{"SERVICE"}}, mapped(services, func(s fleet.Service) []string { return []string{s.Name()} })...)
	for _, column := range []struct {
		heading string
		of      func(fleet.Service) string
	}{{"WAVE", func(s fleet.Service) string { return fmt.Sprint(s.Wave) }}, {"REGION", func(s fleet.Service) string { return s.Place.Region }}} {
		if varies(column.of) {
			for i, cell := range append([]string{column.heading}, mapped(services, column.of)...) {
				g[i] = append(g[i], cell)
			}
		}
	}
	g[0] = append(g[0], heading...)
	for i := range services {
		g[i+1] = append(g[i+1], cells(i)...)
	}
	return g
}

func servicesOf(members []*fleet.Member) []fleet.Service {
	return mapped(members, func(m *fleet.Member) fleet.Service { return m.Service })
}

// Gist is what a member's row says of it.
func Gist(m *fleet.Member) string {
	if m.Message != "" || m.Plan == nil {
		return cmp.Or(gist(m.Message), "its turn has yet to come")
	}
	text := fmt.Sprintf("%s with %s replaces %s", m.Plan.Green, m.Version, m.Plan.Blue)
	if m.InPlace {
		text = fmt.Sprintf("%s gets %s in place", m.Blue, m.Version)
	} else if m.Plan.Blue == "" {
		text = fmt.Sprintf("%s with %s is its first group", m.Plan.Green, m.Version)
	}
	if hooks := len(m.Spec.WithCommandIDs().HookIDs); hooks > 0 {
		text += ", with " + Count(hooks, "hook")
	}
	if len(m.After) > 0 {
		text += ", after " + fleet.Some(m.After)
	}
	return text
}

// gist is the line of a message that says most.
func gist(message string) string {
	for _, start := range []string{"\nCause: ", "\n- ", " needs a person: "} {
		if _, rest, has := strings.Cut(message, start); has {
			message = rest
			break
		}
	}
	if _, rest, live := strings.Cut(message, " is live after "); live {
		_, message, _ = strings.Cut(rest, ": ")
	}
	line, _, _ := strings.Cut(message, "\n")
	return line
}

func planGrid(run *fleet.Run) grid {
	return gridOf(servicesOf(run.Members), []string{"ACTION", "DETAIL"}, func(i int) []string {
		m := run.Members[i]
		if m.State == fleet.Waiting {
			return []string{"release", Gist(m)}
		}
		return []string{m.State.Words(), ansi.Truncate(Gist(m), 100, "…")}
	})
}

func planTitle(run *fleet.Run) string {
	var places []string
	releases := 0
	for _, m := range run.Members {
		if place := "account " + m.Place.Account + ", " + m.Place.Region; !slices.Contains(places, place) {
			places = append(places, place)
		}
		if m.State == fleet.Waiting {
			releases++
		}
	}
	return fmt.Sprintf("Plan for %s, of which %d to release, in %s", ServicesIn(run), releases,
		strings.Join(places, "; "))
}

// chorus says once what several services say alike, but for their own names.
type chorus struct {
	order []string
	first map[string]string
	names map[string][]string
}

func (c *chorus) add(m *fleet.Member, text string) {
	general := strings.ReplaceAll(text, "release "+m.Name()+".", "release them.")
	if m.InPlace {
		general = strings.ReplaceAll(general, m.Blue, "the group")
	}
	if m.Plan != nil && m.Plan.Green != "" {
		general = strings.ReplaceAll(general, m.Plan.Green, "the new group")
	}
	if m.Blue != "" {
		general = strings.ReplaceAll(general, m.Blue, "the old group")
	}
	if c.names == nil {
		c.first, c.names = map[string]string{}, map[string][]string{}
	}
	if c.names[general] = append(c.names[general], m.Label()); len(c.names[general]) == 1 {
		c.order, c.first[general] = append(c.order, general), text
	}
}

func (c *chorus) texts() []string {
	return mapped(c.order, func(general string) string {
		if len(c.names[general]) == 1 {
			return c.names[general][0] + ": " + c.first[general]
		}
		return fleet.Some(c.names[general]) + ": " + general
	})
}

func sharedRemarks(run *fleet.Run) []string {
	var c chorus
	for _, m := range run.Members {
		// One may be up to date only because a newer AMI has yet to reach its region.
		choseItsAMI := m.State == fleet.UpToDate && m.Spec.AMIChoice != nil
		if m.Plan != nil && (m.State == fleet.Waiting || choseItsAMI) {
			for _, remark := range remarks(m.Plan) {
				if !strings.Contains(remark, "--from is ignored") { // a file keeps its from for good
					c.add(m, remark)
				}
			}
		}
	}
	return append(pauseRemarks(run), c.texts()...)
}

func pauseRemarks(run *fleet.Run) []string {
	switch pauses := run.PausesAhead(); {
	case len(pauses) > 0:
		return []string{"The run waits for promote before " + strings.Join(pauses, ", and before ") + "."}
	case run.Policy.PauseBetween != "":
		return []string{
			fmt.Sprintf("Note: the run does not pause between %s, since no later one has anything to release.",
				run.Policy.PauseBetween),
		}
	}
	return nil
}

// failures has the whole of what each failed member has to say.
func failures(run *fleet.Run) []string {
	var c chorus
	for _, m := range run.Members {
		if m.State.Failed() || m.HookMissed {
			c.add(m, hang(Ending(m.Message, m.Advice), 2))
		}
	}
	return c.texts()
}

// FleetPlan is a run that has not begun, for a terminal or a log.
func FleetPlan(run *fleet.Run) string {
	var whole []string
	remarks := sharedRemarks(run)
	if run.OnlyService() != "" {
		whole, remarks = regionPlans(run), pauseRemarks(run)
	}
	return strings.Join(
		slices.Concat(whole, []string{planTitle(run), planGrid(run).text()}, remarks, failures(run)), "\n")
}

// FleetPlanMarkdown is FleetPlan for a comment on a pull request.
func FleetPlanMarkdown(run *fleet.Run) string {
	return strings.Join(
		slices.Concat(
			[]string{"### " + InMarkdown(planTitle(run)), planGrid(run).markdown()},
			mapped(append(sharedRemarks(run), failures(run)...), InMarkdown),
		),
		"\n\n",
	) + "\n"
}

// FleetSummary puts the worst last, where the end of a long log keeps them.
func FleetSummary(run *fleet.Run) string {
	members := slices.Clone(run.Members)
	slices.SortStableFunc(members, func(a, b *fleet.Member) int {
		return slices.Index(fleet.States, a.State) - slices.Index(fleet.States, b.State)
	})
	table := gridOf(servicesOf(members), []string{"OUTCOME", "TOOK", "DETAIL"}, func(i int) []string {
		m, took := members[i], "-"
		if !m.Began.IsZero() && !m.Ended.IsZero() {
			took = m.Ended.Sub(m.Began).Round(time.Second).String()
		}
		return []string{m.State.Words(), took, ansi.Truncate(Gist(m), 100, "…")}
	})
	return strings.Join(append([]string{table.text()}, failures(run)...), "\n\n")
}

// FleetStatus has a row for each service. The run may be nil.
func FleetStatus(standings []fleet.Standing, run *fleet.Run) string {
	queued := map[string]string{}
	if run != nil && run.Ended.IsZero() {
		for _, m := range run.Members {
			if m.State == fleet.Waiting {
				queued[m.Label()] = "queued: " + Gist(m)
			}
		}
	}
	services := mapped(standings, func(s fleet.Standing) fleet.Service { return s.Service })
	return gridOf(services, []string{"GROUP", "HEALTHY", "VERSION", "LATEST RELEASE"}, func(i int) []string {
		s, cells := standings[i], []string{"-", "-", "-", "none"}
		if s.Err != nil {
			return append(cells[:3], gist(s.Err.Error()))
		}
		if g := mainGroup(s.Status.Groups); g.Name != "" {
			cells[0], cells[1], cells[2] = g.Name, fmt.Sprintf("%d of %d", g.Healthy, g.Desired), g.Version
		}
		if s.Status.Release != nil {
			cells[3], _, _ = strings.Cut(strings.TrimPrefix(latestRelease(s.Status), "Release "), "\n")
		}
		cells[3] += failedGist(s.Status.FailedInstances)
		if lock := s.Status.Lock; lock != nil {
			cells[3] += "; " + lockGist(lock)
		}
		return append(cells[:3], cmp.Or(queued[s.Label()], cells[3]))
	}).text()
}

// mainGroup is the one that serves, or that served when the release began. In place, it has both sides' instances.
func mainGroup(groups []orchestrator.GroupState) (main orchestrator.GroupState) {
	for _, g := range groups {
		if main.Name == "" || g.Role == "live" || g.Role == "blue" {
			main = g
		}
	}
	for _, g := range groups {
		if g.Name == main.Name && main.Role == "blue" && g.Role == "green" {
			main.Healthy, main.Desired = main.Healthy+g.Healthy, main.Desired+g.Desired
			main.Version += " -> " + g.Version
		}
	}
	return main
}
