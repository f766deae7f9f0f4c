package scenario

import (
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the lines that the copy of a real account is written in, and played with.

type rehearsalLines struct {
	Subnet           addSubnet        `cmd:""`
	InstanceType     addInstanceType  `cmd:""`
	KillAtEachStep   killAtEachStep   `cmd:""`
	PromoteEachPause promoteEachPause `cmd:""`
}

type addSubnet struct {
	ID   string `arg:""`
	Zone string `arg:""`
}

func (v *addSubnet) act(s *stage) error {
	if len(v.Zone) != 1 || v.Zone[0] < 'a' || v.Zone[0] > 'z' {
		return fmt.Errorf("%q is no zone: give one letter, such as a", v.Zone)
	}
	s.world.SetSubnet(v.ID, v.Zone)
	return nil
}

type addInstanceType struct {
	Name string `arg:""`
	sim.InstanceType
}

func (v *addInstanceType) act(s *stage) error {
	s.world.Types[v.Name] = v.InstanceType
	return nil
}

// listen has the foreground's events heard from now on.
func (s *stage) listen(hear func(cutover.Event)) {
	audience := s.OnEvent
	s.OnEvent = func(event cutover.Event) {
		if audience != nil {
			audience(event)
		}
		hear(event)
	}
}

// killAtEachStep kills cutover once in each step and each undoing: just after
// its first change or look, or else as it ends. The same command is then run again.
type killAtEachStep struct{}

func (*killAtEachStep) act(s *stage) error {
	current, owed := "", false
	s.listen(func(event cutover.Event) {
		due := owed && (event.Type == orchestrator.EventChange || event.Type == orchestrator.EventProgress)
		step := fmt.Sprint(event.Release, event.Type, event.Step)
		switch {
		case event.Type == orchestrator.EventFinished:
			current, owed = "", false
		case due:
			owed = false
		case step != current && (event.Type == orchestrator.EventStep || event.Type == orchestrator.EventUndo):
			due, current, owed = owed, step, true
		}
		if due {
			_ = s.foreground.die(&Fault{}) // it finds out at its next call
		}
	})
	return nil
}

type promoteEachPause struct {
	After time.Duration `default:"1m"`
}

func (v *promoteEachPause) act(s *stage) error {
	s.listen(func(event cutover.Event) {
		if event.Type == orchestrator.EventPaused {
			s.world.After(v.After, func() { s.startSecond(&runPromote{onService: onService{event.Service}}) })
		}
	})
	return nil
}

// PlayOnce is Play without the first play that finds the policy, and so under none.
func (scenario *Scenario) PlayOnce(ctx context.Context, options Options) Result {
	return scenario.play(ctx, options, nil, nil)
}
