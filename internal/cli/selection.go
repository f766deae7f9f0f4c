package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/fleet/fleetfile"
	"github.com/cutover/cutover/internal/text/nearest"
	"github.com/cutover/cutover/orchestrator"
)

// selection is one service, or a fleet of them.
type selection struct {
	Services []string `arg:"" optional:"" name:"service" help:"Your name for the service, or several names."`
	All      bool     `help:"Every service in the file."`
	// spread says that it is one service in several regions, which makes a fleet too.
	spread bool
}

func (c selection) isFleet() bool { return c.All || len(c.Services) > 1 || c.spread }

func (c *selection) spreadOver(s *session) {
	c.spread = !c.All && len(c.Services) == 1 && s.inSeveralRegions()
}

func (c selection) only() (string, error) {
	if len(c.Services) == 0 {
		return "", orchestrator.Refuse("name a service, or give --all for those in %s", usualFile)
	}
	return c.Services[0], nil
}

func (c selection) names(s *session) ([]string, error) {
	file := s.flags.file
	switch {
	case c.All && len(c.Services) > 0:
		return nil, orchestrator.Refuse("--all and names of services do not go together: give one or the other")
	case c.All && !s.flags.found:
		return nil, orchestrator.Refuse(
			"--all is for the services in %s, and there is no such file here: write one with `cutover init`, or give -f",
			usualFile,
		)
	case c.All && len(file.Names) == 0:
		return nil, orchestrator.Refuse("%s has no service: list them under services", cmp.Or(s.File, usualFile))
	case c.All:
		return file.Names, nil
	case c.spread:
		return c.Services, nil // its regions may be those of the defaults
	}
	for _, name := range c.Services {
		if len(file.Names) > 0 && !slices.Contains(file.Names, name) {
			return nil, orchestrator.Refuse("%s has no service %q.%s", cmp.Or(s.File, usualFile), name,
				cmp.Or(nearest.Hint(name, file.Names), " Add it, or give -f "+noFile+"."))
		}
	}
	// The file's order decides that of the regions, however the names were typed.
	return slices.SortedStableFunc(slices.Values(c.Services), func(a, b string) int {
		return slices.Index(file.Names, a) - slices.Index(file.Names, b)
	}), nil
}

// request has each service's settings: the file's, under the flags that were
// given. A command that releases nothing has no settings and no pacing.
func (c selection) request(
	ctx context.Context,
	s *session,
	settings *command.Settings,
	pacing *command.Pacing,
) (fleet.Request, error) {
	names, err := c.names(s)
	if err != nil {
		return fleet.Request{}, err
	}
	request := fleet.Request{Regions: fleetfile.Get[[]string](s.flags.file.Top, "regions"), Policy: pacing.Policy()}
	request.All = c.All
	chosen := map[string]bool{}
	for _, name := range names {
		chosen[name] = true
	}
	// What follows speaks of many services, so it must not name the last one's region.
	defer s.flags.set(nil)
	usual := ""
	for _, name := range names {
		values := s.flags.setFor(name)
		if err := s.judgeBlanks(name); err != nil {
			return request, err
		}
		if err := s.checkRegionPicked(name); err != nil {
			return request, err
		}
		if s.Region == "" && usual == "" {
			if usual, err = s.usualRegion(ctx); err != nil {
				return request, err
			}
		}
		spec, err := s.spec(name, *settings)
		if err != nil {
			return request, err
		}
		for _, region := range s.regions() {
			request.Services = append(request.Services, fleet.Service{
				Spec:   spec,
				Place:  s.place(cmp.Or(region, usual), s.Account),
				Spread: s.inSeveralRegions(),
				Wave:   fleetfile.Get[int](values, "wave"),
				After:  s.flags.file.After(name, chosen),
				Reason: s.messageFromFile(),
			})
		}
	}
	return request, nil
}

// at is the same flags for another place.
func (g Globals) at(place fleet.Place) Globals {
	g.Region, g.Account = place.Region, place.Account
	g.AssumeRole, g.ExternalID = place.Role, place.ExternalID
	return g
}

func (g Globals) place(region, account string) fleet.Place {
	return fleet.Place{Region: region, Account: account, Role: g.AssumeRole, ExternalID: g.ExternalID}
}

func (s *session) fleetConfig() fleet.Config {
	return fleet.Config{
		Table: s.Table, Actor: s.actor(), Clock: orchestrator.SystemClock(),
		Connect: func(ctx context.Context, place fleet.Place) (aws.Config, error) { return s.at(place).connect(ctx) },
	}
}
