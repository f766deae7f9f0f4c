package fleet_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/store"
)

// inWaves has each service in a wave of its own, with a pause between two.
func inWaves(t *testing.T, services int) (*account, fleet.Request) {
	a := newAccount(t, quick(services))
	request := a.request()
	request.Policy.PauseBetween = fleet.BetweenWaves
	for i := range request.Services {
		request.Services[i].Wave, request.Services[i].Spec.PauseTimeout = i, 3*time.Minute
	}
	return a, request
}

func configured(do command, change func(*fleet.Config)) command {
	return func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		config := f.Config
		change(&config)
		return do(fleet.New(config), ctx, request)
	}
}

func returning(do command) command {
	return configured(do, func(config *fleet.Config) { config.ReturnAtPause = true })
}

func promoting(which fleet.Which) command {
	promote := func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		return f.Promote(ctx, request, which)
	}
	return configured(promote, func(config *fleet.Config) {
		config.Actor = orchestrator.Actor{ARN: "arn:aws:iam::111122223333:user/approver", Message: "looks good"}
	})
}

func (a *account) do(do command, request fleet.Request) *process {
	p := a.start(do, request)
	a.play()
	return p
}

// leftAt checks that the command has exited 0 at a pause, and returns what names that pause.
func (p *process) leftAt(states string) fleet.Which {
	p.tb.Helper()
	p.returned(nil)
	if p.ended(states); !p.run.NeedsPromote(p.world.Now()) {
		p.tb.Fatalf("the run is not paused: %s", p.run.Summary())
	}
	return fleet.Which{Pause: p.run.PauseID()}
}

func (a *account) wait(d time.Duration) {
	a.do(func(f *fleet.Fleet, ctx context.Context, _ fleet.Request) (*fleet.Run, error) {
		return nil, f.Clock.Sleep(ctx, d)
	}, fleet.Request{})
}

func (a *account) told() (types []string) {
	for _, event := range a.notified {
		types = append(types, string(event.Type))
	}
	return types
}

func (a *account) record(service string) *orchestrator.Record {
	record, err := store.NewDynamoDB(sim.Config(a.world.Answer), "cutover").Load(a.tb.Context(), service)
	if err != nil {
		a.tb.Fatal(err)
	}
	return record
}

func TestAWaveWaitsForPromote(t *testing.T) {
	a, request := inWaves(t, 2)
	deploy := a.start((*fleet.Fleet).Deploy, request)
	var early, promote *process
	var promoted time.Time
	a.when("s0-v001", func() {
		early = a.start(promoting(fleet.Which{}), request)
		a.world.After(2*time.Minute, func() {
			promote, promoted = a.start(promoting(fleet.Which{}), request), a.world.Now()
		})
	})
	a.play()
	early.returned(orchestrator.ErrRefused)
	promote.returned(nil)
	deploy.ended("live live")
	a.holds()
	if a.created["s1-v001"].Before(promoted) || !promote.run.Ended.IsZero() {
		t.Errorf("wave 1 began at %v, and promote, which was not to wait for it, at %v", a.created["s1-v001"], promoted)
	}
	if want := []string{"paused", "approved", "summary"}; !slices.Equal(a.told(), want) {
		t.Errorf("the team was told %v", a.told())
	}
	decisions := a.record("s1").Release.Decisions
	if len(decisions) != 1 || decisions[0].Actor.Message != "looks good" || len(a.record("s0").Release.Decisions) > 0 {
		t.Errorf("the approval is on record as %+v", decisions)
	}
	if format := a.stored(request).Format; format != 2 {
		t.Errorf("a build that would skip the pause can read format %d", format)
	}
}

