package cli

import (
	"context"
	"slices"

	"github.com/cutover/cutover/internal/fleet/regional"
)

// runRegions shows each region in full, and then the deploy that is on its way through them, if there is one.
func (c *statusCommand) runRegions(s *session) error {
	ctx, service := context.Background(), c.Services[0]
	if !c.Follow {
		if err := (onAnyService{service}).each(s, showStatus); err != nil {
			return err
		}
	}
	request, err := s.requestOfRegions(service)
	if err != nil {
		return err
	}
	run, err := s.unfinishedRun(ctx, request)
	switch {
	case err != nil:
		return err
	case c.Follow && run != nil:
		return c.runFleet(s)
	case c.Follow:
		return c.followLatestRegion(s, service)
	case run != nil && s.JSON:
		return s.summarize(run, nil)
	case run != nil:
		s.flags.set(nil) // what follows is about all the regions
		s.narrate("\n%s", c.describeRun(s, run))
	}
	return nil
}

func (c *statusCommand) followLatestRegion(s *session, service string) error {
	left, err := s.spared(context.Background(), service, ofRelease(service, 0, regional.WithoutUnfinished))
	if err != nil {
		return err
	}
	regions := s.regions()
	s.Region = regions[slices.IndexFunc(regions, func(region string) bool { return left[region] == "" })]
	s.among = s.Region
	s.narrate("Following %s in %s.", service, s.Region)
	return c.orShow(s, service, nil)
}
