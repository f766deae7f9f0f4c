package orchestrator

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
)

// This file runs one hook's command beside the release, for as long as the lease lasts.

var (
	errHookInterrupted = errors.New("it was interrupted")
	// errHookCutOff is no verdict: whoever holds the lease next runs the hook again.
	errHookCutOff = errors.New("it was cut off")
)

// mostHookLines bounds the output that waits between two calls of a step.
const mostHookLines = 2000

// hookProcess is a command that this process has started. It is never stored.
type hookProcess struct {
	slot   hookSlot
	cancel context.CancelCauseFunc
	wait   func()
	// afterInterrupt says that the user's Ctrl-C came first, and was not meant for it.
	afterInterrupt bool

	mu sync.Mutex
	// leaseEnds is when it must be stopped, unless the lease is renewed.
	leaseEnds time.Time
	lines     []string
	leftOut   int
	end       *hookEnd
}

type hookEnd struct {
	started, ended time.Time
	err            error
}

func (e hookEnd) run() HookRun {
	if e.err != nil {
		return HookRun{Outcome: HookFailed, Started: e.started, Ended: e.ended}
	}
	return HookRun{Outcome: HookPassed, Started: e.started, Ended: e.ended}
}

func (h *holder) startHook(ctx context.Context, slot hookSlot, command string, hook Hook, record *Record) {
	limit, started := record.Release.Spec.HookLimit(), h.Clock.Now()
	ctx, cancel := context.WithCancelCause(ctx)
	p := &hookProcess{slot: slot, cancel: cancel, afterInterrupt: h.interrupted()}
	h.hook, hook.Show = p, p.show
	h.extendHook(record)
	awaitGuard := h.Clock.Go(func() { p.guard(ctx, h.Clock, started, limit) })
	awaitCommand := h.Clock.Go(func() {
		err := h.RunHook(ctx, command, hook)
		if err != nil && ctx.Err() != nil {
			err = whyHookWasEnded(ctx)
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		p.end = &hookEnd{started: started, ended: h.Clock.Now(), err: err}
	})
	p.wait = func() {
		awaitCommand()
		awaitGuard()
	}
}

// hookOverdue is the cause for a command that has used up its time.
type hookOverdue struct{ limit time.Duration }

func (e hookOverdue) Error() string {
	return fmt.Sprintf("it did not end within the --hook-timeout of %s", e.limit)
}

func whyHookWasEnded(ctx context.Context) error {
	cause := context.Cause(ctx)
	if _, overdue := errors.AsType[hookOverdue](cause); overdue || errors.Is(cause, errHookInterrupted) {
		return cause
	}
	return errHookCutOff
}

// guard keeps the time apart from the steps, which an outage of the store would hold up.
func (p *hookProcess) guard(ctx context.Context, clock Clock, started time.Time, limit time.Duration) {
	for clock.Sleep(ctx, 250*time.Millisecond) == nil {
		p.mu.Lock()
		leaseEnds := p.leaseEnds
		p.mu.Unlock()
		switch now := clock.Now(); {
		case now.Sub(started) >= limit:
			p.cancel(hookOverdue{limit})
		case !now.Before(leaseEnds):
			p.cancel(errHookCutOff)
		}
	}
}

// extendHook follows a save. The command must end a little before another process could start it again.
func (h *holder) extendHook(record *Record) {
	if p := h.hook; p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.leaseEnds = record.Lease.Expires.Add(-record.Release.Spec.Lease / 8)
	}
}

func (p *hookProcess) show(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lines = append(p.lines, line); len(p.lines) > mostHookLines {
		p.lines, p.leftOut = p.lines[1:], p.leftOut+1
	}
}

// tendHook shows what the running command has printed, and collects it if it has ended.
func (h *holder) tendHook(wanted hookSlot) {
	p := h.hook
	if p == nil {
		return
	}
	if h.interrupted() && !p.afterInterrupt && !p.slot.stage.decides() {
		p.cancel(errHookInterrupted) // at the other stages, the rollback ends it
	}
	p.mu.Lock()
	hasEnded := p.end != nil
	p.mu.Unlock()
	if h.showHookOutput(p); hasEnded || p.slot != wanted {
		h.stopHook()
	}
}

// stopHook ends the running command, if there is one. The result of one that
// had ended by itself is remembered, so that a save that fails does not have it run again.
func (h *holder) stopHook() {
	p := h.hook
	if p == nil {
		return
	}
	p.cancel(errHookCutOff)
	p.wait()
	h.hook = nil
	h.showHookOutput(p)
	if !errors.Is(p.end.err, errHookCutOff) {
		h.hookEnds[p.slot] = *p.end
	}
}

func (h *holder) showHookOutput(p *hookProcess) {
	p.mu.Lock()
	lines, leftOut := p.lines, p.leftOut
	p.lines, p.leftOut = nil, 0
	p.mu.Unlock()
	if leftOut > 0 {
		lines = append([]string{fmt.Sprintf("(%d lines are left out)", leftOut)}, lines...)
	}
	if len(lines) > 0 {
		// The prefix keeps a CI service from taking a line for a command.
		prefix := string(p.slot.stage) + " | "
		h.say(EventOutput, "%s%s", prefix, strings.ReplaceAll(strings.Join(lines, "\n"), "\n", "\n"+prefix))
	}
}
