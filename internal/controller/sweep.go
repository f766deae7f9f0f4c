package controller

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/controller/entries"
	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/steps"
)

// census is the table's services at its last scan, but for those that were destroyed. Its JSON is a stored format.
type census struct {
	Taken    time.Time `json:"taken"`
	Services []string  `json:"services"`
}

// scanEvery spares the bill: a scan pays for one item of each service.
// In between, tags name each service that has a group.
const scanEvery = 10 * time.Minute

// Sweep is the scheduled pass, as a command runs it. It returns the services
// that it left waiting.
func (f *Function) Sweep(ctx context.Context) (waiting []string, err error) {
	f.byCommand, f.waiting = true, nil
	beat, err := f.account.Lambda.Heartbeat(ctx)
	if err != nil {
		return nil, err
	}
	f.ReportOnly = f.ReportOnly || beat.Value.ReportOnly
	services, err := f.account.Lambda.Entries.Services(ctx)
	if err != nil {
		return nil, err
	}
	err = f.sweep(ctx, services)
	return f.waiting, err
}

func (f *Function) scheduledSweep(ctx context.Context) error {
	beat, err := f.account.Lambda.Heartbeat(ctx)
	if err == nil {
		beat.Value = lambdaclient.Heartbeat{
			Seen:         f.Clock.Now(),
			StateMachine: f.StateMachine,
			ReportOnly:   f.ReportOnly,
			Trust:        f.Trust,
			InPlace:      f.InPlace,
			Metrics:      true,
			KeepsFailed:  true,
			PausesRuns:   true,
			Locks:        true,
		}
		err = ignoring(beat.Write(ctx), orchestrator.ErrConflict)
	}
	services, censusErr := f.knownServices(ctx)
	return errors.Join(err, censusErr, f.sweep(ctx, services))
}

func (f *Function) knownServices(ctx context.Context) ([]string, error) {
	entry, err := entries.Read[census](ctx, f.account.Lambda.Entries, "census")
	if err != nil {
		return nil, err
	}
	if f.Clock.Now().Sub(entry.Value.Taken) < scanEvery {
		return entry.Value.Services, nil
	}
	services, err := f.account.Lambda.Entries.Services(ctx)
	if err != nil {
		return entry.Value.Services, err
	}
	services = slices.DeleteFunc(services, func(service string) bool {
		record, err := f.account.Store.Load(ctx, service)
		if err != nil {
			return false
		}
		hasNothing := record.Live == nil && record.Failed == nil && record.Lock == nil
		return hasNothing && !record.Release.Unfinished()
	})
	entry.Value = census{Taken: f.Clock.Now(), Services: services}
	return services, ignoring(entry.Write(ctx), orchestrator.ErrConflict)
}

// sweep goes on past any error but throttling, and returns them all. Releases come first.
func (f *Function) sweep(ctx context.Context, recorded []string) error {
	groups, err := f.account.Cloud.Lifecycle.TaggedWithAny(ctx, admittingTags...)
	if err == nil && !f.byCommand {
		err = f.noteTagged(ctx, groups)
	}
	errs := []error{err}
	do := func(work func() error) { errs = append(errs, unlessThrottled(ctx, work)) }
	services, families := map[string][]cloud.Group{}, map[string][]cloud.Group{}
	for _, service := range recorded {
		services[service] = nil
	}
	for _, g := range groups {
		if service := serviceOf(&g); service != "" {
			services[service] = append(services[service], g)
		} else if family := g.Tag(tags.Family); family != "" {
			families[family] = append(families[family], g)
		}
	}
	for _, family := range slices.Sorted(maps.Keys(families)) {
		do(func() error { return f.attendFamily(ctx, family, families[family]) })
		delete(services, familyService(family))
	}
	for _, service := range slices.Sorted(maps.Keys(services)) {
		do(func() error { return f.attend(ctx, service, f.strays(services[service])) })
	}
	do(func() error { return f.attendFleets(ctx) })
	for _, g := range groups {
		do(func() error { return f.freeInstances(ctx, &g) })
		do(func() error { return f.deleteIfRetired(ctx, &g) })
	}
	if throttled(ctx) {
		errs = append(errs, errThrottled)
	}
	return errors.Join(errs...)
}

// attend takes over a service that no process holds, as far as its next wait,
// and has the state machine go on from there.
func (f *Function) attend(ctx context.Context, service string, cleanUp orchestrator.CleanUp) error {
	if !orchestrator.IsServiceName(service) {
		return nil // a tag that cutover did not set
	}
	execution := "sweep-" + strings.ToLower(rand.Text()[:8])
	if f.byCommand {
		execution = ""
	}
	waits, err := f.engine(execution).SweepService(ctx, service, cleanUp)
	switch {
	case !waits:
	case f.byCommand:
		f.waiting = append(f.waiting, service)
	case f.StateMachine != "":
		err = errors.Join(err, f.account.Lambda.Start(ctx, service))
	}
	return err
}

// lookForStraysFor ends the reads for a group that only another table has on record.
const lookForStraysFor = 7 * 24 * time.Hour

// strays reads nothing more unless the record leaves one of the groups unexplained.
func (f *Function) strays(groups []cloud.Group) orchestrator.CleanUp {
	return func(ctx context.Context, record *orchestrator.Record, clock orchestrator.Clock) (*orchestrator.Draft, error) {
		unexplained := slices.DeleteFunc(slices.Clone(groups), func(g cloud.Group) bool {
			age := clock.Now().Sub(g.Created)
			ours := g.Tag(tags.Service) != "" && !g.Deleting
			longAlone := len(groups) == 1 && age > lookForStraysFor
			couldBeStray := ours && age >= steps.StrayAge && !longAlone
			live := cmp.Or(record.Live, &orchestrator.Live{})
			return !couldBeStray || live.Group == g.Name || live.Keeps(g.Name)
		})
		if len(unexplained) == 0 {
			return &orchestrator.Draft{}, nil
		}
		draft, err := steps.Janitor{Cloud: f.account.Cloud}.RemoveStray(ctx, record, clock)
		if err == nil && len(draft.Plan.Steps) == 0 && len(groups) > 1 {
			g := &unexplained[0]
			err = f.reportOnce(
				ctx,
				g,
				"no record says which of the groups of "+record.Service+" are needed, and "+g.Name+" may be: see `cutover status "+record.Service+"`",
			)
		}
		return draft, err
	}
}

// mostReports keeps the list of them within one item.
const mostReports = 500

// reportOnce notifies the team of a group that is left alone, unless it has before.
func (f *Function) reportOnce(ctx context.Context, g *cloud.Group, message string) error {
	entry, err := entries.Read[[]string](ctx, f.account.Lambda.Entries, "reported")
	if err != nil || slices.Contains(entry.Value, g.ARN) {
		return err
	}
	entry.Value = append(entry.Value[max(len(entry.Value)-mostReports, 0):], g.ARN)
	// With no table there is nowhere to note it, and no stack to repeat it each minute.
	if err := ignoring(entry.Write(ctx), cloud.ErrNotFound); err != nil {
		return ignoring(err, orchestrator.ErrConflict)
	}
	f.notify(ctx, orchestrator.EventNotice, g.Name, message)
	return nil
}
