package terraform

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/deploy/probe"
	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// This file ties each of Terraform's groups to one service, whose lease keeps a second release out of it.

func (r *run) records(in *region) *app.Account { return app.Open(in.config, r.Table, r.Clock) }

// engine asks nothing, and shows no plan: the user has agreed to the whole.
func (r *run) engine(account *app.Account, hooks ...string) *orchestrator.Engine {
	return account.Engine(orchestrator.Config{
		Hooks:     hooks,
		RunCheck:  probe.Run,
		Actor:     r.Actor,
		Interrupt: r.Interrupt,
		OnEvent: func(event orchestrator.Event) {
			if event.Type != orchestrator.EventPlan {
				r.OnEvent(event)
			}
		},
	})
}

func (r *run) loadRecord(ctx context.Context, in *region, service string) (record *orchestrator.Record, err error) {
	err = r.retry(ctx, func() error {
		record, err = r.records(in).Store.Load(ctx, service)
		return err
	})
	return record, err
}

func (o *owned) isOf(record *orchestrator.Record) bool {
	return record.Live != nil && record.Live.Group == o.group.Name
}

// findServices prefers the service that has released a group before, and then the one that the user names.
func (r *run) findServices(ctx context.Context, groups []*owned, named func(region, group string) string) (err error) {
	known := map[*region][]*orchestrator.Record{}
	for _, o := range groups {
		if o.service = named(o.in.config.Region, o.group.Name); o.service == "" {
			o.service = serviceName(o.group.Name, "")
		}
		if o.record, err = r.loadRecord(ctx, o.in, o.service); err != nil {
			return err
		}
		if _, listed := known[o.in]; !listed && !o.isOf(o.record) {
			if known[o.in], err = r.everyRecord(ctx, o.in); err != nil {
				return err
			}
		}
		if i := slices.IndexFunc(known[o.in], o.isOf); i >= 0 && !o.isOf(o.record) {
			o.service, o.record = known[o.in][i].Service, known[o.in][i]
		}
	}
	for _, o := range groups {
		isNamesake := func(other *owned) bool { return other != o && other.service == o.service }
		taken := o.record.Live != nil || slices.ContainsFunc(groups, isNamesake)
		if !o.isOf(o.record) && taken && named(o.in.config.Region, o.group.Name) == "" {
			o.service = serviceName(o.group.Name, o.in.config.Region)
			if o.record, err = r.loadRecord(ctx, o.in, o.service); err != nil {
				return err
			}
		}
	}
	return nil
}

// everyRecord leaves out what the role may not read, which it could not have written either.
func (r *run) everyRecord(ctx context.Context, in *region) (records []*orchestrator.Record, err error) {
	var services []string
	err = r.retry(ctx, func() error {
		services, err = r.records(in).Store.Services(ctx)
		return err
	})
	if retry.Permanent(err) {
		return nil, nil
	}
	for _, service := range services {
		record, err := r.loadRecord(ctx, in, service)
		if err == nil {
			records = append(records, record)
		} else if !retry.Permanent(err) {
			return nil, err
		}
	}
	return records, err
}

var notInServiceNames = regexp.MustCompile(`[^A-Za-z0-9._-]+`)

// serviceName is the group's own name, if a service can have that and nothing has to tell it apart.
func serviceName(group, distinction string) string {
	if orchestrator.IsServiceName(group) && distinction == "" {
		return group
	}
	stem := strings.TrimLeft(notInServiceNames.ReplaceAllString(group, "-"), "._-")
	digest := fmt.Sprintf("%.3x", sha256.Sum256([]byte(group+"/"+distinction)))
	return strings.TrimPrefix(stem[:min(len(stem), 72)]+"-"+digest, "-")
}

// hasUnfinishedApply reports whether an apply in place has left a release of the group unfinished.
func (o *owned) hasUnfinishedApply() bool {
	return o.isOf(o.record) && o.record.Release.Unfinished() && o.record.Release.Spec.OwnersVersion != ""
}

// awaitUnheld tells a killed apply from a running one by whether its lease is renewed.
func (r *run) awaitUnheld(ctx context.Context, o *owned) (err error) {
	first := o.record.Lease
	isHeld := func() bool {
		return o.hasUnfinishedApply() && !o.record.Lease.Stack && r.Clock.Now().Before(o.record.Lease.Expires)
	}
	if isHeld() {
		r.say(orchestrator.EventWaiting,
			"a release of %s is held by %s; waiting up to %s to see whether that process is alive", o.group.Name,
			first.Process, first.Expires.Sub(r.Clock.Now()).Truncate(time.Second)+time.Second)
	}
	for isHeld() {
		if o.record.Lease.Owner != first.Owner || o.record.Lease.Expires.After(first.Expires) {
			return busy{fmt.Errorf("%s is being released by %s: wait for that, or stop it with `cutover abort %s`",
				o.group.Name, o.record.Lease.Process, o.service)}
		}
		if r.Clock.Sleep(ctx, time.Second) != nil {
			return context.Cause(ctx)
		}
		if o.record, err = r.loadRecord(ctx, o.in, o.service); err != nil {
			return err
		}
	}
	return nil
}

// endUnfinished rolls a release back or, past its point of no return, finishes it.
func (r *run) endUnfinished(ctx context.Context, o *owned, hooks ...string) error {
	engine := r.engine(r.records(o.in), hooks...)
	release, err := engine.Abort(ctx, o.service)
	if release != nil && errors.Is(err, orchestrator.ErrRefused) {
		release, err = engine.Resume(ctx, o.service)
	}
	if err == nil {
		o.record.Release = release
		r.say(orchestrator.EventNotice, "%s", release.Ending(r.Clock.Now()).Message)
	}
	return err
}
