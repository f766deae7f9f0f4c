package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// This file runs lock or unlock over several services and regions: it checks them all, asks once, and changes each.

type lockables struct {
	selection
	team
}

// lockable is a service in one region.
type lockable struct {
	fleet.Service
	config aws.Config
}

type lockChange func(ctx context.Context, client *cutover.Client, service string) error

var errAsked = errors.New("it would go ahead")

func (c lockables) change(s *session, verb string, do lockChange) error {
	ctx := context.Background()
	receivers, err := c.receivers()
	if err != nil {
		return err
	}
	targets, err := c.connect(ctx, s)
	if err != nil {
		return err
	}
	s.view = display.NewLines(s.stdout) // for confirm
	run := func(t lockable, confirm func(context.Context, string) error) error {
		options := cutover.Options{Table: s.Table, Actor: s.actor(), Receivers: receivers, Confirm: confirm}
		options.OnEvent = func(event cutover.Event) { s.showLockEvent(t, event) }
		err := do(ctx, cutover.New(t.config, options), t.Name())
		if errors.Is(err, errNotLocked) {
			options.OnEvent(cutover.Event{
				Time: time.Now().UTC(), Type: orchestrator.EventNotice, Service: t.Name(), Message: err.Error(),
			})
			return nil
		}
		if t.Spread {
			return inRegion(t.Place.Region, err)
		}
		return err
	}
	var due []lockable
	var labels []string
	question := ""
	for _, t := range targets {
		err := run(t, func(_ context.Context, asked string) error {
			question = asked
			return errAsked
		})
		if errors.Is(err, errAsked) {
			due, labels = append(due, t), append(labels, t.Label())
		} else if err != nil {
			return err
		}
	}
	if len(due) == 0 {
		return nil
	} else if len(targets) > 1 {
		question = verb + " " + fleet.Some(labels) + "?"
	}
	if err := s.confirm(ctx, nil, question); err != nil {
		return orchestrator.Refuse("%w", err)
	}
	s.neverWait()
	var failures []error
	for _, t := range due {
		if err := run(t, nil); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) > 0 && len(failures) < len(due) {
		// It has no class, since a refusal would say that nothing was changed.
		return fmt.Errorf("%d of %d were not %sed: run this again once that is fixed\n%s",
			len(failures), len(due), strings.ToLower(verb), errors.Join(failures...).Error())
	}
	return errors.Join(failures...)
}

func (c lockables) connect(ctx context.Context, s *session) ([]lockable, error) {
	if !c.isFleet() {
		service, err := c.only()
		if err != nil {
			return nil, err
		}
		config, err := s.connect(ctx)
		return []lockable{{fleet.Service{Spec: cutover.NewSpec(service)}, config}}, err
	}
	c.Services = slices.Compact(slices.Sorted(slices.Values(c.Services)))
	request, err := c.bareRequest(s)
	if err != nil {
		return nil, err
	}
	var targets []lockable
	configs := map[fleet.Place]aws.Config{}
	for _, service := range request.Services {
		if _, connected := configs[service.Place]; !connected {
			if configs[service.Place], err = s.fleetConfig().Connect(ctx, service.Place); err != nil {
				return nil, fmt.Errorf("%s: %w", service.Label(), err)
			}
		}
		targets = append(targets, lockable{service, configs[service.Place]})
	}
	return targets, nil
}

func (s *session) showLockEvent(t lockable, event cutover.Event) {
	event = s.withGlobalsIn(event)
	if t.Spread {
		event.Region = t.Place.Region
	}
	switch {
	case s.JSON:
		display.JSON(s.stdout, event)
	case t.Spread:
		display.Println(s.stdout, "%s: %s", event.Region, event.Message)
	default:
		display.Println(s.stdout, "%s", event.Message)
	}
}
