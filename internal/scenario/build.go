package scenario

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

// Build returns the account that a scenario of set-up lines describes.
func (s *Scenario) Build(start time.Time) (*sim.World, error) { return s.BuildIn(sim.Region, start) }

// BuildIn is Build for any region.
func (s *Scenario) BuildIn(region string, start time.Time) (*sim.World, error) {
	built := newStage(context.Background(), s, start, Options{
		Seed:       uint64(start.UnixNano()),
		Unverified: sim.Unverified{ListedWhileDetaching: true},
		region:     region,
	})
	for _, l := range s.lines {
		moved, err := l.in(region)
		if err == nil {
			err = moved.act(built)
		}
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", s.Name, l.number, err)
		}
	}
	return built.world, nil
}

// in gives a line that names a zone the same zone of that region.
func (l line) in(region string) (verb, error) {
	if text := strings.ReplaceAll(l.text, sim.Region, region); text != l.text {
		return parseLine(text)
	}
	return l.verb, nil
}

// BuildSetUp is Build for a user's text. It refuses the lines that only a scenario being played can have.
func (s *Scenario) BuildSetUp(start time.Time) (*sim.World, error) {
	if i := slices.IndexFunc(s.lines, line.needsPlay); i >= 0 {
		l := s.lines[i]
		return nil, fmt.Errorf("%s:%d: %q does not set an account up: do that in Go instead", s.Name, l.number, l.text)
	}
	return s.Build(start)
}

func (l line) needsPlay() bool {
	switch l.verb.(type) {
	case commandLine, expectation, *wait, *when, *interrupt, *stop, *kill:
		return true
	default:
		return false
	}
}

// Opening is a scenario up to its first command.
type Opening struct {
	// SetUp has the lines that build the account.
	SetUp *Scenario
	// LeftOut holds the others, which need a scenario that is played.
	LeftOut []string
	// HasStack says that the Lambda is installed, and InPlaceGroups what it may release in place.
	HasStack      bool
	InPlaceGroups []string
}

// Opening returns the account that the scenario's first command meets.
func (s *Scenario) Opening() Opening {
	opening := Opening{SetUp: &Scenario{Name: s.Name, Title: s.Title}}
	for _, l := range s.lines {
		switch v := l.verb.(type) {
		case commandLine:
			return opening
		case *installStack:
			opening.HasStack, opening.InPlaceGroups = true, v.InPlaceGroups
		case *breakStack, *killAtEachStep, *promoteEachPause, *defineMetric:
			opening.LeftOut = append(opening.LeftOut, l.text)
		default:
			if l.needsPlay() {
				opening.LeftOut = append(opening.LeftOut, l.text)
			} else {
				opening.SetUp.lines = append(opening.SetUp.lines, l)
			}
		}
	}
	return opening
}
