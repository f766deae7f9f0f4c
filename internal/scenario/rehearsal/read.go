package rehearsal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/aws/awscall"
	"github.com/cutover/cutover/orchestrator"
)

// reader gathers a setup from the real account, and says where each figure is from.
type reader struct {
	*Rehearsal
	config  aws.Config
	cloud   cloud.Cloud
	engine  *cutover.Client
	live    orchestrator.Live
	figures Figures
}

// read starts with the real preflight, so that it refuses whatever deploy would.
func read(
	ctx context.Context,
	config aws.Config,
	clock orchestrator.Clock,
	table string,
	spec cutover.Spec,
	figures Figures,
) (*Rehearsal, error) {
	account := app.Open(readOnly(config), table, clock)
	account.Cloud.Inventory = noDryRun{account.Cloud.Inventory}
	account.Cloud.Stack = nil // the copy has no Lambda
	r := &reader{
		config:  awscall.Configure(account.Config),
		cloud:   account.Cloud,
		engine:  account.Engine(orchestrator.Config{PlanWhileLocked: true}),
		figures: figures,
	}
	spec.Force = true // the version that is live can be rehearsed too
	proposal, err := r.engine.Plan(ctx, spec)
	if err != nil {
		return nil, err
	}
	plan := proposal.Plan
	r.Rehearsal = &Rehearsal{
		Time:     proposal.Made.UTC(),
		Type:     eventType,
		Format:   Format,
		Service:  spec.Service,
		Version:  plan.Version,
		Blue:     plan.Blue,
		Account:  plan.Account,
		Region:   plan.Region,
		Warnings: plan.Warnings,
		setup:    setup{spec: proposal.Spec, readAt: proposal.Made, inPlace: plan.InPlace},
	}
	record, err := account.Store.Load(ctx, spec.Service)
	if err == nil {
		r.live = *cmp.Or(record.Live, &r.live)
	}
	for _, part := range []func(context.Context) error{r.readGroup, r.readTargetGroups, r.readPlaces, r.readTraffic, r.readHistory, r.readAlarms} {
		if err == nil {
			err = part(ctx)
		}
	}
	if err != nil {
		return nil, orchestrator.Refuse("%w. Nothing was rehearsed: fix that, or try again", err)
	}
	r.takeBootLimit(proposal.BootLimit)
	r.assumeTheRest()
	r.scaleDown()
	order := []Source{Read, Given, Assumed, Scaled}
	slices.SortStableFunc(r.Facts, func(a, b Fact) int {
		return slices.Index(order, a.Source) - slices.Index(order, b.Source)
	})
	return r.Rehearsal, nil
}

func (r *reader) state(source Source, name, format string, args ...any) {
	r.Facts = append(r.Facts, Fact{Name: name, Value: fmt.Sprintf(format, args...), Source: source})
}

// readPlaces does without what preflight can do without.
func (r *reader) readPlaces(ctx context.Context) error {
	s := &r.setup
	ids := slices.Compact(
		slices.Sorted(slices.Values(slices.Concat(s.blue.Subnets, s.spec.Subnets, s.spec.FallbackSubnets))),
	)
	if len(s.blue.Subnets) == 0 {
		// A group may name zones alone, and then launches in their default subnets.
		for _, zone := range s.blue.Zones {
			s.subnets, s.blue.Subnets = append(s.subnets, cloud.Subnet{ID: "subnet-" + zone, Zone: zone}), append(
				s.blue.Subnets, "subnet-"+zone)
		}
	}
	if len(ids) > 0 {
		found, err := r.cloud.Inventory.Subnets(ctx, ids)
		if err == nil && len(found) < len(ids) {
			err = errors.New("was not shown them all")
		}
		if err != nil {
			r.state(Assumed, "zones", "one for each subnet, since cutover %v", err)
			found = nil
			for _, id := range ids {
				found = append(found, cloud.Subnet{ID: id, Zone: "the zone of " + id})
			}
		}
		s.subnets, s.zonesUnknown = append(s.subnets, found...), err != nil
	}
	slices.SortFunc(s.subnets, func(a, b cloud.Subnet) int {
		return cmp.Or(cmp.Compare(a.Zone, b.Zone), cmp.Compare(a.ID, b.ID))
	})
	for _, t := range s.blue.Mix.Types[:min(len(s.blue.Mix.Types), mostOfAKind)] {
		s.types = append(s.types, t.Name)
	}
	if len(s.types) == 0 {
		id, version, _ := strings.Cut(s.spec.LaunchTemplate, ":")
		template, err := r.cloud.Templates.Template(ctx, id, version)
		if err != nil {
			return err
		}
		s.types = []string{cmp.Or(s.spec.InstanceType, template.Type, "any.type")}
	}
	if !s.zonesUnknown {
		s.offerings, _ = r.cloud.Inventory.Offerings(ctx,
			slices.Concat(s.types, s.spec.FallbackTypes)) // unread, every zone has each
	}
	return nil
}

// What AWS cannot be asked.
const (
	assumedBoot      = time.Minute
	assumedLaunch    = 20 * time.Second
	assumedTerminate = 30 * time.Second
	assumedHookWork  = 30 * time.Second
	assumedRate      = 20
	assumedPause     = time.Minute
)

func (r *reader) assumeTheRest() {
	s := &r.setup
	if s.hookWork = cmp.Or(r.figures.HookWork, assumedHookWork); s.terminationHook > 0 && r.figures.HookWork > 0 {
		r.state(Given, "termination hook", "it takes %s", short(s.hookWork))
	} else if s.terminationHook > 0 {
		r.state(Assumed, "termination hook", "it takes %s (--hook-work)", short(s.hookWork))
	}
	if len(s.spec.CheckIDs) > 0 {
		r.state(Assumed, "checks", "they are not run: they pass a good AMI and fail a bad one")
	}
	if len(s.spec.HookIDs) > 0 {
		r.state(Assumed, "--hook", "no hook is run: each passes, and takes no time")
	}
	r.assumeMetrics()
	if len(s.spec.PauseAt) > 0 {
		r.state(Assumed, "pauses", "someone promotes each after %s", short(s.pause()))
	}
	r.state(Assumed, "the new AMI", "it works, in the runs that do not say otherwise; it is never started")
	r.state(Assumed, "AWS", "an instance takes %s to end, and a request 2s", short(assumedTerminate))
}