func TestAPauseThatNobodyAnswersStopsTheRun(t *testing.T) {
	for name, stop := range map[string]func(*account, fleet.Request) *process{
		"under its deploy": (*account).deploy,
		"at a late promote": func(a *account, request fleet.Request) *process {
			pause := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting")
			a.wait(4 * time.Minute)
			return a.do(promoting(pause), request)
		},
	} {
		a, request := inWaves(t, 2)
		p := stop(a, request)
		p.ended("live skipped")
		p.returned(orchestrator.ErrRolledBack)
		a.holds("s1")
		if !strings.Contains(p.err.Error(), "pause timeout of 3m.\nReleased: s0. Not released: s1.") {
			t.Errorf("%s: %v", name, p.err)
		}
		// The first wave is now up to date, which is no approval of the second.
		a.do(returning((*fleet.Fleet).Deploy), request).leftAt("up_to_date waiting")
	}
}

func TestAnAbortEndsAPause(t *testing.T) {
	a, request := inWaves(t, 2)
	pause := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting")
	a.do((*fleet.Fleet).Abort, request).returned(nil)
	a.do(promoting(pause), request).returned(orchestrator.ErrRolledBack)
	a.do(promoting(fleet.Which{}), request).returned(fleet.ErrNoRun)
	a.holds("s1")
}

func TestARepeatedPromoteNeverApprovesALaterPause(t *testing.T) {
	a, request := inWaves(t, 3)
	first := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting waiting")
	a.do(promoting(fleet.Which{Pause: "0123abcd"}), request).returned(orchestrator.ErrRefused)
	a.do(promoting(fleet.Which{Release: 1}), request).returned(orchestrator.ErrRefused)
	second := a.do(promoting(first), request).leftAt("live live waiting")
	if again := a.do(promoting(first), request).leftAt("live live waiting"); again != second {
		t.Errorf("the pause was %v, and is now %v", second, again)
	}
	for range 2 {
		p := a.do(promoting(second), request)
		p.ended("live live live")
		p.returned(nil)
	}
	a.holds()
}

func TestARepeatedDeployKeepsThePausesOfItsRun(t *testing.T) {
	a, request := inWaves(t, 2)
	request.Services[1].Spec.PauseTimeout = 2 * time.Hour
	pause := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting")
	a.wait(61 * time.Minute)
	request.Policy.PauseBetween = ""
	if again := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting"); again != pause {
		t.Errorf("the pause was %v, and is now %v", pause, again)
	}
}

func TestAnotherDeploySaysThatItDropsAPause(t *testing.T) {
	a, request := inWaves(t, 2)
	pause := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting")
	warning := "pause " + pause.Pause + " can then no longer be approved"
	a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting")
	if a.said("", warning) {
		t.Error("the same deploy keeps the pause, but said that it drops it")
	}
	other := a.request()
	other.Services[0].Spec.AMI = "ami-old"
	a.deploy(other).returned(nil)
	if !a.said("", warning) {
		t.Error("the pause was dropped without a word")
	}
	a.do(promoting(pause), request).returned(orchestrator.ErrRefused)
}

func TestARunDoesNotGoOnFromAReleaseThatWasTakenBack(t *testing.T) {
	a, request := inWaves(t, 2)
	pause := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting")
	back := a.request()
	back.Services = back.Services[:1]
	back.Services[0].Spec.AMI = "ami-old"
	a.deploy(back).returned(nil)
	a.do(promoting(pause), request).returned(orchestrator.ErrRefused)
	a.holds("s0", "s1")
}

func TestAReleaseNumberNamesOnlyAPauseOfThatRelease(t *testing.T) {
	a := newAccount(t, quick(1))
	request := a.request()
	spec := &request.Services[0].Spec
	spec.Shift, spec.PauseAt = []int{50, 100}, []int{50, 100}
	a.do(returning((*fleet.Fleet).Deploy), request).leftAt("running")
	at := func(release, share int) *process {
		return a.do(promoting(fleet.Which{Release: release, Share: &share}), request)
	}
	at(2, 50).returned(orchestrator.ErrRefused)
	at(1, 100).returned(orchestrator.ErrRefused)
	a.do(promoting(fleet.Which{Release: 1, Region: "ap-south-1"}), request).returned(fleet.ErrNoRun)
	for range 2 {
		at(1, 50).leftAt("running")
		if pause := a.record("s0").Release.Pause; pause.Share != 100 || pause.Promoted {
			t.Fatalf("the release is at %+v", pause)
		}
	}
	at(1, 100).ended("live")
}

