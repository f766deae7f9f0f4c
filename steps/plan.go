package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// planner builds one release's plan and its first work.
type planner struct {
	playbook
	*estate
	spec orchestrator.Spec
	now  time.Time
	// blue is nil for a service's first group.
	blue *cloud.Group
	// running is what blue runs, if that still exists; source is what was asked for.
	running, source cloud.Template
	work            work
	plan            orchestrator.Plan
}

func (p playbook) Plan(ctx context.Context, record *orchestrator.Record, spec orchestrator.Spec, now time.Time) (*orchestrator.Draft, error) {
	e, err := p.survey(ctx, record, spec.From)
	if err != nil {
		return nil, err
	}
	if err := e.checkCaughtUp(now); err != nil {
		return nil, err
	}
	pl := &planner{playbook: p, estate: e, spec: spec, now: now, plan: orchestrator.Plan{Kind: orchestrator.KindDeploy}}
	if pl.blue, err = e.findBlue(spec.From); err != nil {
		return nil, err
	}
	for _, part := range []func(context.Context) error{pl.takeBlue, pl.chooseVersion, pl.choosePlacement} {
		if err := part(ctx); err != nil {
			return nil, err
		}
	}
	pl.chooseSizes()
	if pl.alreadyLive() {
		pl.plan.Warnings = nil
		return &orchestrator.Draft{Plan: pl.plan}, nil
	}
	number, err := pl.nameGreen(ctx)
	if err != nil {
		return nil, err
	}
	for _, part := range []func(context.Context) error{pl.checkImageOfCopy, pl.findLeftovers, pl.warnOfLosses} {
		if err := part(ctx); err != nil {
			return nil, err
		}
	}
	pl.layOutSteps()
	return &orchestrator.Draft{Number: number, Plan: pl.plan, Live: pl.live(), Work: pl.work.encode()}, nil
}

func (p *planner) warn(format string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(format, args...))
}

// checkCaughtUp keeps a release from copying the temporary sizes of the one
// that has just ended, from a stale read.
func (e *estate) checkCaughtUp(now time.Time) error {
	last, live := e.record.Release, e.record.Live
	if last == nil || live == nil || last.Unfinished() || now.Sub(last.Ended) >= staleFor {
		return nil
	}
	g, w := e.ownedNamed(live.Group), e.earlier
	current := g != nil && g.Min == w.Final.Min && g.Max == w.Final.Max && g.Guards == w.Guards
	if last.State == orchestrator.StateRolledBack {
		current = g == nil || w.Blue == nil || g.Min == w.BlueMin
	}
	if current {
		return nil
	}
	return fmt.Errorf("AWS does not yet show %s as the last release left it", live.Group)
}

func (p *planner) takeBlue(ctx context.Context) error {
	blue, service := p.blue, p.spec.Service
	if blue == nil {
		if p.spec.LaunchTemplate == "" || p.spec.Capacity == nil || len(p.spec.Subnets) == 0 {
			return orchestrator.Refuse("%s has no live group in this account and region.\n"+
				"To take one over, add --from GROUP.\n"+
				"To make its first, give --launch-template, --capacity, --subnets and, behind a load balancer, --target-groups", service)
		}
		return nil
	}
	switch {
	case blue.Operator != "":
		return orchestrator.Refuse("group %s is operated by %s, which allows nobody else to change it: release through that service", blue.Name, blue.Operator)
	case len(blue.OtherBalancers) > 0:
		return orchestrator.Refuse("group %s is attached to %s, and cutover moves only Elastic Load Balancing target groups: detach it, or release another way",
			blue.Name, strings.Join(blue.OtherBalancers, " and "))
	case blue.OverridesImage:
		return orchestrator.Refuse("an override in the mixed instances policy of %s has its own template or image, which a release would not replace: remove it from the override", blue.Name)
	case len(greenTags(blue, service, "")) > cloud.TagsPerGroup:
		return orchestrator.Refuse("group %s has no room for the two tags that mark ownership: leave it %d tags at most", blue.Name, cloud.TagsPerGroup-2)
	}
	p.plan.Blue, p.work.Blue = blue.Name, p.sideOf(blue, p.now)
	p.work.BlueMin, p.work.Guards = blue.Min, blue.Guards
	p.work.BlueHealthy = p.view.healthy(blue, p.work.Blue.TargetGroups)
	var err error
	p.running, err = p.runningTemplate(ctx, p.view, blue)
	switch {
	case errors.Is(err, cloud.ErrNotFound) && p.spec.LaunchTemplate == "":
		return orchestrator.Refuse("%w\nSay what green should run with --launch-template", err)
	case errors.Is(err, cloud.ErrNotFound):
		return nil
	case err == nil && blue.Template.Floats():
		p.work.Pin = &p.running.Ref
	}
	return err
}

