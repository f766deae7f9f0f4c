package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/fleet/regional"
	"github.com/cutover/cutover/orchestrator"
)

// This file finds out where a service stands in each of its regions.

// requestOfRegions names the service's run: all of its regions, even if --region picks one.
func (s *session) requestOfRegions(service string) (fleet.Request, error) {
	request, err := selection{Services: []string{service}, spread: true}.bareRequest(s)
	if s.flags.setFor(service); err != nil {
		return request, err
	}
	member := request.Services[0]
	member.Spread, request.Services = true, nil
	for _, member.Place.Region = range s.listedRegions(service) {
		request.Services = append(request.Services, member)
	}
	return request, nil
}

// unfinishedRun returns nil if there is none.
func (s *session) unfinishedRun(ctx context.Context, request fleet.Request) (*fleet.Run, error) {
	config := s.fleetConfig()
	config.OnEvent = s.aside
	run, err := fleet.New(config).Latest(ctx, request)
	if err != nil || run == nil || !run.Ended.IsZero() {
		return nil, err
	}
	return run, nil
}

// spared reads the service's history in each region, for spare to judge.
func (s *session) spared(ctx context.Context, service string, spare sparing) (regional.Left, error) {
	regions, err := s.histories(ctx, service)
	if err != nil {
		return nil, err
	}
	return spare(regions)
}

func (s *session) histories(ctx context.Context, service string) ([]regional.Region, error) {
	var regions []regional.Region
	err := s.eachRegion(func(there *session) error {
		client, err := there.reader(ctx)
		if err != nil {
			return err
		}
		releases, err := client.History(ctx, service)
		regions = append(regions, regional.Region{Name: there.Region, Releases: releases})
		return err
	})
	if err != nil && s.inSeveralRegions() {
		return nil, fmt.Errorf("%w\nNot every region could be read. To act on one alone, add --region", err)
	}
	return regions, err
}

// reader is a client for a command that changes nothing.
func (s *session) reader(ctx context.Context) (*cutover.Client, error) {
	config, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	return cutover.New(config, cutover.Options{Table: s.Table, OnEvent: s.aside}), nil
}

// timeToSurvey is the most that the last lines may add to a command.
const timeToSurvey = 15 * time.Second

// whatRuns has a line for each place, as AWS shows it now. With --json it also writes their status events.
func (s *session) whatRuns(places []fleet.Service) (lines []string) {
	ctx, cancel := context.WithTimeout(context.Background(), timeToSurvey)
	defer cancel()
	for _, place := range places {
		there := s.in(place.Place.Region)
		there.Globals = s.at(place.Place)
		standing := fleet.Standing{Service: place}
		client, err := there.reader(ctx)
		if standing.Err = err; err == nil {
			standing.Status, standing.Err = client.Status(ctx, place.Name())
		}
		var history []*cutover.Release
		if standing.Err == nil {
			history, _ = client.History(ctx, place.Name()) // only for the AMI's name
		}
		if lines = append(lines, display.NowRuns(standing, history)); s.JSON && standing.Err == nil {
			there.printStatus(standing.Status)
		}
	}
	return lines
}

// endRun has the command's last lines say what each region runs, and how to make them alike again.
func (s *session) endRun(run *fleet.Run) {
	s.nowRuns = s.whatRuns(run.Uneven())
	isLive := func(m *fleet.Member) bool { return m.State == fleet.Live }
	stoppedShort := errors.Is(run.Err(), cutover.ErrRolledBack) && !run.Ended.IsZero()
	if service := run.OnlyService(); service != "" && stoppedShort && slices.ContainsFunc(run.Members, isLive) {
		s.nowRuns = append(s.nowRuns, s.withGlobals(
			"To finish, deploy again. To take back the regions that went live, run `cutover rollback "+service+"`."))
	}
}

func (s *session) notice(service, message string) {
	s.show(cutover.Event{Time: time.Now().UTC(), Type: orchestrator.EventNotice, Service: service, Message: message})
}
