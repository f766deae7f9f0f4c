package scenario

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// This file stands in for the running of a --check. scenarios/README.md lists the kinds.

// exitUnsure is the exit of a check that cannot tell.
type exitUnsure struct{}

func (exitUnsure) Error() string { return "exit status 75" }
func (exitUnsure) ExitCode() int { return 75 }

// isUnsure reports whether the check is "unsure DURATION", within that time of its first run.
func (s *stage) isUnsure(check string) bool {
	text, is := strings.CutPrefix(check, "unsure ")
	lasting, err := time.ParseDuration(text)
	if !is || err != nil {
		return false
	}
	if s.unsureUntil == nil {
		s.unsureUntil = map[string]time.Time{}
	}
	if s.unsureUntil[check].IsZero() {
		s.unsureUntil[check] = s.world.Now().Add(lasting)
	}
	return s.world.Now().Before(s.unsureUntil[check])
}

func (p *process) runCheck(ctx context.Context, check string, subject orchestrator.Subject) error {
	unsure := p.stage.isUnsure(check)
	if !p.dead {
		p.stage.checker.checkBegan(p.name, subject, unsure)
	}
	err := p.clock.Sleep(ctx, time.Second)
	for strings.HasPrefix(check, "hangs") && err == nil {
		err = p.clock.Sleep(ctx, time.Second)
	}
	if check == "tells" {
		subject.Show(fmt.Sprintf("release %d: %s replaces %s with %s",
			subject.Release, subject.Group, subject.Blue, subject.AMI))
	}
	world := p.stage.world
	g := world.Group(subject.Group)
	switch {
	case err != nil:
		return err
	case unsure:
		return exitUnsure{}
	case g != nil && strings.HasPrefix(check, "asks") && world.Images[world.LaunchesImage(g)].Errors > 0:
		return errors.New("exit status 1")
	}
	return nil
}
