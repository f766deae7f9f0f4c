package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// listChanges says what a successful release creates, changes and deletes.
func (p *planner) listChanges() {
	st, plan := &p.State, &p.Plan
	add := func(action, resource, detail string) {
		plan.Changes = append(plan.Changes, orchestrator.Change{Action: action, Resource: resource, Detail: detail})
	}
	add("create", "group "+plan.Green, p.describeConfig())
	if st.Copy != nil {
		add("create", "a launch template for "+plan.Green, p.describeSource()+" with "+st.Copy.Describe())
	}
	if st.Retain != nil && st.Retain.Copy != nil {
		add("create", "a launch template for a rollback",
			"a copy of "+describe.Template(p.Running, p.Source)+", kept until the next release")
	}
	var originals []string
	for _, f := range p.config.Parts {
		if f.Kind == cloud.Alarm {
			add("create", "alarm "+cloud.AlarmName(plan.Green, f.Name), "a copy of "+f.ID)
			if !strings.HasPrefix(f.ID, cloud.AlarmPrefix) {
				originals = append(originals, f.ID)
			}
		}
	}
	if len(originals) > 0 {
		p.Note(
			"AWS deletes the alarm %s with %s, unless it has other actions. If it stays and watches that group, delete it.",
			describe.List(originals),
			plan.Blue,
		)
	}
	if st.Pin != nil {
		add("change", "group "+plan.Blue,
			fmt.Sprintf("pinned from %s to version %s", p.Blue.Template.Version, st.Pin.Version))
	}
	if s := st.Shift; s != nil {
		for _, pair := range s.Pairs() {
			blue, green := describe.TargetGroupName(pair.Blue), describe.TargetGroupName(pair.Green)
			if pair.Make != "" {
				add("create", "target group "+pair.Make, "like "+blue+"; later releases use the two in turn")
			}
			add("change", state.DescribeRoutes(s.RoutesOf(pair)), "from "+blue+" to "+green)
		}
	}
	for _, arn := range st.Green.TargetGroups {
		detail := plan.Green + " joins"
		if st.Blue != nil && slices.Contains(st.Blue.TargetGroups, arn) {
			detail += ", and " + plan.Blue + " leaves"
		}
		add("change", describe.TargetGroup(arn), detail)
	}
	for _, s := range st.Sides() {
		if s == st.Blue && p.Keeps() {
			add("delete", "group "+s.Name, "with its instances, after "+p.Spec.KeepOld.String())
		} else if s != st.Green {
			add("delete", "group "+s.Name, "with its instances")
		}
	}
	for _, id := range st.OldTemplates {
		add("delete", "launch template "+cmp.Or(p.templateNames[id], id), "made by cutover")
	}
	for _, name := range st.OldAlarms {
		add("delete", "alarm "+name, "made by cutover")
	}
}

func (p *planner) describeConfig() string {
	if p.Blue == nil {
		return "the service's first"
	}
	parts := []string{"like " + p.State.SourceGroup}
	for _, kind := range []cloud.Kind{cloud.Hook, cloud.Policy, cloud.Forecast, cloud.Scheduled, cloud.Notification, cloud.Suspension, cloud.Metrics, cloud.WarmPool} {
		if names := p.config.Names(kind); len(names) > 0 {
			parts = append(parts, strings.TrimSpace(string(kind)+" "+describe.List(names)))
		}
	}
	return strings.Join(parts, "; ")
}

// listDifferences says how green will differ from blue.
func (p *planner) listDifferences() {
	blue, st := p.Blue, &p.State
	if blue == nil {
		return
	}
	add := func(setting, before, after string) {
		if before != after {
			p.Plan.Differences = append(
				p.Plan.Differences,
				orchestrator.Difference{
					Setting: setting,
					Blue:    describe.Clip(cmp.Or(before, "none"), 300),
					Green:   describe.Clip(cmp.Or(after, "none"), 300),
				},
			)
		}
	}
	add("image", p.Running.Image, p.Image())
	if state.Origin(p.Running) != state.Origin(p.Source) {
		add("launch template", describe.Template(p.Running, p.Source), describe.Template(p.Source, p.Running))
	}
	add("launch configuration", blue.LaunchConfiguration, "")
	blues, greens := p.Running.Fields, p.Green().Fields
	for _, field := range sets.Union(slices.Collect(maps.Keys(blues)), slices.Collect(maps.Keys(greens))) {
		if before, after := blues[field], greens[field]; field != cloud.UserData {
			add(field, before, after)
		} else if before != after {
			add(field, "(not shown)", "(different)")
		}
	}
	for _, r := range st.Retags {
		add("tag "+r.Key, describeTag(r.Blue), describeTag(r.Green))
	}
	add("minimum size", fmt.Sprint(st.BlueMin), fmt.Sprint(st.Final.Min))
	add("maximum size", fmt.Sprint(blue.Max), fmt.Sprint(st.Final.Max))
	if st.SetDesired {
		add("desired capacity", fmt.Sprint(blue.Desired), fmt.Sprint(st.Final.Desired))
	}
	add("subnets", strings.Join(sets.Union(blue.Subnets, blue.Added.Subnets), ", "),
		strings.Join(sets.Union(st.Subnets), ", "))
	add("fallback types", strings.Join(blue.Added.Types, ", "), "")
	add("attachments", describe.TargetGroups(sets.Union(st.Blue.TargetGroups)),
		describe.TargetGroups(st.Green.TargetGroups))
}
