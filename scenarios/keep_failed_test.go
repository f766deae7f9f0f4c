package scenarios

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

const (
	toKeepFrom = `
image ami-old
image ami-new
image ami-bad --broken
template web ami-old
template fixed ami-old --interface-id eni-0000000a
template guarded ami-old --termination-protection
target-group web
target-group old --kind classic
gate errors ALARM
`
	webGroup    = "group web --template web:1 --target-groups web"
	keepBroken  = "cutover deploy web --from web --ami ami-bad --health-timeout 20s --keep-failed 1h"
	keepAlarmed = "cutover deploy web --from web --ami ami-new --alarm errors --settle 5s --keep-failed 1h"
	rolledBack  = "\nexpect exit 3"
	oneIsKept   = rolledBack + "\nexpect kept 1"
)

func says(text string) string { return "\nexpect output \"" + text + "\"" }

func noneIsKept(why string) string { return rolledBack + "\nexpect kept 0" + says(why) }

func refusedSince(why string) string { return "\nexpect exit 2\nexpect calls writes 0" + says(why) }

func playKeeping(t *testing.T, lines ...string) scenario.Result {
	t.Helper()
	result := parse(t, t.Name(), toKeepFrom+strings.Join(lines, "\n")).PlayOnce(t.Context(), scenario.Options{})
	if len(result.Problems) > 0 {
		t.Fatal(account(result))
	}
	return result
}

func playEachKeeping(t *testing.T, stories map[string][]string) {
	for name, lines := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			playKeeping(t, lines...)
		})
	}
}

func TestWhichFailedInstanceIsKept(t *testing.T) {
	t.Parallel()
	const (
		hooked  = webGroup + " --termination-hook 60s"
		stale   = "aws --stale 10s --flicker"
		weights = " --set MixedInstancesPolicy.LaunchTemplate.Overrides.member.1.InstanceType=t3.micro;" +
			"MixedInstancesPolicy.LaunchTemplate.Overrides.member.1.WeightedCapacity=2 --capacity 0:4:8"
	)
	playEachKeeping(t, map[string][]string{
		"behind a Classic Load Balancer": {"group web --template web:1 --target-groups old", keepBroken + oneIsKept},
		"a canary":                       {webGroup, keepAlarmed + " --canary 1" + oneIsKept},
		"beside a warm pool":             {webGroup + " --warm-pool", keepBroken + oneIsKept},
		"protected from scale-in": {
			webGroup + " --set NewInstancesProtectedFromScaleIn=true", keepAlarmed + oneIsKept,
			keepAlarmed + " --in-place" + rolledBack, "expect kept 2",
		},
		"with stale reads":          {stale, webGroup, keepBroken + " --health-timeout 40s" + oneIsKept},
		"in place with stale reads": {stale, webGroup, keepAlarmed + " --in-place" + oneIsKept},
		"in place with weights":     {webGroup + weights, keepAlarmed + " --in-place" + oneIsKept},
		"in place, in batches":      {webGroup, keepBroken + " --in-place --surge 1" + oneIsKept},
		"in place, the one that died": {
			webGroup + " --capacity 1:3:6",
			"when healthy web --after 8s then break web --count 1 --image ami-new",
			"cutover deploy web --from web --in-place --ami ami-new --bake 1m --keep-failed 1h" + oneIsKept + " --broken",
		},
		"in place, from the temporary group": {
			webGroup, keepAlarmed + " --in-place --shift 50" + oneIsKept, says("No instance") + " --not",
		},
		"none from a temporary group that passed": {
			webGroup,
			"gate errors OK",
			keepAlarmed + " --in-place --shift 50 --bake 5s",
			"expect exit 0\nexpect kept 0",
		},
		"none on an abort": {
			webGroup, "when healthy green then interrupt", keepBroken + " --ami ami-new", "expect kept 0",
			"expect calls CreateTags 0",
		},
		"past a termination hook, if it never served": {hooked, keepBroken + oneIsKept},
		"none past a termination hook, if it served":  {hooked, keepAlarmed + noneIsKept("would miss the group's")},
		"none that is still launching": {
			webGroup + " --launch-hook 10m", keepBroken + noneIsKept("none of its instances was in service"),
		},
		"another, if AWS refuses the first": {
			webGroup, "fail DetachInstances ValidationError --times 1", keepBroken + oneIsKept,
		},
		"none in place, if AWS refuses the first": {
			webGroup, "fail DetachInstances ValidationError --times 1",
			keepAlarmed + " --in-place" + noneIsKept("AWS refused to tag or detach i-"),
		},
		"none without the permission": {
			webGroup, "fail DetachInstances AccessDenied --for 1h", keepBroken + noneIsKept("could not detach"),
		},
		"none in place without the permission": {
			webGroup, "fail CreateTags UnauthorizedOperation --for 1h",
			keepAlarmed + " --in-place" + noneIsKept("could not tag"),
		},
		"none if AWS is silent": {
			webGroup, "fail DetachInstances Silence --for 1h", keepBroken + noneIsKept("could not detach"),
			"expect took --under 3m",
		},
		"none in place if AWS is silent": {
			webGroup,
			"fail DetachInstances Silence --for 1h",
			keepAlarmed + " --in-place" + noneIsKept("could not detach"),
		},
		"three at most": {
			webGroup, keepBroken, keepBroken, keepBroken, keepBroken + says("already keeps 3"), "expect kept 3",
			"kept terminate", keepBroken + says("Kept the failed instance"), "expect kept 3",
		},
	})
}

