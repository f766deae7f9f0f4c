package fleet_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/sim"
)

// publish adds a working image, or names one, as the newest of the account.
func (a *account) publish(id, name string) {
	image := *a.world.Images["ami-new"]
	image.Listing = sim.Listing{
		Name:    name,
		Created: a.world.Now().Add(time.Duration(len(a.world.Images)) * time.Second),
	}
	a.world.Images[id] = &image
}

func byName(request fleet.Request) fleet.Request {
	for i := range request.Services {
		request.Services[i].Spec.AMI, request.Services[i].Spec.LaunchTemplate = "name:web-*", ""
	}
	return request
}

func TestALaterWaveKeepsTheAMIThatWasChosen(t *testing.T) {
	a, request := inWaves(t, 2)
	a.publish("ami-new", "web-1")
	pause := a.do(returning((*fleet.Fleet).Deploy), byName(request)).leftAt("live waiting")
	a.publish("ami-newer", "web-2")
	a.do(promoting(pause), request).ended("live live")
	a.holds()
}

func TestASavedRunKeepsTheAMIThatWasChosen(t *testing.T) {
	a := newAccount(t, quick(2))
	a.publish("ami-new", "web-1")
	plan := a.save(byName(a.request()))
	a.publish("ami-newer", "web-2")
	a.deploy(plan).ended("live live")
	a.holds()
}

func TestARepeatedRunLooksForTheAMIAgain(t *testing.T) {
	for _, want := range []string{"ami-new", "ami-newer"} {
		t.Run(want, func(t *testing.T) {
			a, request := paired(t)
			a.publish("ami-new", "web-1")
			first := a.start((*fleet.Fleet).Deploy, byName(request))
			a.when("s1-v001", first.kill)
			a.play()
			if want == "ami-newer" {
				a.publish(want, "web-2")
			}
			p := a.deploy(request)
			p.ended("live live live")
			for _, m := range p.run.Members {
				if got := a.world.LaunchesImage(a.world.Group(m.Green)); got != want || m.Spec.AMI != want {
					t.Errorf("%s launches %s, and the run has %s", m.Green, got, m.Spec.AMI)
				}
			}
			if wentOn := a.world.Group("s0-v001") != nil; wentOn != (want == "ami-new") {
				t.Errorf("the killed release went on: %t", wentOn)
			}
		})
	}
}

func TestEachRegionFindsItsOwnAMIAndAnotherNameIsWarnedOf(t *testing.T) {
	abroad, home, request := spreadService(t, "", "")
	abroad.publish("ami-abroad", "web-2")
	home.publish("ami-new", "web-1")
	members := home.do((*fleet.Fleet).Plan, byName(request)).run.Members
	if members[0].Spec.AMI != "ami-abroad" || members[1].Spec.AMI != "ami-new" {
		t.Errorf("got %s and %s", members[0].Spec.AMI, members[1].Spec.AMI)
	}
	want := "name:web-* is web-2 in " + otherRegion + ", but web-1 in " + sim.Region
	if got := strings.Join(members[1].Plan.Warnings, "\n"); !strings.Contains(got, want) {
		t.Errorf("got %q", got)
	}
}
