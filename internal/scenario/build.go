package scenario

import (
	"context"
	"fmt"
	"slices"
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
		if err := l.verb.act(built); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", s.Name, l.number, err)
		}
	}
	return built.world, nil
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
