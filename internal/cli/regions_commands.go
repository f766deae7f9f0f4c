package cli

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/fleet/regional"
)

// This file says which of a service's regions each command is about.

// sparing returns the regions that a command leaves alone, or refuses the command.
type sparing = func([]regional.Region) (regional.Left, error)

// ofRelease spares the regions that release n has not reached, and then those of the others that
// alsoSpared names. With an n of 0, it goes by alsoSpared alone.
func ofRelease(service string, n command.ReleaseNumber, alsoSpared func([]regional.Region) regional.Left) sparing {
	return func(regions []regional.Region) (regional.Left, error) {
		left := regional.Left{}
		if n != 0 {
			unreached, err := regional.Unreached(service, regions, int(n))
			if err != nil {
				return nil, err
			}
			maps.Copy(left, unreached)
		}
		maps.Copy(left, alsoSpared(regions[:len(regions)-len(left)]))
		return left, nil
	}
}

func noOther([]regional.Region) regional.Left { return nil }

func (c *rollbackCommand) spare(regions []regional.Region) (regional.Left, error) {
	switch {
	case c.To != 0:
		return nil, regional.CheckWayBack(c.Service, regions, int(c.To))
	case c.Release != 0:
		return ofRelease(c.Service, c.Release, noOther)(regions)
	default:
		return regional.SparedByRollback(regions), nil
	}
}

// runRegions aborts the service's run if that is what is under way, and otherwise the releases themselves.
func (c *abortCommand) runRegions(s *session, service string, flags goingOn) error {
	ctx := context.Background()
	request, err := s.requestOfRegions(service)
	if err != nil {
		return err
	}
	regions, err := s.histories(ctx, service)
	if err != nil {
		return err
	}
	spare := ofRelease(service, c.Release, regional.WithoutUnfinished)
	if _, err := spare(regions); err != nil {
		return err
	}
	run, err := s.unfinishedRun(ctx, request)
	switch {
	case err == nil && run != nil && c.isAbout(run, regions):
		request = withHooks(request, flags.Hook)
		s.Region = "" // what follows is about every region
		return s.summarize(c.attendFleet(s, flags, request, (*fleet.Fleet).Abort))
	case !c.spread: // even if the region that has the run is out of reach
		return change(s, flags, c.act(), service)
	case err != nil:
		return err
	}
	return s.changeRegions(flags, regionalChange{service: service, act: c.act(), spare: spare, goesBack: true})
}

// isAbout reports whether to abort the run is to abort what was asked for, and all of it.
func (c *abortCommand) isAbout(run *fleet.Run, regions []regional.Region) bool {
	about := c.spread && c.Release == 0
	for _, region := range regions {
		if len(region.Releases) == 0 {
			continue
		}
		latest := region.Releases[0]
		if latest.Unfinished() && !isRunningIn(run, region.Name) {
			return false
		}
		isNamed := c.Release == 0 || int(c.Release) == latest.Number
		isOfRun := latest.Unfinished() || c.spread && !latest.Started.Before(run.Started)
		about = about || isNamed && isOfRun
	}
	return about
}

// withHooks is for a process that may have to roll the run's releases back.
func withHooks(request fleet.Request, hooks []string) fleet.Request {
	request.Services = slices.Clone(request.Services)
	for i := range request.Services {
		request.Services[i].Spec.Hooks = hooks
	}
	return request
}

// runRegions promotes the service's run, or else the releases that were begun in another way.
func (c *promoteCommand) runRegions(s *session) error {
	service := c.Services[0]
	spare := ofRelease(service, c.Release, regional.WithoutPause)
	if c.Release != 0 && c.Pause == "" {
		if _, err := s.spared(context.Background(), service, spare); err != nil {
			return err
		}
	}
	if err := c.runFleet(s); !errors.Is(err, fleet.ErrNoRun) || c.Pause != "" {
		return err
	}
	s.flags.setFor(service)
	return s.changeRegions(c.goingOn, regionalChange{service: service, act: c.act(), spare: spare})
}

// runRegions resumes the service's run, or else the releases that were begun in another way.
func (c *resumeCommand) runRegions(s *session, service string) error {
	request, err := s.requestOfRegions(service)
	if err != nil {
		return err
	}
	run, err := s.unfinishedRun(context.Background(), request)
	switch {
	case run != nil && (c.spread || isRunningIn(run, s.Region)):
		for i := range request.Services {
			request.Services[i].Spec = s.commandsFor(service, &c.goingOn)
		}
		own := goingOn{team: c.team, Returning: c.Returning}
		s.Region = "" // what follows is about every region
		return s.summarize(c.attendFleet(s, own, request, (*fleet.Fleet).Resume))
	case !c.spread: // even if the region that has the run is out of reach
		return change(s, c.goingOn, (*cutover.Client).Resume, service)
	case err != nil:
		return err
	}
	spare := ofRelease(service, 0, regional.WithoutUnfinished)
	return s.changeRegions(c.goingOn, regionalChange{service: service, act: (*cutover.Client).Resume, spare: spare})
}

func isRunningIn(run *fleet.Run, region string) bool {
	return slices.ContainsFunc(run.Members, func(m *fleet.Member) bool {
		return m.Region() == region && m.State == fleet.Running
	})
}
