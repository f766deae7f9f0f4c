package fleet_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// spreadService has s0 abroad and then at home. Version 2 of its template has the region's image, if it is given one.
func spreadService(t *testing.T, first, second string) (abroad, home *account, request fleet.Request) {
	home, abroad = newAccount(t, quick(1)), newAccount(t, quick(1))
	home.scheduler.Add(abroad.world)
	home.others, abroad.scheduler = map[string]*account{otherRegion: abroad}, home.scheduler
	for a, image := range map[*account]string{abroad: first, home: second} {
		if image != "" {
			launch := sim.Launch{Type: "t3.micro", SecurityGroup: "sg-0000000a", Device: "/dev/sdf"}
			a.world.Groups[0].Template.AddVersion(image, launch)
		}
	}
	request = home.request()
	s := request.Services[0]
	s.Spread, s.Spec.AMI, s.Spec.LaunchTemplate = true, "", "template-s0:2"
	request.Services = []fleet.Service{s, s}
	request.Services[0].Place.Region = otherRegion
	// Neither may change what happens to a service's own regions.
	request.Regions, request.Policy.OnFailure = []string{sim.Region, otherRegion}, fleet.Continue
	return abroad, home, request
}

func (p *process) endedInOrder(want string, class error) {
	p.tb.Helper()
	if p.run == nil {
		p.tb.Fatalf("no run: %v", p.err)
	}
	var got []string
	for _, m := range p.run.Members {
		got = append(got, string(m.State))
	}
	if strings.Join(got, " ") != want || !errors.Is(p.err, class) {
		p.tb.Fatalf("got %v and %v, want %s and %v", got, p.err, want, class)
	}
}

func TestAServicesRegionsGoInTheOrderOfItsList(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-new", "ami-new")
	home.deploy(request).endedInOrder("live live", nil)
	abroad.holds()
	home.holds()
	if began, ended := home.created["s0-v001"], abroad.gone["s0-old"]; began.Before(ended) {
		t.Errorf("the second region began at %v, and the first ended at %v", began, ended)
	}
}

func TestARefusalInTheSecondRegionChangesNothingInTheFirst(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-new", "")
	home.deploy(request).endedInOrder("skipped refused", orchestrator.ErrRefused)
	if len(abroad.created) > 0 {
		t.Errorf("it made %v", abroad.created)
	}
}

func TestAFailureStopsTheLaterRegions(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-broken", "ami-new")
	p := home.deploy(request)
	p.endedInOrder("rolled_back skipped", orchestrator.ErrRolledBack)
	abroad.holds("s0")
	if len(home.created) > 0 || len(p.run.Uneven()) != 2 {
		t.Errorf("it made %v, and ends with a word on %v", home.created, p.run.Uneven())
	}
}

func TestAWaveGoesBackInEveryRegion(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-new", "ami-broken")
	request.Policy.OnFailure = fleet.RollBackWave
	home.deploy(request).endedInOrder("reverted rolled_back", orchestrator.ErrRolledBack)
	abroad.holds("s0")
	home.holds("s0")
}

func TestAnotherProcessTakesARunOnToTheNextRegion(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-new", "ami-new")
	killed := home.start((*fleet.Fleet).Deploy, request)
	abroad.observe = func(h sim.Happening) {
		if h.Kind == sim.GroupCreated {
			killed.kill()
		}
	}
	home.play()
	home.deploy(request).endedInOrder("live live", nil)
	abroad.holds()
	home.holds()
}

func TestAVersionThatWasTakenBackReachesNoOtherRegion(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-new", "ami-new")
	// Another service keeps the first region's turn going.
	slow := request.Services[0]
	slow.Spread, slow.Spec = false, orchestrator.NewSpec("slow")
	slow.Spec.From, slow.Spec.AMI, slow.Spec.Bake = "slow-old", "ami-new", 3*time.Minute
	group := &sim.Group{Name: "slow-old", Min: 1, Desired: 1, Max: 2, Version: "1"}
	group.Template, abroad.world.Quotas.VCPUs = abroad.world.Groups[0].Template, 100
	abroad.world.AddGroup(group, nil)
	request.Services, request.Regions = append(request.Services, slow), nil
	deploy := home.start((*fleet.Fleet).Deploy, request)
	rollback := home.start(func(f *fleet.Fleet, ctx context.Context, _ fleet.Request) (*fleet.Run, error) {
		config, _ := f.Connect(ctx, slow.Place)
		_ = f.Clock.Sleep(ctx, time.Minute)
		_, err := cutover.New(config, cutover.Options{Clock: f.Clock}).Rollback(ctx, "s0")
		return nil, err
	}, request)
	home.play()
	if rollback.err != nil {
		t.Fatal(rollback.err)
	}
	deploy.endedInOrder("live live skipped", orchestrator.ErrRolledBack)
	home.holds("s0")
}

func TestTheLambdaRunsAServicesRegions(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-new", "ami-new")
	trusted, _, _ := twoRegions(t)
	home.trust.Role, abroad.trust.Role = trusted.trust.Role, trusted.others[otherRegion].trust.Role
	abroad.trust.Trusted = []string{home.trust.Role}
	request.Services[0], request.Services[1] = request.Services[1], request.Services[0]
	detachAndFollow(home, abroad, request).endedInOrder("live live", nil)
	abroad.holds()
	home.holds()
}

func TestAfterHoldsWithinEachRegion(t *testing.T) {
	abroad, home, request := spreadService(t, "ami-new", "ami-new")
	request.Regions = nil
	for _, s := range request.Services {
		s.Spec.Service, s.After = "later", []string{"s0"}
		request.Services = append([]fleet.Service{s}, request.Services...)
	}
	request.Services[0], request.Services[1] = request.Services[1], request.Services[0]
	p := home.start((*fleet.Fleet).Plan, request)
	abroad.play()
	var got []string
	for _, m := range p.run.Members {
		got = append(got, m.Label()+" after "+strings.Join(m.After, " and "))
	}
	want := "s0 in eu-west-1 after ; later in eu-west-1 after s0 in eu-west-1; s0 in us-east-1 after s0 in eu-west-1; " +
		"later in us-east-1 after s0 in us-east-1 and later in eu-west-1"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %q, want %s", got, want)
	}
}