func (p *planner) chooseVersion(ctx context.Context) (err error) {
	p.source = p.running
	if p.spec.LaunchTemplate != "" {
		if p.source, err = p.namedTemplate(ctx, p.spec.LaunchTemplate); err != nil {
			return err
		}
	}
	image := cmp.Or(p.spec.AMI, p.source.Image)
	if image == "" {
		return orchestrator.Refuse("launch template %s:%s names no image: give one with --ami", p.source.Name, p.source.Ref.Version)
	}
	p.work.Source, p.plan.Version = p.source.Ref, describeVersion(p.source, image)
	// An image that comes from a parameter floats, even in a numbered version.
	if image != p.source.Image || p.source.Parameter != "" {
		p.work.Copy = &templateCopy{Image: image, Origin: origin(p.source)}
	}
	return nil
}

func (p *planner) checkImageOfCopy(ctx context.Context) (err error) {
	if p.work.Copy == nil {
		return nil
	}
	var warning string
	if p.work.Copy.RootDevice, warning, err = p.checkImage(ctx, p.work.Copy.Image); warning != "" {
		p.warn("%s", warning)
	}
	return err
}

func (p *planner) choosePlacement(ctx context.Context) error {
	asked, blues := p.spec.TargetGroups, []string(nil)
	p.work.Subnets = slices.Compact(slices.Sorted(slices.Values(p.spec.Subnets)))
	if p.blue != nil {
		blues = p.work.Blue.TargetGroups
		if len(asked) == 0 {
			asked = blues
		}
		if len(p.work.Subnets) == 0 {
			p.work.Subnets = p.blue.Subnets
		}
	}
	targetGroups, err := p.readTargetGroups(ctx, asked)
	if err != nil {
		return err
	}
	p.work.Green = &side{TargetGroups: arnsOf(targetGroups)}
	if !within(blues, p.work.Green.TargetGroups) {
		return orchestrator.Refuse("%s is in %s, and --target-groups would leave one of them empty: list them all, or detach %s first",
			p.blue.Name, listTargetGroups(blues), p.blue.Name)
	}
	for _, tg := range targetGroups {
		switch {
		case !tg.TakesInstances:
			return orchestrator.Refuse("target group %s does not take instances: use one whose target type is instance", tg.Name)
		case !tg.InUse && p.view.countAll(tg.ARN, isHealthy) == 0:
			return orchestrator.Refuse("no listener forwards to target group %s, so AWS runs no health check in it: add a listener or rule that names it, or detach it", tg.Name)
		}
		p.work.TargetGroups = append(p.work.TargetGroups, keepTargetGroup(tg))
	}
	return nil
}

