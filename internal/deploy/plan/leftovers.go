package plan

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/orchestrator"
)

// findLeftovers adds what earlier releases left to what this one deletes, as
// far as green is sure to make it needless.
func (p *planner) findLeftovers(ctx context.Context) error {
	st := &p.State
	inUse := []string{st.GreenTemplate().ID}
	spare := func(g *cloud.Group) { inUse, p.Spared = append(inUse, g.Template.ID), append(p.Spared, g.Name) }
	if p.Blue != nil && p.Keeps() {
		inUse = append(inUse, p.Blue.Template.ID) // it may be one that a release in place has made
	}
	reach := st.Green.TargetGroups
	if st.Shift != nil {
		reach = sets.Union(reach, st.Blue.TargetGroups)
	}
	for _, k := range p.Kept {
		st.Forget = append(st.Forget, k.Side.Name)
	}
	for _, g := range p.Owned {
		s, known, kept := p.SideOf(g, p.Now), p.KnownSide(g), p.KeptEntry(g) != nil
		if p.Observed.Unweighted(g) && s.Balancer == "" {
			s.WeightedIn(p.PlacesOf(g))
			s.Unrouted, s.IdleAt = p.Now, p.Now.Add(p.Spec.Settle)
		}
		// With no record, --from has said which group is live, and so that this one is not.
		superseded := p.Record.Live == nil && p.Blue == p.Offered && len(g.TargetGroups) > 0 && p.State.Blue != nil &&
			p.State.Blue.HandedOver != ""
		stray := g.Tag(tags.Release) != "" && (superseded || !p.Observed.Serves(g, g.TargetGroups))
		needless := sets.Within(slices.Concat(s.TargetGroups, g.OtherBalancers), reach) && (known != nil || stray)
		takenOver := !kept && s.HandedOver != "" && known == p.Earlier.Blue
		switch {
		case g == p.Blue && p.Keeps():
			spare(g)
		case g == p.Blue || g.Deleting:
		case takenOver && p.Record.Release.State == orchestrator.StateRolledBack:
			p.Note("The take-over of %s was rolled back, so it is yours again, and is left alone.", g.Name)
		case kept || needless || s.Balancer != "":
			s.Kept = kept
			s.Early = kept || s.Balancer != "" && sets.Overlap(s.TargetGroups, st.Green.TargetGroups) ||
				st.Shift != nil && sets.Overlap(s.TargetGroups, st.Shift.Greens())
			st.Leftovers = append(st.Leftovers, s)
			wait := s.IdleAt.Sub(p.Now)
			sticks := kept && wait > p.Spec.Settle && !sets.Overlap(s.TargetGroups, st.Green.TargetGroups)
			if s.Early = s.Early && !sticks && g != p.lifeline(); s.Early && wait > 5*time.Minute {
				p.Warn(
					"old routing may reach %s for another %s, and green cannot have its target group before then: leave out --shift to go ahead at once",
					g.Name,
					wait.Round(time.Minute),
				)
			}
			if kept && (p.Keeps() || sticks) {
				// The release does not wait for this one to go.
				spare(g)
				st.Forget = sets.Without(st.Forget, []string{g.Name})
			}
		default:
			spare(g)
			p.Warn("group %s is tagged for %s but is not its live group; it may be serving, so it is left alone",
				g.Name, p.Spec.Service)
		}
	}
	if err := p.AddTargetGroupsOf(ctx, st, st.Leftovers); err != nil {
		return err
	}
	if err := p.checkPartnerIsEmpty(); err != nil {
		return err
	}
	p.chooseRetained()
	inUse = append(inUse, st.Retain.IDs()...)
	names, err := p.OwnTemplateNames(ctx, p.Spec.Service)
	p.templateNames = names
	st.OldTemplates = sets.Without(sets.Union(slices.Collect(maps.Keys(names)), p.Retained()), inUse)
	return err
}

// lifeline is a healthy kept group beside a dead or empty blue. It goes only once green serves.
func (p *planner) lifeline() *cloud.Group {
	for _, g := range p.Owned {
		if p.Blue != nil && g != p.Blue && p.State.BlueHealthy == 0 && p.fitToRecall(g) {
			return g
		}
	}
	return nil
}

// warnOfOffered keeps a group that --from names, and the release leaves alone, from being forgotten.
func (p *planner) warnOfOffered() {
	g := p.Offered
	besideBlue := g != nil && p.Blue != nil && g != p.Blue
	if besideBlue && !g.Deleting && !slices.Contains(p.Owned, g) {
		p.Warn(
			"--from is ignored: %s already has the live group %s. No record says that %s is its own, so that is left alone: "+
				"delete it if an earlier release has replaced it",
			p.Spec.Service,
			p.Blue.Name,
			g.Name,
		)
	}
}

// warnOfStrays is for a plan with nothing to do, which deletes none of them.
func (p *planner) warnOfStrays() {
	for _, g := range p.Owned {
		if g != p.Blue && !g.Deleting && p.KeptEntry(g) == nil && g.Tag(tags.Service) != "" {
			p.Warn(
				"group %s is tagged for %s but is not its live group, and is left alone: see `cutover status %s`",
				g.Name, p.Spec.Service, p.Spec.Service)
		}
	}
}

// planAlarms chooses the alarms to delete and warns of those that go blind, from what preflight has read.
func (p *planner) planAlarms(context.Context) error {
	var copied []string
	for _, f := range p.config.Parts {
		if f.Kind == cloud.Alarm {
			copied = append(copied, f.ID)
		}
	}
	blues := slices.DeleteFunc(slices.Clone(copied), func(name string) bool {
		return p.Keeps() || !strings.HasPrefix(name, cloud.AlarmName(p.Plan.Blue, ""))
	})
	p.State.OldAlarms = sets.Union(p.Facts.OwnAlarms, blues)
	if p.Record.Release.Unfinished() {
		p.State.OldAlarms = sets.Union(p.State.OldAlarms, p.Earlier.OldAlarms)
	}
	// A group that was deleted with its record may have had the name that green gets.
	p.State.OldAlarms = slices.DeleteFunc(p.State.OldAlarms, func(name string) bool {
		return strings.HasPrefix(name, cloud.AlarmName(p.Plan.Green, ""))
	})
	p.warnOfBlindAlarms(copied)
	return nil
}
