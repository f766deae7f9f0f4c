// Package sandbox runs the simulator on the real clock, behind a real socket.
//
// It may import any package but cli itself. No code that runs a real release imports it.
package sandbox

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
)

// Options says what an Account has. The zero value is the usual account, with the service web.
type Options struct {
	// Regions each get a copy of the account. With none, one copy answers for every region.
	Regions []string
	// SetUp, if set, takes the place of the usual account.
	SetUp *scenario.Scenario
	// More adds lines in the scenarios' language to the usual account.
	More []string
}

// Account is a simulated account.
type Account struct {
	// worlds has one for each region. The first also serves IAM, STS and Prometheus.
	worlds      []*sim.World
	everyRegion bool
	routes      http.ServeMux
}

// New returns the usual Account, with more lines.
func New(more ...string) (*Account, error) { return Open(Options{More: more}) }

// Open returns an Account that starts now.
func Open(options Options) (*Account, error) {
	a := &Account{everyRegion: len(options.Regions) == 0}
	if a.everyRegion {
		options.Regions = []string{sim.Region}
	}
	for _, region := range options.Regions {
		world, err := options.build(region)
		if err != nil {
			return nil, err
		}
		a.worlds = append(a.worlds, world)
	}
	a.routes.HandleFunc("/", a.serveCounts)
	a.routes.Handle("/api/v1/", a.home())
	if a.home().HasPrometheus() {
		a.routeMetrics()
	}
	return a, nil
}

func (o Options) build(region string) (*sim.World, error) {
	if o.SetUp != nil {
		return o.SetUp.BuildIn(region, time.Now())
	}
	usual, err := scenario.Read("sandbox", strings.NewReader(usualAccount(region)+strings.Join(o.More, "\n")))
	if err != nil {
		return nil, err
	}
	return usual.BuildIn(region, time.Now())
}

func (a *Account) home() *sim.World { return a.worlds[0] }

// Region is the first of its regions.
func (a *Account) Region() string { return a.home().Region }

// Contents names what a command in the first region can refer to.
type Contents struct{ Groups, Images, Alarms, Parameters []string }

// Contents lists them now.
func (a *Account) Contents() (contents Contents) {
	world := a.home()
	world.Do(time.Now(), func() {
		contents.Groups = world.Counts().Groups
		contents.Images = slices.Sorted(maps.Keys(world.Images))
		contents.Parameters = slices.Sorted(maps.Keys(world.Parameters))
		for _, alarm := range world.Alarms {
			contents.Alarms = append(contents.Alarms, alarm.Name)
		}
	})
	return contents
}

// Counts says what the account has now, and how its requests have fared.
// With several regions, a group is named as REGION/GROUP.
func (a *Account) Counts() sim.Counts {
	total := sim.Counts{Groups: []string{}}
	for _, world := range a.worlds {
		var counts sim.Counts
		world.Do(time.Now(), func() { counts = world.Counts() })
		for i := 0; len(a.worlds) > 1 && i < len(counts.Groups); i++ {
			counts.Groups[i] = world.Region + "/" + counts.Groups[i]
		}
		total.Add(counts)
	}
	return total
}

// catchUp brings every region up to the present. A world otherwise stands still.
func (a *Account) catchUp() {
	for _, world := range a.worlds {
		world.Do(time.Now(), func() {})
	}
}

// ServeHTTP answers a call to AWS as the region that it is signed for, and a plain GET with the Counts.
func (a *Account) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	a.catchUp()
	isForAWS := r.Method == http.MethodPost || sim.ScopeOf(r) != sim.Scope{}
	if isForAWS && !strings.HasPrefix(r.URL.Path, "/api/v1/") {
		a.serveAWS(out, r)
		return
	}
	a.routes.ServeHTTP(out, r)
}

func (a *Account) serveCounts(out http.ResponseWriter, _ *http.Request) {
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(a.Counts()) // the caller may have gone
}
