package cli

import (
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/report"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

func (c *reportCommand) ofFleet(s *session) (*report.Report, string, error) {
	if names := s.flags.file.Names; c.Service == "" && len(names) > 0 {
		s.flags.setFor(slices.Min(names)) // where a run of them all is stored
	}
	ctx := context.Background()
	config, err := s.in(s.regions()[0]).connect(ctx)
	if err != nil {
		return nil, "", err
	}
	run, err := c.findRun(ctx, fleet.NewStore(config, s.Table))
	if err != nil {
		return nil, "", orchestrator.Refuse("%w", err)
	}
	return s.reportOfRun(ctx, run), "fleet", nil
}

func (s *session) reportOfRun(ctx context.Context, run *fleet.Run) *report.Report {
	clients := map[fleet.Place]*cutover.Client{}
	return report.OfFleet(run, time.Now(), func(m *fleet.Member) ([]*cutover.Release, error) {
		if clients[m.Place] == nil {
			config, err := s.at(m.Place).connect(ctx)
			if err != nil {
				return nil, err
			}
			clients[m.Place] = cutover.New(config, cutover.Options{Table: s.Table, OnEvent: s.aside})
		}
		return clients[m.Place].History(ctx, m.Name())
	})
}

// findRun returns the latest, or the latest that the service was in.
func (c *reportCommand) findRun(ctx context.Context, store fleet.Store) (*fleet.Run, error) {
	heads, err := store.Runs(ctx)
	if err != nil {
		return nil, err
	}
	for _, head := range heads {
		run, err := store.Load(ctx, head.Key)
		if err != nil {
			return nil, err
		}
		isAsked := func(m *fleet.Member) bool { return c.Service == "" || m.Name() == c.Service }
		if run != nil && slices.ContainsFunc(run.Members, isAsked) {
			return run, nil
		}
	}
	return nil, orchestrator.Refuse(
		"no such fleet run is on record. A run is stored in the region and account of the service whose name sorts first: check --region, --assume-role and --table",
	)
}
