package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/fleet/fleetfile"
	"github.com/cutover/cutover/internal/text/nearest"
	"github.com/cutover/cutover/orchestrator"
)

// This file is about a service whose region in the file is a list.

// regions are those that the command covers, for the service that the flags are set for.
// There is just one, which may be empty, unless the file has a list and --region was left out.
func (s *session) regions() []string {
	if !s.flags.fromFile("region") {
		return []string{s.Region}
	}
	return fleetfile.Regions(s.Region)
}

func (s *session) inSeveralRegions() bool { return len(s.regions()) > 1 }

// listedRegions are the file's for the service, whatever --region says.
func (s *session) listedRegions(service string) []string {
	return fleetfile.Regions(fleetfile.Get[string](s.flags.file.Of(service), "region"))
}

// checkRegionPicked refuses a --region that is not in the service's list.
func (s *session) checkRegionPicked(service string) error {
	listed := s.listedRegions(service)
	if service == "" || len(listed) == 1 || s.flags.fromFile("region") || slices.Contains(listed, s.Region) {
		return nil
	}
	return orchestrator.Refuse("%s has %s in %s, and --region says %q.%s",
		cmp.Or(s.File, usualFile), service, strings.Join(listed, ", "), s.Region,
		cmp.Or(nearest.Hint(s.Region, listed), " Give one of those, or -f "+noFile+" to go without the file."))
}

// in is the session for one of its regions. What it prints says which.
func (s *session) in(region string) *session {
	there := *s
	there.Region, there.among = region, region
	return &there
}

// about is the session for a member of a fleet.
func (s *session) about(member fleet.Service) *session {
	if member.Spread {
		return s.in(member.Region())
	}
	return s
}

// eachRegion calls do for each region, even after one has failed. With a single region, do gets the session itself.
func (s *session) eachRegion(do func(*session) error) error {
	if !s.inSeveralRegions() {
		return do(s)
	}
	var errs []error
	for _, region := range s.regions() {
		errs = append(errs, inRegion(region, do(s.in(region))))
	}
	return errors.Join(errs...)
}

func inRegion(region string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", region, err)
}
