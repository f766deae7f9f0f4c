package fleet_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// save returns the request that applies the plan, once that has been through its JSON.
func (a *account) save(request fleet.Request) fleet.Request {
	a.tb.Helper()
	var read fleet.Saved
	a.do(func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		run, err := f.Plan(ctx, request)
		if err != nil {
			return nil, err
		}
		saved, err := f.Save(request, run)
		if err != nil {
			return nil, err
		}
		data, _ := json.Marshal(saved)
		return run, json.Unmarshal(data, &read)
	}, request).returned(nil)
	applying, err := read.Request(func(*fleet.Service) error { return nil })
	if err != nil {
		a.tb.Fatal(err)
	}
	return applying
}

// releaseAlone is another command's release of one service.
func (a *account) releaseAlone(i int) {
	request := a.request()
	request.Services = request.Services[i : i+1]
	request.Services[0].Spec.AMI, request.Services[0].Spec.Force = "ami-old", true
	a.deploy(request).returned(nil)
}

func TestASavedPlanKeepsItsVersionsAndCanBeAppliedTwice(t *testing.T) {
	a := newAccount(t, quick(2))
	launch := sim.Launch{Type: "t3.micro", SecurityGroup: "sg-0000000a", Device: "/dev/sdf"}
	template, request := a.world.Template("template-s1"), a.request()
	template.AddVersion("ami-new", launch)
	request.Services[1].Spec.AMI, request.Services[1].Spec.LaunchTemplate = "", "template-s1"
	request.Services[1].After = []string{"s0"}
	plan := a.save(request)
	template.AddVersion("ami-broken", launch)
	for range 2 {
		p := a.deploy(plan)
		p.ended("live live")
		p.returned(nil)
	}
	a.holds()
	a.follows("s1-v001", "s0-old")
	a.releaseAlone(0)
	a.deploy(plan).returned(orchestrator.ErrRefused)
}

func TestOneServiceThatHasMovedOnRefusesTheWholePlan(t *testing.T) {
	a := newAccount(t, quick(2))
	request := a.request()
	request.Policy.OnFailure = fleet.Continue
	plan := a.save(request)
	a.releaseAlone(1)
	p := a.deploy(plan)
	p.ended("waiting refused")
	p.returned(orchestrator.ErrRefused)
	if a.holds("s0", "s1"); !strings.Contains(p.run.Members[1].Message, "has moved on") {
		t.Error(p.run.Members[1].Message)
	}
}

func TestAPlanIsCheckedAgainAfterAPause(t *testing.T) {
	a, request := inWaves(t, 2)
	pause := a.do(returning((*fleet.Fleet).Deploy), a.save(request)).leftAt("live waiting")
	a.releaseAlone(1)
	a.do(promoting(pause), request).ended("live refused")
	a.holds("s1")
}

func TestAKilledApplyGoesOn(t *testing.T) {
	a, request := paired(t)
	plan := a.save(request)
	first := a.start((*fleet.Fleet).Deploy, plan)
	a.when("s2-v001", first.kill)
	a.play()
	a.deploy(plan).ended("live live live")
	a.holds()
}

func TestAPlanWithARefusedServiceIsNotSaved(t *testing.T) {
	a := newAccount(t, quick(2))
	request := a.request()
	request.Services[1].Spec.AMI = "ami-missing"
	a.do(func(f *fleet.Fleet, ctx context.Context, request fleet.Request) (*fleet.Run, error) {
		run, _ := f.Plan(ctx, request)
		_, err := f.Save(request, run)
		return run, err
	}, request).returned(orchestrator.ErrRefused)
}
