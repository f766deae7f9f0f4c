package rehearsal

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/cli/display"
)

// setup is the service and the release, as far as the simulator plays them.
// A copy of it may be given other figures and flags, but shares its lists.
type setup struct {
	spec   cutover.Spec
	readAt time.Time
	// inPlace is set whether the flags ask for that, or the service remembers it.
	inPlace bool

	// blue has no name for a service's first group.
	blue                         cloud.Group
	replacesUnhealthy, protected bool
	grace                        time.Duration
	launchHook, terminationHook  time.Duration
	hooksContinue                bool
	suspended                    []string
	policies                     int
	schedule                     []cloud.ScheduledAction

	subnets      []cloud.Subnet
	zonesUnknown bool
	types        []string
	offerings    map[string][]string

	targetGroups []targetGroup
	routes       []route
	alarms       []alarm

	start
	bootAssumed bool
	hookWork    time.Duration
	// unhurried is, under --health-timeout auto, what a wait for capacity or after a kill gets.
	unhurried time.Duration

	// One simulated instance stands for unitsEach of capacity, and for instancesEach real ones.
	unitsEach, instancesEach float64
	// canary is the number of its instances that are played, and realCanary how many they stand for.
	canary, realCanary int
	// One simulated request stands for this many.
	requestsEach float64
}

// mostOfAKind bounds the rules, types, policies and scheduled actions that are copied.
const mostOfAKind = 8

func (s setup) hasBlue() bool { return s.blue.Name != "" }

// weighted reports whether the traffic moves in shares.
func (s setup) weighted() bool { return s.hasBlue() && len(s.spec.Shift) > 0 }

// served returns the target groups that green takes over.
func (s setup) served() []targetGroup {
	return slices.DeleteFunc(slices.Clone(s.targetGroups), func(tg targetGroup) bool { return !tg.greens })
}

func (s setup) targetGroup(arn string) *targetGroup {
	if i := slices.IndexFunc(s.targetGroups, func(tg targetGroup) bool { return tg.ARN == arn }); i >= 0 {
		return &s.targetGroups[i]
	}
	return nil
}

func (s setup) rate() (total float64) {
	for _, tg := range s.targetGroups {
		total += tg.rate
	}
	return total
}

// longest is the highest of some time among the target groups that green takes over.
func (s setup) longest(of func(targetGroup) time.Duration) (tg targetGroup, longest time.Duration) {
	for i, other := range s.served() {
		if i == 0 || of(other) > longest {
			tg, longest = other, of(other)
		}
	}
	return tg, longest
}

func (s setup) pause() time.Duration { return min(assumedPause, s.spec.PauseTimeout/2) }

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func short(d time.Duration) string { return display.Duration(d) }

// number has a decimal only where that matters.
func number(n float64) string {
	if n < 10 {
		return strconv.FormatFloat(math.Round(n*10)/10, 'f', -1, 64)
	}
	return fmt.Sprintf("%.0f", n)
}
