package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cutover/cutover/internal/sim"
)

// This file has the lines about rules and gates. They may come at any time.

func (s *stage) balanced(name string) (*sim.TargetGroup, error) {
	tg, err := s.targetGroup(name)
	if err == nil && !tg.HasBalancer() {
		err = fmt.Errorf("%s has no balancer", name)
	}
	return tg, err
}

// weights reads NAME=WEIGHT.
func (s *stage) weights(texts []string) ([]sim.Weight, error) {
	var weights []sim.Weight
	for _, text := range texts {
		name, number, _ := strings.Cut(text, "=")
		tg, err := s.balanced(name)
		if err != nil {
			return nil, errors.Join(ErrNoGroup, err)
		}
		weight, err := strconv.ParseUint(number, 10, 10)
		if err != nil {
			return nil, fmt.Errorf("%s is not TARGET-GROUP=WEIGHT", text)
		}
		weights = append(weights, sim.Weight{TargetGroup: tg, Weight: int(weight)})
	}
	return weights, nil
}

type setRule struct {
	Weights []string `arg:""`
	sim.RuleOptions
}

func (v *setRule) act(s *stage) error {
	weights, err := s.weights(v.Weights)
	if err != nil {
		return err
	}
	if v.Rate < 0 || v.Rate > 10_000 {
		return errors.New("give a --rate of 10000 at most")
	}
	s.world.AddRule(weights[0].TargetGroup, v.RuleOptions, weights)
	s.checker.ruleChangedByOwner(weights)
	return nil
}

type setGate struct {
	Name      string `arg:""`
	State     string `arg:"" optional:"" default:"OK" enum:"OK,ALARM,INSUFFICIENT_DATA"`
	Composite bool
	On        []string `help:"The target groups that it watches."`
	Of        []string `help:"The alarms that it is composed of."`
}

func (v *setGate) act(s *stage) error {
	var watched []*sim.TargetGroup
	for _, name := range v.On {
		tg, err := s.balanced(name)
		if err != nil {
			return err
		}
		watched = append(watched, tg)
	}
	alarm := s.world.SetAlarm(v.Name, v.State, v.Composite)
	if len(watched) > 0 {
		alarm.WatchTargetGroups(watched)
	}
	if len(v.Of) > 0 {
		alarm.Combine(v.Of)
	}
	return nil
}

type expectRule struct {
	expecting
	Weights  []string `arg:""`
	Port     int      `default:"80"`
	Priority int
	Balancer string `help:"The target group whose line made the balancer. By default, the first that has such a rule."`
}

func (v *expectRule) act(s *stage) error {
	for _, rule := range s.world.Rules() {
		if rule.Port != v.Port || rule.Priority != v.Priority || v.Balancer != "" && rule.Balancer() != v.Balancer {
			continue
		}
		var weights []string
		for _, weight := range rule.Weights {
			weights = append(weights, fmt.Sprint(weight.TargetGroup.Name, "=", weight.Weight))
		}
		return sameNames(weights, v.Weights)
	}
	return errors.New("there is no such rule")
}

type expectTargetGroups struct {
	expecting
	Names []string `arg:""`
}

func (v *expectTargetGroups) act(s *stage) error {
	var names []string
	for _, tg := range s.world.TargetGroups {
		names = append(names, tg.Name)
	}
	return sameNames(names, v.Names)
}

// expectTold names the subjects of all that SNS has been given, less "cutover: SERVICE ".
type expectTold struct {
	expecting
	Subjects []string `arg:"" optional:""`
}

func (v *expectTold) act(s *stage) error {
	var subjects []string
	for _, subject := range s.world.Published {
		subjects = append(subjects, strings.Join(strings.Fields(subject)[2:], ":"))
	}
	// Scenarios from before this event must go on passing.
	const approved = "approved"
	if !slices.Contains(v.Subjects, approved) {
		subjects = slices.DeleteFunc(subjects, func(subject string) bool { return subject == approved })
	}
	if !slices.Equal(subjects, v.Subjects) {
		return fmt.Errorf("got %v", subjects)
	}
	return nil
}
