package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/sim"
)

// This file has the lines about what an owner, or an owner's tool, does to a long-lived group.

type ownerLines struct {
	Point           pointGroup       `cmd:""`
	DefaultVersion  setDefault       `cmd:""`
	DeleteImage     deleteImage      `cmd:""`
	Refresh         startRefresh     `cmd:""`
	CancelRefresh   cancelRefresh    `cmd:""`
	Suspend         suspendProcesses `cmd:""`
	ResumeProcesses resumeProcesses  `cmd:""`
	Protect         protectInstances `cmd:""`
	Deregister      deregisterTarget `cmd:""`
	WarmPool        addWarmPool      `cmd:""`
	Kept            changeKept       `cmd:""`
	CloudFormation  setStackStatus   `cmd:"" name:"cloudformation"`
}

// templateVersion takes NAME or NAME:VERSION.
func (s *stage) templateVersion(text string) (*sim.Template, string, error) {
	name, version, _ := strings.Cut(text, ":")
	template, version := s.world.Template(name), cmp.Or(version, "1")
	if template == nil || !template.HasVersion(version) {
		return nil, "", fmt.Errorf("no template line before this one makes %s", text)
	}
	return template, version, nil
}

type pointGroup struct {
	onGroup
	Template string `arg:""`
}

func (v *pointGroup) act(s *stage) error {
	template, version, err := s.templateVersion(v.Template)
	if err != nil {
		return err
	}
	return v.do(s, func(g *sim.Group) {
		g.Template, g.Version = template, version
		s.checker.ownerChanged(g)
	})
}

type setDefault struct {
	Template string `arg:""`
	Version  int    `arg:""`
}

func (v *setDefault) act(s *stage) error {
	template, _, err := s.templateVersion(fmt.Sprint(v.Template, ":", v.Version))
	if err == nil {
		template.Default = v.Version
	}
	return err
}

type deleteImage struct {
	ID string `arg:""`
}

func (v *deleteImage) act(s *stage) error {
	image := s.world.Images[v.ID]
	if image == nil {
		return fmt.Errorf("no image line before this one makes %s", v.ID)
	}
	image.Deleted = true
	return nil
}

type startRefresh struct {
	onGroup
	Template      string `help:"Its desired configuration."`
	SkipProtected bool
}

func (v *startRefresh) act(s *stage) (err error) {
	asked := sim.Refresh{SkipProtected: v.SkipProtected}
	if v.Template != "" {
		if asked.Template, asked.Version, err = s.templateVersion(v.Template); err != nil {
			return err
		}
	}
	return v.try(s, func(g *sim.Group) error {
		s.checker.ownerChanged(g)
		return s.world.StartRefresh(g, asked)
	})
}

type cancelRefresh struct{ onGroup }

func (v *cancelRefresh) act(s *stage) error { return v.do(s, s.world.CancelRefresh) }

type onProcesses struct {
	onGroup
	Processes []string `arg:"" enum:"Launch,Terminate,AddToLoadBalancer,AlarmNotification,AZRebalance,HealthCheck,InstanceRefresh,ReplaceUnhealthy,ScheduledActions"`
}

// change resumes the processes, and then suspends those given.
func (v onProcesses) change(s *stage, suspended []string) error {
	return v.do(s, func(g *sim.Group) {
		others := slices.DeleteFunc(g.Suspended, func(name string) bool { return slices.Contains(v.Processes, name) })
		g.Suspended = append(others, suspended...)
		s.checker.ownerChanged(g)
	})
}

type (
	suspendProcesses struct{ onProcesses }
	resumeProcesses  struct{ onProcesses }
)

func (v *suspendProcesses) act(s *stage) error { return v.change(s, v.Processes) }
func (v *resumeProcesses) act(s *stage) error  { return v.change(s, nil) }

type protectInstances struct{ onWorking }

func (v *protectInstances) act(s *stage) error {
	return v.each(s, func(instance *sim.Instance) {
		instance.Protected = true
		s.checker.ownerChanged(instance.Group)
	})
}

type deregisterTarget struct{ onWorking }

func (v *deregisterTarget) act(s *stage) error {
	return v.each(s, func(instance *sim.Instance) {
		s.checker.instanceTakenAway(sim.Happening{Group: instance.Group, Instance: instance})
		s.world.Deregister(instance)
	})
}

type addWarmPool struct {
	onGroup
	sim.PoolSettings
}

func (v *addWarmPool) act(s *stage) error {
	if most := *cmp.Or(v.MaxPrepared, &v.Min); min(v.Min, most) < 0 || max(v.Min, most) > largestGroup {
		return fmt.Errorf("give a --min and a --max-prepared of 0 to %d", largestGroup)
	}
	return v.do(s, func(g *sim.Group) {
		s.world.AddWarmPool(g, v.PoolSettings)
		s.checker.ownerChanged(g)
	})
}

type setStackStatus struct {
	Name   string `arg:""`
	Status string `arg:"" optional:""`
	Root   string
	Groups []string
}

func (v *setStackStatus) act(s *stage) error {
	stack := s.world.Stack(v.Name)
	stack.Status = cmp.Or(v.Status, stack.Status)
	if v.Root != "" {
		root := s.world.Stack(v.Root)
		if root == stack || root.Root != nil {
			return errors.New("give as --root another stack, which is not nested itself")
		}
		stack.Root = root
	}
	for _, name := range v.Groups {
		if err := (onGroup{name}).do(s, stack.Adopt); err != nil {
			return err
		}
	}
	return nil
}