func TestALockKeepsARunAtItsPause(t *testing.T) {
	a, request := inWaves(t, 2)
	pause := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("live waiting")
	record := a.record("s1")
	record.Lock = &orchestrator.Lock{Until: a.world.Now().Add(time.Minute)}
	if err := store.NewDynamoDB(sim.Config(a.world.Answer), "cutover").Save(t.Context(), record); err != nil {
		t.Fatal(err)
	}
	a.do(promoting(pause), request).returned(orchestrator.ErrRefused)
	a.wait(time.Minute)
	a.do(promoting(pause), request).ended("live live")
}

func TestRepeatingTheApprovalOfARegionDoesNotOpenTheNext(t *testing.T) {
	_, a, request := spreadService(t, "ami-new", "ami-new")
	request.Policy.PauseBetween, request.Services[0].Spec.PauseAt = fleet.BetweenRegions, []int{100}
	a.do(returning((*fleet.Fleet).Deploy), request).returned(nil)
	for range 2 {
		p := a.do(promoting(fleet.Which{Release: 1, Region: otherRegion}), request)
		if p.returned(nil); !p.run.Paused() || len(a.created) > 0 {
			t.Fatalf("the run has gone on to %s", p.run.Summary())
		}
	}
}

// pausingItself has releases that pause after their bake.
func pausingItself(t *testing.T, services int) (*account, fleet.Request) {
	a := newAccount(t, quick(services))
	request := a.request()
	for i := range request.Services {
		request.Services[i].Spec.PauseAt = []int{100}
	}
	return a, request
}

func TestAJobThatIsRunAgainDoesNotApproveTheNextRegion(t *testing.T) {
	_, a, request := spreadService(t, "ami-new", "ami-new")
	request.Services[0].Spec.PauseAt, request.Services[1].Spec.PauseAt = []int{100}, []int{100}
	job := func(link string, which fleet.Which) *process {
		return a.do(func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
			f.Actor.Commit, f.Actor.Job = "0123abc", "https://ci.example.com/jobs/"+link
			return f.Promote(ctx, request, which)
		}, request)
	}
	a.do(returning((*fleet.Fleet).Deploy), request).returned(nil)
	job("1", fleet.Which{Release: 1}).endedInOrder("live running", nil)
	job("2", fleet.Which{Release: 1}).returned(orchestrator.ErrRefused)
	if !a.gone["s0-old"].IsZero() {
		t.Fatal("the second region has gone live")
	}
	job("3", fleet.Which{Release: 1, Region: sim.Region}).endedInOrder("live live", nil)
	job("4", fleet.Which{Release: 1}).endedInOrder("live live", nil)
}

func TestARunReturnsOnlyOnceAllItsReleasesArePaused(t *testing.T) {
	a, request := pausingItself(t, 3)
	request.Policy.Parallel, request.Services[1].Spec.Bake = 2, 40*time.Second
	first := a.do(returning((*fleet.Fleet).Deploy), request).leftAt("running running waiting")
	for _, service := range []string{"s0", "s1"} {
		if record := a.record(service); record.Release.Pause == nil || !record.Lease.Quiet {
			t.Errorf("%s was left %s, with the lease %+v", service, record.Release.Position(), record.Lease)
		}
	}
	second := a.do(promoting(first), request).leftAt("live live running")
	a.do(promoting(first), request).leftAt("live live running")
	a.do(promoting(second), request).ended("live live live")
	a.holds()
	if decisions := a.record(
		"s2",
	).Release.Decisions; len(decisions) != 1 ||
		decisions[0].Actor.Message != "looks good" {
		t.Errorf("the approval is on record as %+v", decisions)
	}
}

