package plan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
)

// This file warns of alarms that lose sight of the service, since they name a group
// that is replaced, or one of two target groups that alternate.

// blindSpot is why an alarm does not see the service, now or after the next release.
type blindSpot struct {
	// group is one that the alarm names, and green is not.
	group string
	// Or else it names the target group watched, and not its partner. seesGreen says that green is in the first.
	watched, partner string
	seesGreen        bool
}

// sight finds the blind spots of alarms.
type sight struct {
	*planner
	// green is the temporary group, in place. shift is nil if green goes where blue is.
	green *state.Side
	shift *state.Shift
}

// warnOfBlindAlarms leaves out the alarms that are copied, unless they are gates: a gate reads the original.
func (p *planner) warnOfBlindAlarms(copied []string) {
	s := sight{planner: p, green: p.State.Green, shift: p.State.AnyShift()}
	if p.State.Trial != nil {
		s.green = p.State.Trial.Green
	}
	facts := p.Facts.Alarms
	for _, gate := range sets.InOrder(p.Spec.Alarms) {
		for _, alarm := range partsOf(gate, facts.Gates) {
			s.warnOfGate(gate, alarm)
		}
	}
	var spots []blindSpot
	names := map[blindSpot][]string{}
	for _, alarm := range facts.All {
		found := s.blindSpots(alarm, facts.All)
		isGate := len(partsOf(alarm.Name, facts.Gates)) > 0
		if len(found) == 0 || isGate || slices.Contains(copied, alarm.Name) || isCopyOrOriginal(alarm, facts.All) {
			continue
		}
		if names[found[0]] == nil {
			spots = append(spots, found[0])
		}
		names[found[0]] = append(names[found[0]], alarm.Name)
	}
	for _, spot := range spots {
		s.warnOfOthers(names[spot], spot)
	}
}

// partsOf lists an alarm, and all that its rule depends on.
func partsOf(name string, known []cloud.AlarmDefinition) (parts []cloud.AlarmDefinition) {
	names := []string{name}
	for i := 0; i < len(names); i++ {
		for _, alarm := range known {
			if alarm.Name == names[i] {
				parts, names = append(parts, alarm), sets.InOrder(append(names, alarm.Parts...))
			}
		}
	}
	return parts
}

func isCopyOrOriginal(alarm cloud.AlarmDefinition, all []cloud.AlarmDefinition) bool {
	return slices.ContainsFunc(all, func(other cloud.AlarmDefinition) bool {
		groupAndName, isCopy := strings.CutPrefix(other.Name, cloud.AlarmPrefix)
		_, original, _ := strings.Cut(groupAndName, "/")
		return isCopy && (other.Name == alarm.Name || original == alarm.Name)
	})
}

// blindSpots has the worst first. An alarm among peers that has the same metrics on the partner makes up for it.
func (s sight) blindSpots(alarm cloud.AlarmDefinition, peers []cloud.AlarmDefinition) (spots []blindSpot) {
	if i := slices.IndexFunc(alarm.Groups, s.isReplaced); i >= 0 && !slices.Contains(alarm.Groups, s.green.Name) {
		spots = append(spots, blindSpot{group: alarm.Groups[i]})
	}
	var later []blindSpot
	for _, watched := range alarm.TargetGroups {
		partner, seesGreen := s.partnerOf(watched)
		covers := func(peer cloud.AlarmDefinition) bool {
			return slices.Contains(peer.TargetGroups, partner) && slices.Equal(peer.Metrics, alarm.Metrics)
		}
		if partner == "" || slices.ContainsFunc(peers, covers) {
			continue
		}
		spot := blindSpot{"", describe.TargetGroupName(watched), describe.TargetGroupName(partner), seesGreen}
		if seesGreen {
			later = append(later, spot)
		} else {
			spots = append(spots, spot)
		}
	}
	return append(spots, later...)
}

// isReplaced reports whether a group is blue, or has run the service before it.
func (s sight) isReplaced(group string) bool {
	service := s.Spec.Service
	number, _ := strconv.Atoi(strings.TrimPrefix(group, service+"-v"))
	numbered := number > 0 && number < s.NextNumber() && group == state.GroupName(service, number)
	lastBlue := s.Record.Release != nil && group == s.Record.Release.Plan.Blue
	goneFrom := group == s.Spec.From && s.Offered == nil
	return group == s.Plan.Blue || numbered || lastBlue || goneFrom || s.OwnedNamed(group) != nil ||
		slices.Contains(s.Facts.Alarms.GoneGroups, group)
}

