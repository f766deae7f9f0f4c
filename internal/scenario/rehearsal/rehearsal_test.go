package rehearsal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/cloud/awscloud"
	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

func TestMain(m *testing.M) {
	debug.SetGCPercent(400)
	os.Exit(m.Run())
}

const images = "image ami-old\nimage ami-good\ntemplate web ami-old\n"

// account stands in for the real one. Its scenario may deploy, which gives it a history.
func account(tb testing.TB, lines string) *sim.World {
	tb.Helper()
	result := must(scenario.Read("account", strings.NewReader(images+lines))).PlayOnce(tb.Context(), scenario.Options{})
	if len(result.Problems) > 0 {
		tb.Fatal(result.Problems)
	}
	return result.World
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// accountClock is that of an account whose time stands still. It runs one thing at a time.
type accountClock struct {
	orchestrator.Clock
	world *sim.World
}

func (c accountClock) Now() time.Time { return c.world.Now() }

func (accountClock) Go(f func()) func() {
	f()
	return func() {}
}

type commandLine struct {
	command.Deploy
	Figures
}

func parse(line string) (parsed commandLine) {
	must(kong.Must(&parsed).Parse(strings.Fields("web " + line)))
	return parsed
}

// copyOf reads the service web, with flags as a user gives them.
func copyOf(tb testing.TB, world *sim.World, flags string) *Rehearsal {
	tb.Helper()
	line := parse(flags)
	r, err := read(tb.Context(), sim.Config(world.Answer), accountClock{orchestrator.SystemClock(), world},
		"cutover", must(line.Spec()), line.Figures)
	if err != nil {
		tb.Fatal(err)
	}
	return r
}

const (
	// quick keeps the runs short, and so the tests.
	quick = "--from web-old --ami ami-good --boot 8s --health-timeout 30s --bake 5s --lease 6s "
	blue  = "group web-old --template web:1 --capacity 1:1:2 --target-groups web "
)

// checkUsualEndings also checks which runs lose requests.
func checkUsualEndings(t *testing.T, r *Rehearsal) {
	t.Helper()
	var endings []string
	for _, run := range r.Runs {
		endings = append(endings, fmt.Sprint(run.Name, ": ", run.Ending(), ", ", run.RequestsLost > 0))
	}
	if diff := cmp.Diff([]string{
		"planned: live, false",
		"broken: rolled back, false",
		"dies-late: rolled back, true",
		"fails-requests: rolled back, true",
		"full-zone: live, false",
		"throttled: live, false",
		"killed: live, false",
		"killed-in-rollback: rolled back, false",
	}, endings); diff != "" {
		t.Error(diff, r.Text())
	}
}

func TestAWholeRehearsal(t *testing.T) {
	const secret = "hunter2"
	world := account(t, "target-group web\ngate \"a, \"\"b\"\"\"\n"+blue+"--termination-hook 1m --tag password="+secret)
	scope := iampolicy.Scope{
		Table:    "cutover",
		ReadOnly: true,
		Needs:    orchestrator.Needs{Features: []string{iampolicy.TargetGroups, iampolicy.Shift}},
	}
	if err := world.Enforce(must(json.Marshal(iampolicy.For(scope)))); err != nil {
		t.Fatal(err)
	}
	var calls []string
	config := sim.Config(func(r *http.Request) (*http.Response, error) {
		body := must(io.ReadAll(r.Body))
		r.Body, calls = io.NopCloser(bytes.NewReader(body)), append(calls, sim.CallOf(r, body).Action)
		return world.Answer(r)
	})
	line := parse(
		quick + "--hook-work 2s --shift 50 --settle 2s --test-header X-Key=" + secret + " --check https://example.com/?key=" + secret,
	)
	line.Alarm = []string{"a, \"b\""}
	r, err := read(t.Context(), config, accountClock{orchestrator.SystemClock(), world}, "cutover",
		must(line.Spec()), line.Figures)
	if err == nil {
		err = errors.Join(r.play(t.Context()), r.Err())
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, call := range calls {
		if !strings.HasPrefix(call, "Describe") && !strings.HasPrefix(call, "Get") && call != "Scan" {
			t.Errorf("the account was sent %s", call)
		}
	}
	if !strings.Contains(r.Text(), "cloudwatch:GetMetricData") {
		t.Errorf("the metrics that the policy does not allow are not mentioned:\n%s", r.Text())
	}
	checkUsualEndings(t, r)
	if run := r.Runs[6]; run.Kills < len(run.Release.Plan.Steps)-1 {
		t.Errorf("%d kills in %d steps", run.Kills, len(run.Release.Plan.Steps))
	}
	// One instance more, from its launch until blue's ends; after that, ending and deleting.
	if run := r.Runs[0]; run.Requests/20 != int(run.Took.Seconds()) ||
		math.Abs(run.InstanceMinutes-(run.Took-assumedTerminate).Minutes()) > 0.1 {
		t.Errorf("got %v", run.Cells())
	}
	for _, leak := range []string{secret, sim.UserData, sim.ConsoleSecret} {
		if strings.Contains(r.Scenario()+r.Text()+string(must(json.Marshal(r))), leak) {
			t.Errorf("%s has leaked", leak)
		}
	}
	if result := must(
		scenario.Read("saved", strings.NewReader(r.Scenario())),
	).Play(t.Context(), scenario.Options{}); len(result.Problems) > 0 {
		t.Errorf("the saved scenario: %v", result.Problems)
	}
}

func TestNothingButReadsCanBeSent(t *testing.T) {
	world := account(t, "target-group web\n"+blue)
	err := awscloud.New(readOnly(sim.Config(world.Answer))).Teardown.ForceDelete(t.Context(), "web-old")
	if !errors.Is(err, cloud.ErrDenied) || world.Group("web-old").Deleting {
		t.Errorf("got %v", err)
	}
}

func TestTheCopyReleasesAsTheOriginalDid(t *testing.T) {
	const flags = "--ami ami-slow --bake 10s"
	world := account(
		t,
		"aws --launch 15s --terminate 30s\nimage ami-slow --boot 70s\ntarget-group web --interval 10s --healthy-threshold 3 --drain 40s --rate 35\n"+
			blue+"\nwait 4m\ncutover deploy web --from web-old "+flags+"\nwait 1m",
	)
	original := must(store.NewDynamoDB(sim.Config(world.Answer), "cutover").Load(t.Context(), "web")).Release
	r := copyOf(t, world, flags)
	run := must(r.setup.play(t.Context(), asPlanned))
	if (r.setup.boot-70*time.Second).Abs() > 6*time.Second || r.setup.rate() < 34 || r.setup.rate() > 36 ||
		(run.Took-original.Ended.Sub(original.Started)).Abs() > 5*time.Second {
		t.Errorf("it took %s, and its copy %s, with %v", original.Ended.Sub(original.Started), run.Took, r.Facts)
	}
	if slices.ContainsFunc(r.Facts, func(f Fact) bool {
		return f.Source == Assumed && (f.Name == "boot" || f.Name == "requests")
	}) {
		t.Errorf("got %v", r.Facts)
	}
}

func TestLeavingOutPollsLeavesTheCourseAlone(t *testing.T) {
	s := copyOf(t, account(t, "target-group web --drain 100s\n"+blue), "--from web-old --boot 70s --bake 90s").setup
	late := s.failureTrials(Run{})[1]
	run, plain := must(s.play(t.Context(), late)), must(s.playWith(t.Context(), late, &pollSkipper{}))
	if (run.Took-plain.Took).Abs() > 2*time.Second || run.RequestsLost != plain.RequestsLost ||
		run.Exit != command.RolledBack {
		t.Errorf("got %v, and with every poll %v", run.Cells(), plain.Cells())
	}
}

func TestWhatCannotBeReadIsAssumedAndSaidToBe(t *testing.T) {
	world := account(t, "target-group web\n"+blue)
	for _, call := range []string{"DescribeSubnets", "GetMetricData", "DescribeRules", "DescribeLoadBalancers", "DescribeInstanceTypeOfferings"} {
		world.Fail(sim.Failure{Action: call, Code: "AccessDenied", Times: 99})
	}
	r := copyOf(t, world, quick)
	for _, name := range []string{"zones", "requests", "rules"} {
		if !slices.ContainsFunc(r.Facts, func(f Fact) bool {
			return f.Name == name && f.Source == Assumed && strings.Contains(f.Value, "AccessDenied")
		}) {
			t.Errorf("%s: got %v", name, r.Facts)
		}
	}
	if run := must(r.setup.play(t.Context(), r.setup.zoneRunsFull())); run.Ending() != "live" || run.Requests == 0 {
		t.Errorf("got %v: %s", run.Cells(), run.Cause)
	}
}

func TestALargeServiceIsPlayedSmall(t *testing.T) {
	r := copyOf(
		t,
		account(t, "target-group web\ngroup web-old --template web:1 --capacity 30:60:900 --target-groups web"),
		"--from web-old --rate 5000 --bake 20h",
	)
	script := r.setup.script(asPlanned)
	for _, want := range []string{"--capacity 3:6:90", "--rate 100\n", "--bake 15m"} {
		if !strings.Contains(script, want) {
			t.Errorf("no %q in:\n%s", want, script)
		}
	}
	if r.setup.instancesEach != 10 || r.setup.requestsEach != 50 ||
		strings.Count(fmt.Sprint(r.Facts), string(Scaled)) != 3 {
		t.Errorf("got %v", r.Facts)
	}
}

// The sample is what a released build wrote. Add to it; never change it.
func TestFormat1OpensWhole(t *testing.T) {
	sample := must(os.ReadFile("../../../testdata/format-1/rehearsal.json"))
	var want, got any
	saved := must(ReadSaved("sample", bytes.NewReader(sample)))
	if err := errors.Join(json.Unmarshal(sample, &want), json.Unmarshal(must(json.Marshal(saved)), &got)); err != nil ||
		!cmp.Equal(want, got) {
		t.Error(err, cmp.Diff(want, got))
	}
}

func BenchmarkRehearsal(b *testing.B) {
	const service = "target-group web --interval 30s --healthy-threshold 5 --drain 300s\n" +
		"group web-old --template web:1 --capacity 20:40:80 --target-groups web --termination-hook 5m --set HealthCheckType=ELB;HealthCheckGracePeriod=300\n"
	for name, flags := range map[string]string{"shared": "", "canary": "--shift 10,50,100 --bake 5m --compare", "longest": "--shift 1,10,50,100 --bake 1h --compare"} {
		b.Run(name, func(b *testing.B) {
			world := account(b, service)
			for b.Loop() {
				r := copyOf(b, world, "--from web-old --ami ami-good --boot 90s --rate 2000 "+flags)
				if err := r.play(b.Context()); err != nil || r.Err() != nil {
					b.Fatal(err, r.Text())
				}
			}
		})
	}
}

func TestAnAutomaticHealthTimeoutIsPlayedAsWhatItComesTo(t *testing.T) {
	const released = "target-group web\n" + blue + "\ncutover deploy web --from web-old --force --bake 0s\nwait 2m"
	s := copyOf(t, account(t, released), quick+"--health-timeout auto").setup
	run := must(s.play(t.Context(), trial{name: broken, image: brokenImage, bad: true}))
	if took := run.lasted("wait-health"); took < time.Minute || took > 70*time.Second {
		t.Errorf("a broken AMI was given %s", took)
	}
	if s.unhurried != 5*time.Minute {
		t.Errorf("a wait for capacity would be given %s", s.unhurried)
	}
}
