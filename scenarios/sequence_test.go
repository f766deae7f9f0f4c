package scenarios

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/scenario"
)

var (
	sequences     = flag.Int("sequences", 60, "how many random sequences of commands to play")
	firstSequence = flag.Int("first-sequence", 1, "the seed of the first of them")
)

// sequence writes a scenario of two to five commands, and of what others do before and during each.
type sequence struct {
	random *rand.Rand
	lines  []string

	// targetGroups is the service's, with commas between them. Workers have none.
	targetGroups string
	weighted     bool
	// inPlace is set while deploys are to be in place, and told once one has said so.
	inPlace, told bool
	images        int
	// destroyed is set while the next deploy may have nothing to copy.
	destroyed bool
}

func (q *sequence) oneOf(choices ...string) string { return choices[q.random.IntN(len(choices))] }

// maybe is the text once in so many times, and otherwise empty.
func (q *sequence) maybe(times int, text string) string {
	if q.random.IntN(times) > 0 {
		return ""
	}
	return text
}

func (q *sequence) add(parts ...string) {
	if line := strings.Join(strings.Fields(strings.Join(parts, " ")), " "); line != "" {
		q.lines = append(q.lines, line)
	}
}

func drawSequence(seed int) string {
	q := &sequence{random: rand.New(rand.NewPCG(uint64(seed), 0))}
	if balanced := q.random.IntN(8) > 0; balanced {
		q.targetGroups = []string{"web,grpc", "web", "web"}[seed%3]
		q.weighted = q.random.IntN(2) == 0
	}
	q.inPlace = q.random.IntN(5) < 2
	q.add(fmt.Sprint("# Sequence ", seed))
	q.addAccount()
	q.addDeploy()
	for range 1 + q.random.IntN(4) {
		q.addInterlude()
		q.addCommand()
	}
	q.add("wait 15s")
	return strings.Join(q.lines, "\n") + "\n"
}

func (q *sequence) addAccount() {
	q.add("aws", q.maybe(3, "--stale "+q.oneOf("3s", "10s", "10s --flicker")), q.maybe(4, "--rule-lag 3s"),
		q.maybe(6, "--throttle 0.1"))
	capacity := q.maybe(2, "--capacity 2")
	q.add("image ami-0", capacity)
	for i := range 5 {
		q.add(fmt.Sprint("image ami-", i+1), capacity, q.oneOf("", "", "", "", "--boot 14s", "--broken"))
	}
	q.add("template web ami-0")
	if q.targetGroups != "" {
		q.add("target-group web --rate 4", q.maybe(6, "--slow-start 30s"))
	}
	switch paired := strings.HasSuffix(q.targetGroups, "grpc"); {
	case paired && capacity != "":
		q.add("target-group grpc --grpc --rate 0") // web's requests take all that capacity
	case paired:
		q.add("target-group grpc --grpc")
	}
	q.add("group web-old --template web:1 --capacity", q.oneOf("1:2:8", "2:2:8", "1:3:8"), q.attached(),
		q.oneOf("", "", "--termination-hook 30s", "--launch-hook 30s"))
	q.add("gate errors")
	if q.inPlace {
		q.add(q.maybe(5, "warm-pool web-old"+q.oneOf("", " --reuse")))
	}
	q.add(q.maybe(3, "policy web-old cpu --kind "+q.oneOf("target", "step")))
	q.add(
		q.maybe(5,
			"schedule web-old change --in "+q.oneOf("20s", "50s", "2m")+q.oneOf(" --min 1 --desired 2", " --min 4")),
	)
}

func (q *sequence) attached() string {
	if q.targetGroups == "" {
		return ""
	}
	return "--target-groups " + q.targetGroups
}