func TestPromoteMustBeGivenTheChecksOfWhatIsToCome(t *testing.T) {
	a, request := inWaves(t, 2)
	var ran []string
	checking := func(do command) command {
		return configured(do, func(config *fleet.Config) {
			config.RunCheck = func(_ context.Context, check string, _ orchestrator.Subject) error {
				ran = append(ran, check)
				return nil
			}
		})
	}
	request.Services[1].Spec.Checks = []string{"./smoke.sh"}
	pause := a.do(checking(returning((*fleet.Fleet).Deploy)), request).leftAt("live waiting")
	request.Services[1].Spec.Checks = []string{"./other.sh"}
	a.do(checking(promoting(pause)), request).returned(orchestrator.ErrRefused)
	if !a.stored(request).Paused() {
		t.Fatal("the refused promote has approved the run")
	}
	request.Services[1].Spec.Checks = []string{"./other.sh", "./smoke.sh"}
	a.do(checking(promoting(pause)), request).ended("live live")
	if ran = slices.Compact(ran); !slices.Equal(ran, []string{"./smoke.sh"}) {
		t.Errorf("these checks ran: %v", ran)
	}
}

func TestAKillAfterAnyWriteNeitherSkipsAPauseNorLosesAnApproval(t *testing.T) {
	stride := 3
	if *whole {
		stride = 1
	}
	for write, killed := 1, true; killed && !t.Failed(); write += stride {
		a, request := inWaves(t, 2)
		request.Services[1].Spec.PauseAt = []int{100}
		left := write
		killed = false
		// Each command is repeated if it is the one to be killed.
		do := func(do command) *process {
			p := a.start(do, request)
			p.dieAt = left
			a.play()
			if left = p.dieAt; p.dead {
				killed = true
				return a.do(do, request)
			}
			return p
		}
		wave := do(returning((*fleet.Fleet).Deploy)).leftAt("live waiting")
		release := do(promoting(wave)).leftAt("live running")
		last := do(promoting(release))
		last.returned(nil)
		last.ended("live live")
		a.holds()
		if told := slices.Compact(a.told()); len(told) < 2 || told[0] != "paused" || told[1] != "approved" {
			t.Errorf("after a kill at write %d, the team was told %v", write, told)
		}
		if !killed {
			t.Logf("the commands make %d writes", write-left)
		}
	}
}

func TestTheLambdaKeepsToPauses(t *testing.T) {
	a, request := inWaves(t, 3)
	request.Services[1].Spec.PauseAt = []int{100}
	remove := a.installStack(never)
	p := a.do(func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		defer remove()
		_, err := f.Detach(ctx, request)
		err = errors.Join(err, f.Clock.Sleep(ctx, 2*time.Minute))
		for _, want := range []string{"1 live, 1 running, 1 waiting", "2 live, 1 waiting"} {
			if len(a.gone) > 1 {
				t.Errorf("before its approval, these have gone: %v", a.gone)
			}
			run, err := returning(promoting(fleet.Which{}))(f, ctx, request)
			if err != nil || run.Summary() != want || run.Execution == "" {
				t.Errorf("promote returned %v with %+v, want %s", err, run, want)
			}
		}
		if err != nil {
			return nil, err
		}
		return f.Follow(ctx, request)
	}, request)
	p.ended("live live skipped")
	a.holds("s2")
}

func TestARunThatPausesIsNotLeftToAnOlderLambda(t *testing.T) {
	a, request := inWaves(t, 2)
	a.installStack(never)()
	p := a.do(func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		beat, err := lambdaclient.NewLink(sim.Config(a.world.Answer), "cutover", f.Clock).Heartbeat(ctx)
		if err != nil {
			return nil, err
		}
		beat.Value.PausesRuns = false
		if err := beat.Write(ctx); err != nil {
			return nil, err
		}
		return f.Detach(ctx, request)
	}, request)
	p.returned(orchestrator.ErrRefused)
	if !strings.Contains(p.err.Error(), "too old for a run with --pause-between") || a.stored(request) != nil {
		t.Errorf("got %v", p.err)
	}
}
