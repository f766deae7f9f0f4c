package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/orchestrator"
)

type lockCommand struct {
	lockables
	command.Expiring
}

func (lockCommand) Help() string {
	return `On every machine, deploy, plan, apply and destroy then exit 2 and show your --message. A release that has begun goes on. promote, rollback, abort, resume and sweep still work.

Examples:
  cutover lock web --message 'year-end freeze' --until 2031-01-04
  cutover lock --all --message 'incident 481' --until 4h --yes`
}

func (c *lockCommand) run(s *session) error {
	until, err := c.End(time.Now())
	if err != nil {
		return err
	}
	return c.change(s, "Lock", func(ctx context.Context, client *cutover.Client, service string) error {
		options := cutover.LockOptions{Until: until, EvenIfUnknown: slices.Contains(s.flags.file.Names, service)}
		_, err := client.Lock(ctx, service, options)
		return err
	})
}

type unlockCommand struct{ lockables }

func (unlockCommand) Help() string {
	return `It does not matter who set the lock. If there is none, it does nothing and exits 0.

Examples:
  cutover unlock web
  cutover unlock --all --message 'the incident is over' --yes`
}

func (c *unlockCommand) run(s *session) error {
	return c.change(s, "Unlock", func(ctx context.Context, client *cutover.Client, service string) error {
		lifted, err := client.Unlock(ctx, service)
		isNew := errors.Is(err, orchestrator.ErrNoRelease) && slices.Contains(s.flags.file.Names, service)
		if err == nil && lifted == nil || isNew {
			return fmt.Errorf("%s %w", service, errNotLocked)
		}
		return err
	})
}

var errNotLocked = errors.New("is not locked")
