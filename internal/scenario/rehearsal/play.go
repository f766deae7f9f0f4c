package rehearsal

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/store"
)

// Run is one release on the copy.
type Run struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Exit is deploy's, and Cause why that is not 0.
	Exit  int    `json:"exit"`
	Cause string `json:"cause,omitempty"`
	// BadImage says that it ought not to go live, and Missed that it did. Its losses then go on after the run.
	BadImage        bool          `json:"bad_image,omitempty"`
	Missed          bool          `json:"missed,omitempty"`
	Took            time.Duration `json:"took_ns"`
	Requests        int           `json:"requests"`
	RequestsLost    int           `json:"requests_lost"`
	InstanceMinutes float64       `json:"extra_instance_minutes"`
	Kills           int           `json:"kills,omitempty"`
	BrokenPromises  []string      `json:"broken_promises,omitempty"`
	// Release is as the simulated table has it, for a report. It is nil if none began.
	Release *cutover.Release `json:"release,omitempty"`

	trial trial
	// found is what the steps had found by the end.
	found state.State
	// exchangeTook is, in place, from the first launch until the last old instance left service.
	exchangeTook time.Duration
}

// Ending is Exit in words.
func (r Run) Ending() string {
	switch {
	case len(r.BrokenPromises) > 0:
		return "broke a promise"
	case r.Missed:
		return "goes live unnoticed"
	case r.Exit == command.Done:
		return "live"
	case r.Exit == command.RolledBack:
		return "rolled back"
	case r.Exit == command.NeedsPerson:
		return "needs a person"
	case r.Exit == command.Refused:
		return "refused"
	default:
		return "unfinished"
	}
}

func (s setup) playAll(ctx context.Context) ([]Run, error) {
	first, err := s.play(ctx, asPlanned)
	if err != nil {
		return nil, err
	}
	trials := s.failureTrials(first)
	runs := make([]Run, len(trials))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, t := range trials {
		group.Go(func() (err error) {
			runs[i], err = s.play(ctx, t)
			return err
		})
	}
	err = group.Wait()
	return append([]Run{first}, runs...), err
}

// play believes a broken promise only with every poll made, as the saved scenario will be played.
func (s setup) play(ctx context.Context, t trial) (Run, error) {
	run, err := s.playWith(ctx, t, &pollSkipper{most: min(longestSkip, s.spec.Lease/2)})
	if len(run.BrokenPromises) > 0 {
		return s.playWith(ctx, t, &pollSkipper{})
	}
	return run, err
}

func (s setup) playWith(ctx context.Context, t trial, d *pollSkipper) (Run, error) {
	run := Run{Name: t.name, Title: t.title, BadImage: t.bad, trial: t}
	if slices.Contains([]string{fullZone, killed, killedInRollback}, t.name) {
		s.spec.HealthTimeout = max(s.spec.HealthTimeout, s.unhurried)
	}
	copied, err := scenario.Read("the copy of "+s.spec.Service, strings.NewReader(s.script(t)))
	if err != nil {
		return run, fmt.Errorf("the simulator cannot hold this service: %w", err)
	}
	m := newMeter(s)
	result := copied.PlayOnce(ctx, scenario.Options{
		Watch: func(w *sim.World) {
			m.watch(w)
			d.world = w
		},
		Pace:      d.wrap,
		OnEvent:   d.hear,
		OnCommand: func(string) { m.start() },
		OnExit: func(code int, err error) {
			if run.Exit, run.Cause = code, ""; err != nil {
				run.Cause = s.inRealZones(err.Error())
			}
			if code > command.Busy {
				run.Kills++
			}
			m.stop()
		},
	})
	if result.Unplayable != nil {
		return run, fmt.Errorf("the simulator cannot hold this service: %w", result.Unplayable)
	}
	run.Missed, run.BrokenPromises = t.bad && run.Exit == command.Done, result.Problems
	if run.Exit == command.Done && s.hasBlue() {
		m.instanceMinutes += s.spec.KeepOld.Minutes() * float64(s.instances(s.blue.Desired)) * s.instancesEach
	}
	if run.Release = s.releaseIn(ctx, result.World); run.Release != nil && run.Release.FailedInstance != nil {
		m.instanceMinutes += s.spec.KeepFailed.Minutes()
	}
	run.Took = m.ended.Sub(m.began).Round(time.Second)
	run.InstanceMinutes = math.Round(m.instanceMinutes*10) / 10
	run.exchangeTook = max(m.oldLeft.Sub(m.firstLaunch), 0)
	run.Requests, run.RequestsLost = int(float64(m.sent)*s.requestsEach), int(math.Ceil(float64(m.lost)*s.requestsEach))
	if run.Release != nil {
		if found, err := state.Decode(run.Release); err == nil {
			run.found = *found
		}
		run.Release.Work = nil
		run.Cause = cmp.Or(strings.TrimSpace(run.Release.Cause+"\n"+run.Release.Trouble), run.Cause)
	}
	return run, ctx.Err()
}

func (s setup) releaseIn(ctx context.Context, world *sim.World) (release *cutover.Release) {
	world.Timing.Throttle = 0
	record, err := store.NewDynamoDB(sim.Config(world.Answer), "cutover").Load(ctx, s.spec.Service)
	if err != nil || record.Release == nil {
		return nil
	}
	record.Release.StartedBy = ""
	if evidence := record.Release.Evidence; evidence != nil {
		evidence.Consoles, evidence.LikelyCause = nil, "" // the simulator made them up
	}
	stored, _ := json.Marshal(record.Release) // it has just been read as JSON
	_ = json.Unmarshal([]byte(s.inRealZones(string(stored))), &release)
	return release
}