// partnerOf takes and returns a target group as metrics name it. It returns "" if the release leaves that one in sight.
func (s sight) partnerOf(watched string) (partner string, isGreens bool) {
	split := func(arn string) (start, inMetrics string) {
		i := strings.LastIndex(arn, ":") + 1
		return arn[:i], arn[i:]
	}
	if s.shift == nil {
		for _, arn := range s.green.TargetGroups {
			start, green := split(arn)
			if s.Alternates(arn, start+watched) && !slices.Contains(s.green.TargetGroups, start+watched) {
				return green, false
			}
		}
		return "", false
	}
	for _, pair := range s.shift.Pairs() {
		_, blue := split(pair.Blue)
		switch _, green := split(pair.Green); watched {
		case blue:
			return green, false
		case green:
			return blue, true
		}
	}
	return "", false
}

const (
	alternation = "Under --shift the two alternate, so an alarm on one is blind after every second release"
	keepsName   = "or release with --in-place, which keeps the name"
)

func (s sight) warnOfGate(gate string, alarm cloud.AlarmDefinition) {
	spots := s.blindSpots(alarm, s.Facts.Alarms.Gates)
	if len(spots) == 0 {
		return
	}
	spot, green, subject := spots[0], s.green.Name, "--alarm "+gate
	if alarm.Name != gate {
		subject = fmt.Sprintf("the alarm %s, a part of --alarm %s,", alarm.Name, gate)
	}
	why := fmt.Sprintf("it watches target group %s, and %s will be in %s", spot.watched, green, spot.partner)
	if spot.group != "" {
		why = fmt.Sprintf("it watches %s by name", spot.group)
	}
	const onBoth = "Use an alarm on the load balancer, one with metric math over both target groups, " +
		"or a --metric with {{target_group}}"
	switch {
	case s.State.Trial != nil && spot.seesGreen:
		s.Warn("%s sees the new version only on the temporary group %s: it watches target group %s, and %s is in %s. "+
			"%s", subject, green, spot.watched, s.Plan.Blue, spot.partner, onBoth)
	case s.State.Trial != nil:
		s.Warn("%s cannot see the temporary group %s, so it will not stop a bad version at the weights below 100: %s. "+
			"Use an alarm on the load balancer or a --metric with {{instances}}, or give --canary in place of --shift",
			subject, green, why)
	case spot.group != "":
		s.Warn("%s cannot see %s, so it will not stop a bad release: %s. "+
			"Use an alarm that names no group, such as one on the load balancer, or a --metric with {{group}}, %s",
			subject, green, why, keepsName)
	case spot.seesGreen:
		s.Warn("%s sees %s, but will not see the new version in the next release: it watches target group %s, "+
			"and not %s. %s. %s", subject, green, spot.watched, spot.partner, alternation, onBoth)
	default:
		s.Warn("%s cannot see %s, so it will not stop a bad release: %s. %s. %s",
			subject, green, why, alternation, onBoth)
	}
}

func (s sight) warnOfOthers(names []string, spot blindSpot) {
	subject := "the alarm " + names[0]
	if len(names) > 1 {
		subject = "each of the alarms " + describe.List(names)
	}
	const onBoth = "Point it at the load balancer, or give it metric math over both target groups"
	switch {
	case spot.group != "":
		s.Warn("%s watches %s by name and is not copied, so it will get no data from %s or any later group. "+
			"Give it a metric that names no group, such as the load balancer's, %s",
			subject, spot.group, s.green.Name, keepsName)
	case spot.seesGreen:
		s.Warn("%s watches target group %s and not %s, so it has data only until the next release with --shift. %s. %s",
			subject, spot.watched, spot.partner, alternation, onBoth)
	default:
		s.Warn("%s watches target group %s, so it will get no data from %s, which will be in %s. %s. %s",
			subject, spot.watched, s.green.Name, spot.partner, alternation, onBoth)
	}
}