func TestKeepingLeavesGreenNoMoreRequests(t *testing.T) {
	t.Parallel()
	const flaky = "image ami-flaky --errors 1\n" + webGroup + " --capacity 1:3:6"
	const alarmLater = "gate errors OK\nwhen shifted green --after 5s then gate errors ALARM"
	for way, first := range map[string]string{"": "", " --in-place": "", " --shift 50": alarmLater} {
		failed := func(keep string) int {
			deploy := keepAlarmed + " --ami ami-flaky --keep-failed " + keep + way
			return playKeeping(t, flaky, first, deploy+rolledBack).World.Requests.Errors
		}
		if with, without := failed("1h"), failed("0s"); without == 0 || with > without {
			t.Errorf("with%s, green failed %d requests, and %d when none is kept", way, with, without)
		}
	}
}

func TestKeepingIsRefusedWhereItCannotWork(t *testing.T) {
	t.Parallel()
	playEachKeeping(t, map[string][]string{
		"workers":   {"group web --template web:1", keepBroken + refusedSince("would go on working")},
		"no surge":  {webGroup, keepBroken + " --in-place --surge 0" + refusedSince("with --surge 0")},
		"protected": {webGroup, keepBroken + " --launch-template guarded" + refusedSince("termination protection")},
		"an interface": {
			webGroup + " --capacity 1:1:1", keepBroken + " --launch-template fixed" + refusedSince("would hold eni-"),
		},
		"a hook in place": {
			webGroup + " --termination-hook 60s", keepBroken + " --in-place" + refusedSince("termination hook"),
		},
	})
}

func TestHowAKeptInstanceEnds(t *testing.T) {
	t.Parallel()
	const (
		keep  = webGroup + "\n" + keepBroken + " --keep-failed 1m" + oneIsKept
		sweep = "wait 1m\ncutover sweep\nexpect exit 0"
		spare = "\nexpect calls TerminateInstances 0"
	)
	playEachKeeping(t, map[string][]string{
		"a person has ended it":    {keep, "kept terminate", sweep + says("has already been terminated") + spare},
		"a person has untagged it": {keep, "kept untag", sweep + says("no longer has cutover's tag") + spare},
		"a person has attached it": {
			"group other --template web:1", keep, "kept attach other", sweep + says("is in an Auto Scaling") + spare,
		},
		"a person has protected it": {
			keep, "kept protect", sweep + says("to lift termination protection"), "expect kept 1",
			"cutover destroy web\nexpect exit 4", "kept unprotect", "cutover sweep\nexpect kept 0",
		},
		"by a release that cannot read it at first": {
			keep, "wait 1m", "fail DescribeAutoScalingInstances InternalFailure --for 20s",
			"cutover deploy web --from web --ami ami-new --bake 2m\nexpect exit 0\nexpect kept 0",
		},
		"by a deploy with nothing to do": {
			keep, "cutover deploy web --from web --ami ami-new --bake 0s", "wait 1m",
			"cutover deploy web --ami ami-new" + says("nothing to do"), "expect kept 0",
		},
		"by the destroy of a service that has nothing else": {
			"cutover deploy web --launch-template web --ami ami-bad --capacity 1:1:1 --subnets subnet-0000000a " +
				"--target-groups web --health-timeout 20s --keep-failed 1h" + oneIsKept,
			"wait 1m\ncutover destroy web\nexpect exit 0\nexpect kept 0" + says("nothing of web is left"),
		},
	})
}

