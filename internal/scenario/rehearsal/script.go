package rehearsal

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
)

// This file writes a setup in the scenarios' language.

// The images of the copy.
const (
	oldImage    = "ami-old"
	newImage    = "ami-new"
	brokenImage = "ami-broken"
	buggyImage  = "ami-buggy"
	// buggyFails is the share of requests that buggyImage answers with a 5xx.
	buggyFails = 0.3
)

// line is a line of a scenario.
type line struct{ strings.Builder }

func newLine(format string, args ...any) *line {
	l := &line{}
	fmt.Fprintf(&l.Builder, format, args...)
	return l
}

func (l *line) with(wanted bool, format string, args ...any) *line {
	if wanted {
		fmt.Fprintf(&l.Builder, " "+format, args...)
	}
	return l
}

// list adds a flag with its values, if it has any.
func (l *line) list(flag string, values []string) *line {
	return l.with(len(values) > 0, "%s %s", flag, strings.Join(each(values, word), ","))
}

var notInAWord = regexp.MustCompile(`^-|[^A-Za-z0-9._/-]`)

// word keeps a name from being read as anything else.
func word(name string) string { return notInAWord.ReplaceAllString(name, "_") }

func each[From, To any](from []From, f func(From) To) []To {
	var to []To
	for _, item := range from {
		to = append(to, f(item))
	}
	return to
}

// account is every line that comes before a run's own.
func (s setup) account(throttled bool) []*line {
	lines := []*line{
		newLine("aws --launch %s --terminate %s --hook-work %s", short(s.launch), short(assumedTerminate),
			short(s.hookWork)).with(throttled, "--throttle %g", throttledShare),
	}
	for _, subnet := range s.subnets {
		lines = append(lines, newLine("subnet %s %s # %s", word(subnet.ID), s.letters(subnet.Zone), subnet.Zone))
	}
	for _, name := range slices.Concat(s.types, s.spec.FallbackTypes) {
		lines = append(lines, newLine("instance-type %s --zones %s", word(name), s.letters(s.offerings[name]...)))
	}
	lines = append(lines,
		newLine("image %s --boot %s", oldImage, short(s.boot)),
		newLine("image %s --boot %s", newImage, short(s.boot)),
		newLine("image %s --broken --errors 1", brokenImage),
		newLine("image %s --boot %s --errors %g", buggyImage, short(s.boot), buggyFails),
		newLine("template %s %s --type %s", s.spec.Service, oldImage, word(s.types[0])))
	routing, others := s.routing()
	lines = slices.Concat(lines, routing, s.group(), others)
	for _, a := range s.alarms {
		lines = append(lines, newLine("gate %s", word(a.name)).with(a.firing, "ALARM"))
	}
	return append(lines, s.metrics()...)
}

func (s setup) group() []*line {
	if !s.hasBlue() {
		return nil
	}
	blue := s.blue
	settings := []string{"VPCZoneIdentifier=" + strings.Join(each(blue.Subnets, word), ",")}
	set := func(wanted bool, format string, args ...any) {
		if wanted {
			settings = append(settings, fmt.Sprintf(format, args...))
		}
	}
	set(s.replacesUnhealthy, "HealthCheckType=ELB;HealthCheckGracePeriod=%.0f", s.grace.Seconds())
	set(s.protected, "NewInstancesProtectedFromScaleIn=true")
	set(blue.BalancedOnly, "AvailabilityZoneDistribution.CapacityDistributionStrategy=balanced-only")
	set(blue.Guards.DeletionProtection != "", "DeletionProtection=%s", word(blue.Guards.DeletionProtection))
	set(blue.Guards.Retain, "InstanceLifecyclePolicy.RetentionTriggers.TerminateHookAbandon=retain")
	for i, name := range s.types {
		set(len(blue.Mix.Types) > 0, "MixedInstancesPolicy.LaunchTemplate.Overrides.member.%d.InstanceType=%s", i+1,
			word(name))
	}
	lines := []*line{
		newLine(
			"group %s --template %s:1 --capacity %s",
			word(blue.Name),
			s.spec.Service,
			s.capacity(cutover.Capacity{Min: blue.Min, Desired: blue.Desired, Max: blue.Max}),
		).
			list("--target-groups", s.names(func(tg targetGroup) bool { return tg.blues })).
			with(s.launchHook > 0, "--launch-hook %s", short(s.launchHook)).
			with(s.terminationHook > 0, "--termination-hook %s", short(s.terminationHook)).
			with(s.hooksContinue, "--hooks-continue").
			with(blue.WarmPool, "--warm-pool").
			list("--suspended", s.suspended).
			with(true, "--set %s", strings.Join(settings, ";")),
	}
	for i := range min(s.policies, mostOfAKind) {
		lines = append(lines, newLine("policy blue policy-%d", i+1))
	}
	if s.hasStandby() {
		lines = append(lines, newLine("standby blue"), newLine("wait %s", short(s.healthyWithin()+time.Minute)))
	}
	return append(lines, s.scheduled()...)
}

