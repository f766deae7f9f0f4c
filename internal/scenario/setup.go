package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	ID               string        `arg:""`
	Boot             time.Duration `default:"6s"`
	Broken           bool
	FailsIn          string
	LaunchError      string
	Times            int
	Late             bool
	Architecture     string `default:"x86_64"`
	State            string `default:"available"`
	RootDevice       string
	Console          string
	Errors, Resets   float64
	ErrorsIn         string
	Latency          time.Duration `default:"40ms"`
	Capacity         int
	RetireAfter      time.Duration
	ApplicationCheck string `default:"" enum:",passes,fails"`

	Name, Owner string
	OwnerAlias  string `default:"" enum:",amazon,aws-marketplace"`
	Tag         map[string]string
	Age         time.Duration `help:"How long ago it was created."`
	Deprecated  bool
}

func (v *addImage) act(s *stage) error {
	if v.Capacity < 0 || v.RetireAfter < 0 {
		return errors.New("--capacity and --retire-after cannot be negative")
	}
	listing := sim.Listing{
		Name: v.Name, Owner: v.Owner, OwnerAlias: v.OwnerAlias, Tags: v.Tag, Created: s.world.Now().Add(-v.Age),
	}
	if v.Deprecated {
		listing.Deprecated = s.world.Now()
	}
	s.world.Images[v.ID] = &sim.Image{
		Listing:      listing,
		Boot:         v.Boot,
		Broken:       v.Broken,
		FailsIn:      v.FailsIn,
		LaunchError:  v.LaunchError,
		Times:        v.Times,
		Late:         v.Late,
		Architecture: v.Architecture,
		State:        v.State,
		RootDevice:   v.RootDevice,
		Console:      v.Console,
		Errors:       v.Errors,
		ErrorsIn:     v.ErrorsIn,
		Resets:       v.Resets,
		Latency:      v.Latency,
		Capacity:     v.Capacity,
		RetireAfter:  v.RetireAfter,

		ApplicationCheck: v.ApplicationCheck,
	}
	return nil
}

type setQuotas struct{ sim.Quotas }

func (v *setQuotas) act(s *stage) error {
	s.world.Quotas = v.Quotas
	return nil
}

type setAddresses struct {
	Subnet string `arg:""`
	Count  int    `arg:""`
}

func (v *setAddresses) act(s *stage) error {
	subnet := s.world.Subnet(v.Subnet)
	if subnet == nil {
		return noSubnet(v.Subnet)
	}
	subnet.Addresses = v.Count
	return nil
}

func noSubnet(id string) error {
	return fmt.Errorf(
		"%s is none of subnet-0000000a to subnet-0000000d, and no subnet line before this one makes it", id)
}

type fillZones struct {
	Zones []string `arg:"" optional:""`
}

func (v *fillZones) act(s *stage) error {
	s.world.Full = v.Zones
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
	Tag    map[string]string
	sim.Launch
}

func (v *addVersions) act(s *stage) error {
	template := s.world.Template(v.Name)
	if template == nil {
		template = s.world.AddTemplate(v.Name)
	}
	maps.Copy(template.Tags, v.Tag)
	for _, image := range v.Images {
		template.AddVersion(image, v.Launch)
	}
	return nil
}

type addTargetGroup struct{ sim.TargetGroup }

func (v *addTargetGroup) act(s *stage) error {
	if v.Interval < time.Second || v.Rate > 10_000 || v.UnhealthyThreshold < 1 ||
		max(v.UnhealthyThreshold, v.HealthyThreshold) > 10 {
		return errors.New(
			"give an --interval of 1s or more, a --rate of 10000 at most, and an --unhealthy-threshold of 1 to 10",
		)
	}
	if v.SlowStart != 0 && (v.SlowStart < 30*time.Second || v.SlowStart > 15*time.Minute || v.Kind != "application") {
		return errors.New("give a --slow-start of 30s to 15m, and only to the kind application")
	}
	if v.Balancer != "" {
		if _, err := s.balanced(v.Balancer); err != nil {
			return err
		}
	}
	s.world.AddTargetGroup(v.TargetGroup)
	return nil
}

type addGroup struct {
	Name                string `arg:""`
	Template            string `required:""`
	Capacity            string `default:"1:2:6"`
	TargetGroups        []string
	Set                 map[string]string
	Tag                 map[string]string
	ExtraTags           int
	LaunchHook          time.Duration
	TerminationHook     time.Duration
	HooksContinue       bool
	Suspended           []string
	WarmPool            bool
	Metrics             []string
	Notify              []string
	GaveUp              bool
	Refreshing          bool
	LaunchConfiguration string
}

const largestGroup = 2000

var errTooLarge = fmt.Errorf("a simulated group holds %d instances at most", largestGroup)

func parseCapacity(text string) (orchestrator.Capacity, error) {
	capacity, err := orchestrator.ParseCapacity(text)
	if err == nil && capacity.Max > largestGroup {
		err = errTooLarge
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
		Suspended: append([]string(nil), v.Suspended...), Metrics: v.Metrics,
		GaveUp: v.GaveUp, Refreshing: v.Refreshing, LaunchConfiguration: v.LaunchConfiguration,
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
		g.Hooks = append(g.Hooks,
			sim.Hook{Name: "warm-up", OnLaunch: true, Timeout: v.LaunchHook, Continues: v.HooksContinue})
	}
	if v.TerminationHook > 0 {
		g.Hooks = append(g.Hooks, sim.Hook{
			Name:      "finish-work",
			Timeout:   v.TerminationHook,
			Continues: v.HooksContinue,
			Target:    "arn:aws:sqs:" + s.world.Region + ":" + sim.Account + ":hooks",
			Role:      "arn:aws:iam::" + sim.Account + ":role/hooks",
			Metadata:  "token=" + sim.ConsoleSecret,
		})
	}
	var targetGroups []*sim.TargetGroup
	for _, name := range v.TargetGroups {
		tg, err := s.targetGroup(name)
		if err != nil {
			return err
		}
		targetGroups = append(targetGroups, tg)
	}
	for id := range strings.SplitSeq(cmp.Or(v.Set["VPCZoneIdentifier"], "subnet-0000000a"), ",") {
		if s.world.Subnet(id) == nil {
			return noSubnet(id)
		}
	}
	if s.world.AddGroup(g, v.Set, targetGroups...); g.Desired > 0 && len(g.Instances) == 0 {
		return fmt.Errorf("%s has nowhere to launch: give it a subnet, or a zone of %s", g.Name, s.world.Region)
	}
	for _, topic := range v.Notify {
		g.Notify(
			"arn:aws:sns:"+s.world.Region+":"+sim.Account+":"+topic,
			"autoscaling:EC2_INSTANCE_LAUNCH",
			"autoscaling:EC2_INSTANCE_LAUNCH_ERROR",
		)
	}
	if v.WarmPool {
		s.world.AddWarmPool(g, sim.PoolSettings{Min: 1, State: "Stopped", Reuse: new(true)})
	}
	return nil
}

var errNoTargetGroup = errors.New("no target-group line before this one makes")

func (s *stage) targetGroup(name string) (*sim.TargetGroup, error) {
	if tg := s.world.TargetGroup(name); tg != nil {
		return tg, nil
	}
	return nil, fmt.Errorf("%w %s", errNoTargetGroup, name)
}