func (p playbook) readTargetGroups(ctx context.Context, namesOrARNs []string) ([]cloud.TargetGroup, error) {
	var found []cloud.TargetGroup
	for _, name := range namesOrARNs {
		tg, err := p.cloud.Routing.TargetGroup(ctx, name)
		if errors.Is(err, cloud.ErrNotFound) {
			err = orchestrator.Refuse("%w\nCheck the name and the region; if it was deleted, detach it from the group", err)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(found, tg) {
			found = append(found, tg)
		}
	}
	return found, nil
}

func arnsOf(targetGroups []cloud.TargetGroup) []string {
	var arns []string
	for _, tg := range targetGroups {
		arns = append(arns, tg.ARN)
	}
	return union(arns)
}

func keepTargetGroup(tg cloud.TargetGroup) targetGroup {
	return targetGroup{ARN: tg.ARN, Name: tg.Name, Drain: tg.Drain, MinHealthy: tg.MinHealthy, MinHealthyPercent: tg.MinHealthyPercent, Zonal: tg.Zonal}
}

func (p *planner) chooseSizes() {
	w := &p.work
	if p.blue != nil {
		w.Final = orchestrator.Capacity{Min: p.blue.Min, Desired: p.blue.Desired, Max: p.blue.Max}
		if p.record.Release.Unfinished() && p.earlier.Green != nil && p.earlier.Green.Name == p.blue.Name && p.blue.Min == p.earlier.Green.Asked {
			// Its own release never gave it its own settings.
			w.Blue.Inherited, w.Blue.Asked = true, p.blue.Min
			w.BlueMin, w.Final.Min, w.Guards = p.earlier.Final.Min, p.earlier.Final.Min, p.earlier.Guards
		}
		w.Needed, w.SetDesired = p.blue.Desired, p.blue.Desired == 0
		if known := p.knownSide(p.blue); known != nil && known.Asked > 0 && p.now.Sub(p.record.Release.Ended) < staleFor {
			w.PastSizes = []int{known.Asked}
		}
	}
	if asked := p.spec.Capacity; asked != nil {
		w.Final = *asked
		// A command that is only repeated must not undo the scaling since.
		if p.capacityIsNew() {
			w.Needed, w.SetDesired = max(w.Needed, asked.Desired), true
		} else {
			w.Needed, w.SetDesired, w.Final.Desired = max(w.Needed, asked.Min), w.SetDesired && asked.Min == 0, 0
		}
	}
	// Zero of zero healthy proves nothing, so even an idle service launches one.
	w.Needed = max(w.Needed, 1)
}

func (p *planner) capacityIsNew() bool {
	live := p.record.Live
	return p.spec.Capacity != nil && (p.blue == nil || live == nil || live.Capacity == nil || *live.Capacity != *p.spec.Capacity)
}

// alreadyLive reports whether the service's own group runs just what is asked
// for, and is healthy.
func (p *planner) alreadyLive() bool {
	blue, w := p.blue, &p.work
	if blue == nil || w.Blue.HandedOver != "" || p.spec.Force || p.record.Release.Unfinished() || !runsOnly(blue, p.running.Ref) {
		return false
	}
	same := w.Copy == nil && w.Source == p.running.Ref ||
		w.Copy != nil && p.running.Tags[tagSource] == w.Copy.Origin && p.running.Image == w.Copy.Image
	if p.capacityIsNew() && *p.spec.Capacity != (orchestrator.Capacity{Min: blue.Min, Desired: blue.Desired, Max: blue.Max}) {
		same = false
	}
	if !same || !sameOrUnset(w.Subnets, blue.Subnets) || !sameOrUnset(w.Green.TargetGroups, blue.TargetGroups) {
		return false
	}
	// Instances that are still booting after a scale-out are no illness.
	ill := p.view.count(blue, blue.TargetGroups, func(t cloud.Target) bool { return t.State == cloud.TargetUnhealthy })
	return blue.Desired == 0 || w.BlueHealthy > 0 && mostOf(w.BlueHealthy, blue.Min) && (ill == 0 || mostOf(w.BlueHealthy, min(blue.Desired, p.earlier.Proven)))
}

// nameGreen takes the next number whose name is free.
func (p *planner) nameGreen(ctx context.Context) (int, error) {
	service, number := p.spec.Service, p.nextNumber()
	for ; ; number++ {
		name := groupName(service, number)
		taken, err := p.cloud.Groups.Named(ctx, name)
		if err != nil {
			return 0, err
		}
		if len(taken) == 0 {
			p.plan.Green, p.work.Green.Name = name, name
			return number, nil
		}
	}
}

func (e *estate) nextNumber() int {
	highest := 0
	if e.record.Release != nil {
		highest = e.record.Release.Number
	}
	for name := range e.view.groups {
		if digits, ours := strings.CutPrefix(name, e.record.Service+"-v"); ours {
			if n, err := strconv.ParseUint(digits, 10, 20); err == nil {
				highest = max(highest, int(n))
			}
		}
	}
	return highest + 1
}

func (p *planner) live() *orchestrator.Live {
	if p.blue == nil {
		return nil
	}
	live := &orchestrator.Live{Group: p.blue.Name, HandedOver: p.work.Blue.HandedOver}
	if p.record.Live != nil {
		live.Capacity = p.record.Live.Capacity
	}
	return live
}
