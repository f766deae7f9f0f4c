package plan

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// This file has what a saved plan holds beside its steps.

func (p *planner) resolved() orchestrator.Spec {
	spec := p.Spec
	spec.LaunchTemplate, spec.AMI = p.Source.Ref.String(), p.Image()
	return spec
}

// basis leaves out blue's sizes and its schedule, which ordinary scaling changes.
func (p *planner) basis() map[string]string {
	basis := map[string]string{"its live group": ""}
	if p.Blue == nil {
		return basis
	}
	basis["its live group"], basis["the version that it runs"] = p.Blue.ARN, p.Running.Ref.String()
	for name, kinds := range map[string][]cloud.Kind{
		"the group's settings":         {cloud.Setting, cloud.GroupTag, cloud.Metrics, cloud.Suspension, cloud.WarmPool},
		"its hooks":                    {cloud.Hook},
		"its notifications":            {cloud.Notification},
		"its policies or their alarms": {cloud.Policy, cloud.Forecast, cloud.Alarm},
	} {
		values := map[string]string{}
		for _, f := range p.config.Parts {
			if slices.Contains(kinds, f.Kind) {
				values[describe.Part(f)] = f.Value
			}
		}
		basis[name] = describe.Digest(fmt.Sprint(values))
	}
	return basis
}

func (p *planner) needs() orchestrator.Needs {
	st := &p.State
	has := func(kinds ...cloud.Kind) bool { return len(p.config.Names(kinds...)) > 0 }
	classic := slices.ContainsFunc(st.Green.TargetGroups, state.IsClassic)
	uses := map[string]bool{
		iampolicy.Images: st.Copy != nil || st.Retain != nil || len(st.OldTemplates) > 0 ||
			state.OwnsTemplate(p.Spec.Service, p.Running),
		iampolicy.Parameters: len(p.parameters()) > 0,
		iampolicy.FirstGroup: p.Blue == nil,
		iampolicy.TargetGroups: slices.ContainsFunc(st.Green.TargetGroups, func(arn string) bool {
			return !state.IsClassic(arn)
		}),
		iampolicy.Classic: classic,
		iampolicy.Workers: len(st.Green.TargetGroups) == 0,
		iampolicy.Shift: st.Shift != nil || len(p.Spec.Shift) > 0 || len(p.StoredPair()) > 0 ||
			slices.ContainsFunc(st.Leftovers, func(s *state.Side) bool { return s.Balancer != "" }),
		iampolicy.TestRules:     p.Spec.TestHeader != "",
		iampolicy.Compare:       p.Spec.Compare,
		iampolicy.Topics:        len(p.Spec.Topics) > 0,
		iampolicy.Hooks:         has(cloud.Hook),
		iampolicy.Policies:      has(cloud.Policy, cloud.Forecast),
		iampolicy.Alarms:        has(cloud.Alarm) || len(st.OldAlarms) > 0,
		iampolicy.Schedules:     len(p.config.Schedule) > 0,
		iampolicy.Notifications: has(cloud.Notification),
		iampolicy.Metrics:       has(cloud.Metrics),
		iampolicy.WarmPools:     has(cloud.WarmPool),
		iampolicy.Stack:         p.hasLambda,
		iampolicy.Suspensions:   has(cloud.Suspension),
	}
	uses[iampolicy.InPlace] = st.InPlace != nil
	uses[iampolicy.KeepFailed] = p.Spec.KeepFailed > 0 || p.Record.Failed != nil
	if st.InPlace != nil {
		uses[iampolicy.Suspensions] = st.Trial != nil // the temporary group copies those of the release
		uses[iampolicy.Images] = uses[iampolicy.Images] || st.InPlace.OldCopy != nil
	}
	uses[iampolicy.Cognito] = uses[iampolicy.Shift] && !p.noCognito
	maps.DeleteFunc(uses, func(_ string, used bool) bool { return !used })
	needs := orchestrator.Needs{Features: slices.Sorted(maps.Keys(uses)), Roles: p.Facts.Roles, Topics: p.Spec.Topics}
	iampolicy.AddMetrics(&needs, p.Spec.Metrics)
	// Pinning blue passes the role of its own template.
	if p.Source.Profile != "" && len(needs.Roles) == 0 ||
		(st.Pin != nil || st.InPlace != nil || p.Spec.CopyTemplate && p.Keeps()) && p.Running.Profile != "" &&
			p.Running.Profile != p.Source.Profile {
		needs.Roles = []string{"*"}
	}
	for _, f := range p.config.Parts {
		if f.Kind == cloud.Hook {
			needs.Roles = append(needs.Roles, f.ID)
		}
	}
	if p.Blue != nil {
		needs.Roles = append(needs.Roles, p.Blue.Role)
	}
	needs.Roles = sets.Without(sets.Union(needs.Roles), []string{""})
	needs.Parameters = p.parameters()
	needs.TargetGroups, needs.TargetGroupCopies = p.targetGroupsInUse()
	needs.Number = p.NextNumber()
	if st.InPlace != nil {
		needs.InPlace = []string{p.Blue.Name}
		return needs
	}
	needs.HandedOver = p.groupsNamedByOthers()
	return needs
}

// groupsNamedByOthers includes the kept groups, which only a later release may touch.
func (p *planner) groupsNamedByOthers() (names []string) {
	for _, s := range p.State.Sides() {
		names = append(names, s.Name)
	}
	for _, g := range p.Owned {
		names = append(names, g.Name)
	}
	return slices.DeleteFunc(sets.Union(names), func(name string) bool {
		number, err := strconv.Atoi(strings.TrimPrefix(name, p.Spec.Service+"-v"))
		return name == "" || err == nil && number > 0 && name == state.GroupName(p.Spec.Service, number)
	})
}

// targetGroupsInUse also names the copies that this release or a later one may make of them.
func (p *planner) targetGroupsInUse() (used, copies []string) {
	used = sets.Union(observe.ARNsOf(p.TargetGroups), p.StoredPair(), p.Spec.TargetGroupPair)
	for _, s := range p.State.Sides() {
		used = sets.Union(used, s.TargetGroups)
	}
	for _, g := range p.Owned {
		used = sets.Union(used, g.TargetGroups)
	}
	if s := p.State.AnyShift(); s != nil {
		for _, pair := range s.Copies() {
			used, copies = sets.Without(used, []string{pair.Green}), sets.Union(copies, []string{pair.Make})
		}
	}
	paired := slices.Concat(p.StoredPair(), p.Spec.TargetGroupPair)
	for _, tg := range p.TargetGroups {
		hasPair := slices.Contains(paired, tg.ARN) || slices.Contains(paired, tg.Name)
		if !hasPair && !state.IsClassic(tg.ARN) && !strings.HasSuffix(tg.Name, state.CopySuffix) {
			copies = sets.Union(copies, []string{state.TargetGroupCopyName(tg.Name)})
		}
	}
	return used, copies
}