func (q *sequence) addDeploy() {
	q.injectEvents()
	source := "--from web-old"
	if q.destroyed && !q.inPlace {
		source = "--launch-template web --capacity 1:2:8 --subnets subnet-0000000a,subnet-0000000b " + q.attached()
	}
	if q.images == 0 || q.random.IntN(4) > 0 {
		q.images++
	}
	shift := ""
	if q.weighted && (!q.destroyed || q.inPlace) {
		shift = "--shift " + q.oneOf("100", "50")
	}
	q.add("cutover deploy web", source, fmt.Sprint("--ami ami-", q.images), shift, q.drawManner(),
		"--health-timeout 45s --settle 5s --lease 10s --bake", q.oneOf("0s", "10s"),
		q.maybe(3, "--keep-old "+q.oneOf("1m", "3m")), q.maybe(4, "--pause-at 100 --pause-timeout 40s"),
		q.maybe(3, "--alarm errors"), q.maybe(8, "--check passes"))
}

// drawManner is the flags that say how green is launched.
func (q *sequence) drawManner() string {
	canary := q.maybe(4, "--canary "+q.oneOf("1", "50%"))
	switch {
	case !q.inPlace:
		return canary
	case q.told && !q.destroyed && q.random.IntN(10) == 0:
		q.inPlace = false
		return canary + " --in-place=false"
	}
	flag := "--in-place"
	if q.told && !q.destroyed {
		flag = q.maybe(2, flag)
	}
	q.told = true
	surge := q.oneOf("", "", "", "--surge 1", "--surge 1", "--surge 50%", "--surge 0")
	if surge == "--surge 0" {
		canary = ""
	}
	return strings.Join([]string{flag, surge, canary}, " ")
}

func (q *sequence) addCommand() {
	switch command := q.oneOf("deploy", "deploy", "deploy", "deploy", "rollback", "rollback", "rollback",
		"abort", "promote", "resume", "resume", "sweep", "destroy"); command {
	case "deploy":
		q.addDeploy()
	case "sweep":
		q.add("cutover sweep")
	default:
		q.injectEvents()
		q.add("cutover", command, "web")
		q.destroyed = q.destroyed || command == "destroy"
	}
}

// deed is something that load, an owner or AWS does to a group.
func (q *sequence) deed(group string) string {
	return q.oneOf("scale "+group+q.oneOf(" 4", " 6"), "scale "+group+" 5",
		"resize "+group+q.oneOf(" 3:3:8", " 1:4:6", " 1:1:8", " 0:0:8"),
		"end-instance "+group+" --cause "+q.oneOf("spot", "owner", "stopped", "maintenance"))
}

func (q *sequence) injectEvents() {
	for range q.random.IntN(3) {
		event := q.oneOf("created green", "healthy green", "healthy green", "shifted green", "paused green",
			"detached blue")
		breaks := "break green"
		if q.inPlace {
			event = q.oneOf("launched green", "launched green", "healthy green", "healthy green", "shifted green",
				"paused green", "parked blue", "terminated blue")
			breaks += fmt.Sprint(" --image ami-", q.images+1)
		}
		then := q.oneOf("kill", "kill", "interrupt", "cutover abort web", "cutover promote web", "gate errors ALARM",
			breaks, q.deed("green"), q.deed("green"), q.deed("green"), q.deed("live"))
		q.add("when", event, fmt.Sprintf("--after %ds then", q.random.IntN(15)), then)
	}
}

func (q *sequence) addInterlude() {
	if !q.destroyed {
		q.add(q.maybe(3, q.deed("live")))
	}
	q.add(q.maybe(3, "gate errors OK"))
	q.add(q.maybe(2, "wait "+q.oneOf("5s", "20s", "70s")))
}

// TestSequencesOfCommands holds random sequences to the promises. Each is a subtest named by its seed.
func TestSequencesOfCommands(t *testing.T) {
	t.Parallel()
	for seed := *firstSequence; seed < *firstSequence+*sequences; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			text := drawSequence(seed)
			result := parse(t, "drawn", text).PlayOnce(t.Context(), scenario.Options{Unverified: answersToTry()[0]})
			// A drawn deed may come after its group has gone.
			result.Problems = slices.DeleteFunc(result.Problems, func(problem string) bool {
				return strings.Contains(problem, scenario.ErrNoGroup.Error())
			})
			if err := result.Unplayable; err != nil && !errors.Is(err, scenario.ErrNoGroup) ||
				len(result.Problems) > 0 {
				t.Errorf("%s\nSave this, and play it with cutover demo FILE --over 0s:\n\n%s",
					strings.Join(result.Problems, "\n"), text)
			}
		})
	}
}
