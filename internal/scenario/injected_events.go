package scenario

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

// This file has the lines that make things happen to a running account.

// ErrNoGroup is the error of a line that names a group which does not exist.
var ErrNoGroup = errors.New("no such group")

// findGroup also takes "green", the group that cutover made last or releases in place,
// "blue", the oldest, and "live", the one that the latest release left serving.
func (s *stage) findGroup(name string) *sim.Group {
	switch {
	case name == "green":
		return s.checker.greenGroup()
	case name == "live" && s.world.Group(name) != nil:
		return s.world.Group(name)
	case name == "live" && slices.Contains(s.world.Groups, s.checker.live):
		return s.checker.live
	case (name == "blue" || name == "live") && len(s.world.Groups) > 0:
		return s.world.Groups[0]
	default:
		return s.world.Group(name)
	}
}

// onGroup is the argument of the lines that act on one group.
type onGroup struct {
	Group string `arg:""`
}

func (v onGroup) do(s *stage, f func(*sim.Group)) error {
	return v.try(s, func(g *sim.Group) error {
		f(g)
		return nil
	})
}

func (v onGroup) try(s *stage, f func(*sim.Group) error) error {
	g := s.findGroup(v.Group)
	if !slices.Contains(s.world.Groups, g) {
		return fmt.Errorf("%w: %s", ErrNoGroup, v.Group)
	}
	return f(g)
}

// ofImage narrows a line to the instances of one image, where a group runs two.
type ofImage struct{ Image string }

func (v ofImage) among(instances []*sim.Instance) []*sim.Instance {
	return slices.DeleteFunc(slices.Clone(instances), func(i *sim.Instance) bool {
		return v.Image != "" && i.Image != v.Image
	})
}

type wait struct {
	For time.Duration `arg:""`
}

func (v *wait) act(s *stage) error { return s.narrator.Sleep(s.ctx, v.For) }

type breakGroup struct {
	onGroup
	ofImage
	Count int    `help:"How many instances; all by default."`
	In    string `help:"The one target group in which they fail."`
}

func (v *breakGroup) act(s *stage) error {
	return v.do(s, func(g *sim.Group) {
		s.checker.groupHurt(g)
		s.checker.greenBroken(g)
		for i, instance := range v.among(g.Instances) {
			switch {
			case v.Count > 0 && i >= v.Count:
			case v.In != "":
				instance.FailIn(v.In)
			default:
				instance.Broken = true
			}
		}
	})
}

type repairGroup struct{ onGroup }

func (v *repairGroup) act(s *stage) error {
	return v.do(s, func(g *sim.Group) {
		for _, instance := range g.Instances {
			instance.Broken = false
			instance.FailIn(s.world.Images[instance.Image].FailsIn)
		}
	})
}

type scaleGroup struct {
	onGroup
	Desired int `arg:""`
}

func (v *scaleGroup) act(s *stage) error {
	return v.do(s, func(g *sim.Group) { s.world.Scale(g, min(v.Desired, largestGroup)) })
}

type resizeGroup struct {
	onGroup
	Capacity string `arg:""`
}

func (v *resizeGroup) act(s *stage) error {
	capacity, err := parseCapacity(v.Capacity)
	if err != nil {
		return err
	}
	return v.do(s, func(g *sim.Group) {
		g.Min, g.Max = capacity.Min, capacity.Max
		s.checker.ownerResized(g)
		s.world.Scale(g, capacity.Desired)
	})
}

type attachGroup struct {
	onGroup
	TargetGroup string `arg:""`
}

func (v *attachGroup) act(s *stage) error {
	tg, err := s.targetGroup(v.TargetGroup)
	if err != nil {
		return err
	}
	return v.do(s, func(g *sim.Group) {
		s.world.Attach(g, tg)
		s.checker.ownerChanged(g)
	})
}

type standBy struct{ onGroup }

func (v *standBy) act(s *stage) error {
	return v.do(s, func(g *sim.Group) {
		if len(g.Instances) > 0 {
			s.checker.instanceTakenAway(sim.Happening{Group: g, Instance: g.Instances[0]})
			s.world.Standby(g.Instances[0])
		}
	})
}

type endStandby struct{ onGroup }

func (v *endStandby) act(s *stage) error {
	return v.do(s, func(g *sim.Group) {
		for _, instance := range g.Instances {
			if instance.Lifecycle == "Standby" {
				s.world.Terminate(instance)
			}
		}
	})
}

type untagGroup struct{ onGroup }

func (v *untagGroup) act(s *stage) error {
	return v.do(s, func(g *sim.Group) { clear(g.Tags) })
}

type deleteGroup struct{ onGroup }

func (v *deleteGroup) act(s *stage) error { return v.do(s, s.world.ForceDelete) }

type deleteTemplate struct {
	Name string `arg:""`
}

func (v *deleteTemplate) act(s *stage) error {
	template := s.world.Template(v.Name)
	if template == nil {
		return fmt.Errorf("no template line before this one makes %s", v.Name)
	}
	s.world.DeleteTemplate(template)
	return nil
}

type deleteTable struct{}

func (*deleteTable) act(s *stage) error {
	s.world.DropTables()
	s.checker.recordLost()
	return nil
}

type failCalls struct {
	Action  string `arg:""`
	Code    string `arg:""`
	Times   int
	For     time.Duration
	Message string
}

func (v *failCalls) act(s *stage) error {
	if v.Times == 0 && v.For == 0 {
		return errors.New("say for how long, with --times or --for")
	}
	s.world.Fail(
		sim.Failure{
			Action:  v.Action,
			Code:    v.Code,
			Message: v.Message,
			Times:   v.Times,
			Until:   s.world.Now().Add(v.For),
		},
	)
	return nil
}

// interrupt is Ctrl-C, stop is SIGTERM and kill is SIGKILL.
type (
	interrupt struct{}
	stop      struct{}
	kill      struct{}
)

func (*interrupt) act(s *stage) error { return s.signal(sigInt) }
func (*stop) act(s *stage) error      { return s.signal(sigTerm) }
func (*kill) act(s *stage) error      { return s.signal(sigKill) }

func (s *stage) signal(sig signal) error {
	if s.foreground == nil {
		return errors.New("no cutover is running: put this after \"when ... then\"")
	}
	s.foreground.receive(sig)
	return nil
}