// scheduled has the next run of the actions that come soonest.
func (s setup) scheduled() []*line {
	actions := slices.DeleteFunc(slices.Clone(s.schedule), func(a cloud.ScheduledAction) bool {
		return a.Start.Sub(s.readAt) < time.Second
	})
	slices.SortFunc(actions, func(a, b cloud.ScheduledAction) int { return a.Start.Compare(b.Start) })
	return each(actions[:min(len(actions), mostOfAKind)], func(a cloud.ScheduledAction) *line {
		l := newLine("schedule blue %s --in %s", word(a.Name), short(a.Start.Sub(s.readAt)))
		for i, size := range []*int{a.Min, a.Desired, a.Max} {
			if size != nil {
				l.with(true, "--%s %d", []string{"min", "desired", "max"}[i], s.instances(*size))
			}
		}
		return l
	})
}

var notInAnArgument = regexp.MustCompile(`[^A-Za-z0-9._/:,=%-]`)

func (s setup) deploy(image string) *line {
	l := newLine("cutover deploy %s", s.spec.Service)
	for _, argument := range command.Arguments(s.specForCopy(image)) {
		l.with(true, "%s", notInAnArgument.ReplaceAllString(argument, "_"))
	}
	for _, d := range s.spec.Metrics {
		l.with(true, "--metric %s", word(d.Name))
	}
	return l
}

// specForCopy is the release under the copy's names and sizes. A setting that is
// not mentioned here is played as it was given. What may be secret is replaced:
// a check by a stand-in that notices a bad image or does not, and a header by another.
func (s setup) specForCopy(image string) cutover.Spec {
	spec, usual := s.spec, cutover.NewSpec("")
	spec.AMI, spec.Force, spec.Topics = image, false, nil
	spec.AMIChoice, spec.AMIOwners, spec.InstanceType, spec.Tags = nil, nil, "", nil // the copy has green's type
	spec.From, spec.LaunchTemplate = word(s.blue.Name), ""
	if !s.hasBlue() {
		spec.LaunchTemplate = spec.Service
	}
	if s.inPlace {
		spec.InPlace = new(true)
	}
	if spec.Capacity != nil {
		spec.Capacity = new(s.capacity(*spec.Capacity))
	}
	spec.TargetGroups, spec.TargetGroupPair = nil, nil
	if slices.ContainsFunc(s.targetGroups, func(tg targetGroup) bool { return tg.greens && !tg.blues }) {
		spec.TargetGroups = each(s.names(func(tg targetGroup) bool { return tg.greens }), word)
	}
	if s.weighted() {
		spec.TargetGroupPair = each(s.pairs(), word)
	}
	spec.Alarms = each(s.alarms, func(a alarm) string { return word(a.name) })
	spec.Metrics = nil // deploy names their stand-ins
	spec.Checks, spec.CheckTimeout = nil, usual.CheckTimeout
	if len(spec.CheckIDs) > 0 {
		spec.Checks = []string{"asks"}
	}
	spec.Hooks, spec.HookTimeout = nil, nil
	if spec.TestHeader != "" {
		spec.TestHeader = "X-Test=yes"
	}
	return spec
}

// zones lists the real zones. The simulator's are a, b and so on, in that order.
func (s setup) zones() []string {
	return slices.Compact(each(s.subnets, func(subnet cloud.Subnet) string { return subnet.Zone }))
}

// letters names those of the simulator's zones, or all if none is known.
func (s setup) letters(zones ...string) string {
	var all, some []byte
	for i, zone := range s.zones() {
		if all = append(all, byte('a'+i%26)); slices.Contains(zones, zone) {
			some = append(some, all[i])
		}
	}
	if len(zones) == 0 || s.zonesUnknown && len(some) == 0 {
		return string(all)
	}
	return cmp.Or(string(some), "z") // one where the service has no subnet
}

// inRealZones puts the real zones' names in what the simulator said.
func (s setup) inRealZones(text string) string {
	var names []string
	for _, zone := range s.zones() {
		names = append(names, sim.Region+s.letters(zone), zone)
	}
	return strings.NewReplacer(names...).Replace(text)
}