func TestAKeptInstanceIsShownAndKeptFromOlderBuilds(t *testing.T) {
	t.Parallel()
	for then, want := range map[string]struct{ format, shown int }{
		"wait 1s":                 {2, 1},
		"kept terminate\nwait 1m": {2, 0},
		"cutover deploy web --from web --ami ami-new --bake 0s": {2, 1},
		"wait 1h\ncutover sweep":                                {1, 0},
	} {
		world := playKeeping(t, webGroup, keepBroken+oneIsKept, then).World
		world.Observer = nil
		config := sim.Config(world.Answer)
		record, err := store.NewDynamoDB(config, "cutover").Load(t.Context(), "web")
		if err != nil {
			t.Fatal(err)
		}
		status, err := cutover.New(config, cutover.Options{Clock: stoppedClock{orchestrator.SystemClock(), world}}).
			Status(t.Context(), "web")
		if err != nil {
			t.Fatal(err)
		}
		if shown := len(status.FailedInstances); record.Format != want.format || shown != want.shown {
			t.Errorf("after %q the record has format %d, and status shows %d", then, record.Format, shown)
		}
	}
}

// stoppedClock has the time at which a scenario ended.
type stoppedClock struct {
	orchestrator.Clock
	world *sim.World
}

func (c stoppedClock) Now() time.Time { return c.world.Now() }

func TestAnOlderLambdaIsNotTrustedWithAFailedInstance(t *testing.T) {
	t.Parallel()
	world := playKeeping(t, webGroup, "stack", "wait 90s", keepBroken+says("until the Lambda terminates it")).World
	world.Observer = nil
	config, clock := sim.Config(func(r *http.Request) (*http.Response, error) {
		r.Header.Set(sim.CallerHeader, sim.Admin)
		return world.Answer(r)
	}), stoppedClock{orchestrator.SystemClock(), world}
	beat, err := lambdaclient.NewLink(config, "cutover", clock).Heartbeat(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	beat.Value.KeepsFailed = false
	if err := beat.Write(t.Context()); err != nil {
		t.Fatal(err)
	}
	spec := cutover.NewSpec("web")
	spec.From, spec.AMI, spec.KeepFailed = "web", "ami-new", time.Hour
	client := cutover.New(config, cutover.Options{Clock: clock, Detach: orchestrator.DetachAtOnce})
	const tooOld = "too old for --keep-failed"
	proposal, err := client.Plan(t.Context(), spec)
	if err != nil || !strings.Contains(strings.Join(proposal.Plan.Warnings, "\n"), tooOld) {
		t.Errorf("the plan gave %v, and no warning", err)
	}
	if _, err := client.Deploy(t.Context(), spec); err == nil || !strings.Contains(err.Error(), tooOld) {
		t.Errorf("a detached deploy gave %v", err)
	}
}

// forgetful is the real playbook, but for a rollback that drops what it keeps from the record.
type forgetful struct{ orchestrator.Playbook }

func (p forgetful) Step(name string) (orchestrator.Step, bool) {
	step, known := p.Playbook.Step(name)
	if undo := step.Undo; undo != nil {
		step.Undo = func(ctx context.Context, run *orchestrator.Run) (orchestrator.Progress, error) {
			progress, err := undo(ctx, run)
			for _, instance := range run.FailedInstances() {
				run.ForgetFailed(instance.ID)
			}
			return progress, err
		}
	}
	return step, known
}

func TestTheCheckerSeesALeakedInstance(t *testing.T) {
	t.Parallel()
	result := parse(t, "leak", toKeepFrom+webGroup+"\n"+keepBroken).PlayOnce(t.Context(), scenario.Options{
		Tamper: func(p orchestrator.Playbook, _ scenario.Tools) orchestrator.Playbook { return forgetful{p} },
	})
	if !strings.Contains(strings.Join(result.Problems, "\n"), "it is in no group, and not in the record") {
		t.Error(account(result))
	}
}
