package fleet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/cutover/cutover/internal/aws/headroom"
	"github.com/cutover/cutover/orchestrator"
)

// plansAtOnce is enough to use up the rate limits, and few enough for none to queue long.
const plansAtOnce = 6

// Plan runs preflight for every service, and changes nothing. A service that
// is refused is a member in that State, and no error.
func (f *Fleet) Plan(ctx context.Context, request Request) (*Run, error) {
	members, err := request.members()
	if f.rateShare = request.Policy.RateShare; err == nil {
		err = f.open(ctx, members)
	}
	if err != nil {
		return nil, err
	}
	f.each(len(members), plansAtOnce*len(f.regions), func(i int) {
		if ctx.Err() == nil && !f.interrupted() {
			f.preflight(ctx, members[i])
			f.say(EventChecked, "checked %s", members[i].Label())
		}
	})
	if f.interrupted() {
		return nil, errInterrupted
	}
	refuseRivals(members)
	warnOfUnlikeAMIs(members)
	for _, r := range f.regions {
		there := slices.DeleteFunc(slices.Clone(members), func(m *Member) bool {
			return f.sites[m.Place].region != r || m.State != Waiting
		})
		if err := f.measure(ctx, r, there, nil); err != nil {
			return nil, err
		}
		refuseMisfits(r.Headroom, there)
	}
	if request.saved != nil {
		request.saved.holdTo(members)
	}
	skipHeldBack(members)
	return &Run{Key: request.Key(), Asked: request.asked(), Policy: request.Policy, Members: members}, ctx.Err()
}

var errInterrupted = orchestrator.Refuse("interrupted; nothing was changed")

func (f *Fleet) preflight(ctx context.Context, m *Member) {
	w := f.newWorker(m, "")
	w.inPreflight, w.actor.Message = true, m.Reason // which may be too long
	proposal, err := w.commands().Plan(ctx, m.Spec)
	unfinished, isUnfinished := errors.AsType[*orchestrator.UnfinishedError](err)
	if isUnfinished {
		err = f.resolveBeside(ctx, m, unfinished.Release)
	}
	switch {
	case err == nil && !isUnfinished:
		m.Title, m.Plan, m.Version, m.Need = proposal.Title, &proposal.Plan, proposal.Plan.Version, w.need
		m.Blue, m.InPlace, m.proposal = m.Plan.Blue, m.Plan.InPlace, proposal
		m.TakesOver = m.Plan.Attended > 0 && !m.InPlace // an owner's group is never tagged
		if len(m.Plan.Steps) == 0 {
			m.State, m.Message = UpToDate, m.Plan.Blue+" already serves "+m.Version
		}
		// "Latest" must not come to mean another version while the service waits.
		m.Spec = m.Spec.WithAMIOf(proposal.Spec)
		if m.Spec.LaunchTemplate != "" {
			m.Spec.LaunchTemplate = proposal.Spec.LaunchTemplate
		}
	case err == nil:
		earlier := unfinished.Release
		if m.InPlace = earlier.Plan.InPlace; m.InPlace {
			m.Blue = earlier.Plan.Blue
		}
		m.Message = fmt.Sprintf("release %d is unfinished, and is finished or rolled back first", earlier.Number)
		if len(earlier.Spec.Shift) > 0 {
			m.Need.Claims = []headroom.Claim{{Resource: headroom.SomeRules, Least: 1, Most: 1}}
		}
	case errors.Is(err, orchestrator.ErrRefused):
		m.State, m.Message = Refused, clip(err.Error())
	default:
		m.State, m.Message = Unfinished, clip(err.Error())
	}
}

// refuseRivals keeps two services from taking over one group.
func refuseRivals(members []*Member) {
	takers := map[string]map[string]*Member{}
	for _, m := range members {
		if m.Plan == nil || m.Plan.Blue == "" {
			continue
		}
		where := m.Place.where()
		if takers[where] == nil {
			takers[where] = map[string]*Member{}
		}
		if rival := takers[where][m.Plan.Blue]; rival != nil {
			const message = "%s and %s would both replace the group %s: give each a from of its own"
			m.State, m.Message = Refused, fmt.Sprintf(message, rival.Label(), m.Label(), m.Plan.Blue)
			rival.State, rival.Message = m.State, m.Message
		}
		takers[where][m.Plan.Blue] = m
	}
}

// refuseMisfits refuses what would not fit even with no other release under way.
func refuseMisfits(free headroom.Headroom, members []*Member) {
	if slices.ContainsFunc(members, func(m *Member) bool { return m.Plan == nil }) {
		return // an unfinished release holds headroom, and nobody knows how much
	}
	left, kept := maps.Clone(free), ""
	for _, m := range members {
		if claim, free, exceeded := left.Exceeded(m.Need); exceeded {
			m.State = Refused
			m.Message = fmt.Sprintf(
				"%s can never fit beside what runs now: its new group needs %s, with %d to spare%s. %s", m.Label(),
				claim.Describe(claim.Least), free, kept, remedies[claim.Kind])
		} else if m.Need.Lasts {
			left.Spend(m.Need)
			kept = " once the services before it have kept their old groups, or made their first"
		}
	}
}

var remedies = map[headroom.Kind]string{
	headroom.VCPUs:     "Raise it in Service Quotas, or end other instances",
	headroom.Addresses: "Free some, or give fallback subnets",
	headroom.Groups:    "Delete a group, or raise the quota",
}

// longestMessage keeps a page of members within an item.
const longestMessage = 4000

func clip(message string) string {
	if runes := []rune(message); len(runes) > longestMessage {
		return string(runes[:longestMessage]) + "…"
	}
	return message
}
