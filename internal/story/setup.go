package story

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the lines that build the account.

type setTiming struct{ sim.Timing }

func (v *setTiming) act(s *stage) error {
	if v.Throttle < 0 || v.Throttle > 1 {
		return errors.New("--throttle is a share: give 0 to 1")
	}
	s.world.Timing = v.Timing
	return nil
}

type addImage struct {
	ID          string        `arg:""`
	Boot        time.Duration `default:"6s"`
	Broken      bool
	FailsIn     string
	LaunchError string
}

func (v *addImage) act(s *stage) error {
	s.world.Images[v.ID] = &sim.Image{Boot: v.Boot, Broken: v.Broken, FailsIn: v.FailsIn, LaunchError: v.LaunchError}
	return nil
}

type setParameter struct {
	Name  string `arg:""`
	Image string `arg:""`
}

func (v *setParameter) act(s *stage) error {
	s.world.Parameters[v.Name] = v.Image
	return nil
}

type addVersions struct {
	Name   string   `arg:""`
	Images []string `arg:""`
}

func (v *addVersions) act(s *stage) error {
	template := s.world.Template(v.Name)
	if template == nil {
		template = s.world.AddTemplate(v.Name)
	}
	for _, image := range v.Images {
		template.AddVersion(image)
	}
	return nil
}

type addTargetGroup struct{ sim.TargetGroup }

func (v *addTargetGroup) act(s *stage) error {
	if v.Interval < time.Second || v.Rate > 10_000 || v.UnhealthyThreshold < 1 || v.UnhealthyThreshold > 10 {
		return errors.New("give an --interval of 1s or more, a --rate of 10000 at most, and an --unhealthy-threshold of 1 to 10")
	}
	s.world.AddTargetGroup(v.TargetGroup)
	return nil
}

type addGroup struct {
	Name            string `arg:""`
	Template        string `required:""`
	Capacity        string `default:"1:2:6"`
	TargetGroups    []string
	Set             map[string]string
	Tag             map[string]string
	ExtraTags       int
	LaunchHook      time.Duration
	TerminationHook time.Duration
	Suspended       []string
	WarmPool        bool
	Policies        int
}

const largestGroup = 2000

func parseCapacity(text string) (orchestrator.Capacity, error) {
	capacity, err := orchestrator.ParseCapacity(text)
	if err == nil && capacity.Max > largestGroup {
		err = fmt.Errorf("a simulated group holds %d instances at most", largestGroup)
	}
	return capacity, err
}

func (v *addGroup) act(s *stage) error {
	capacity, err := parseCapacity(v.Capacity)
	if err != nil {
		return err
	}
	name, version, _ := strings.Cut(v.Template, ":")
	g := &sim.Group{
		Name: v.Name, Min: capacity.Min, Desired: capacity.Desired, Max: capacity.Max,
		Template: s.world.Template(name), Version: cmp.Or(version, "1"), Tags: map[string]sim.Tag{},
		Suspended: append([]string(nil), v.Suspended...), WarmPool: v.WarmPool, Policies: min(v.Policies, 50),
	}
	if g.Template == nil || !g.Template.HasVersion(g.Version) {
		return fmt.Errorf("no template line before this one makes %s", v.Template)
	}
	if image := s.world.Images[s.world.LaunchesImage(g)]; image == nil || image.LaunchError != "" {
		return fmt.Errorf("no image line before this one makes a launchable %s", s.world.LaunchesImage(g))
	}
	for key, value := range v.Tag {
		g.Tags[key] = sim.Tag{Value: value, Propagate: true}
	}
	for i := range min(v.ExtraTags, 50) {
		g.Tags[fmt.Sprintf("extra-%02d", i)] = sim.Tag{Value: "x"}
	}
	if v.LaunchHook > 0 {
		g.Hooks = append(g.Hooks, sim.Hook{Name: "warm-up", OnLaunch: true, Timeout: v.LaunchHook})
	}
	if v.TerminationHook > 0 {
		g.Hooks = append(g.Hooks, sim.Hook{Name: "finish-work", Timeout: v.TerminationHook})
	}
	var targetGroups []*sim.TargetGroup
	for _, name := range v.TargetGroups {
		tg, err := s.targetGroup(name)
		if err != nil {
			return err
		}
		targetGroups = append(targetGroups, tg)
	}
	s.world.AddGroup(g, v.Set, targetGroups...)
	return nil
}

func (s *stage) targetGroup(name string) (*sim.TargetGroup, error) {
	if tg := s.world.TargetGroup(name); tg != nil {
		return tg, nil
	}
	return nil, fmt.Errorf("no target-group line before this one makes %s", name)
}
