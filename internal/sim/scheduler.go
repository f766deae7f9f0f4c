package sim

import (
	"context"
	"iter"
	"slices"
	"time"
)

// Scheduler runs processes against a world in virtual time. One runs at a
// time, and time moves only while all of them sleep, so a run is repeatable.
type Scheduler struct {
	world     *World
	others    []*World
	processes []*Process
	running   *Process
}

// NewScheduler returns a scheduler with no processes.
func NewScheduler(w *World) *Scheduler { return &Scheduler{world: w} }

// Add keeps another world, of the same instant, in step with the first.
func (s *Scheduler) Add(w *World) { s.others = append(s.others, w) }

// step is World.step for the world whose next thing is the soonest.
func (s *Scheduler) step(limit time.Time) bool {
	if len(s.others) == 0 {
		return s.world.step(limit)
	}
	worlds := append([]*World{s.world}, s.others...)
	first := slices.MinFunc(worlds, func(a, b *World) int { return a.agenda[0].at.Compare(b.agenda[0].at) })
	if at := first.agenda[0].at; at.Before(limit) {
		limit = at
	}
	for _, w := range worlds {
		if limit.After(w.now) {
			w.now = limit
		}
	}
	return first.step(limit)
}

// Process is a running function's clock. What it starts shares it.
type Process struct {
	world     *World
	scheduler *Scheduler
	// root is the process that Go made; it is the process itself, or an ancestor.
	root   *Process
	wake   time.Time
	yield  func(struct{}) bool
	resume func() (struct{}, bool)
}

// Go adds a process, which starts at the present instant.
func (s *Scheduler) Go(run func(*Process)) { s.start(run) }

func (s *Scheduler) start(run func(*Process)) *Process {
	p := &Process{world: s.world, scheduler: s, wake: s.world.now}
	p.root = p
	p.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		p.yield = yield
		run(p)
	})
	s.processes = append(s.processes, p)
	return p
}

// Go runs f as a process of its own, and returns a function that waits for it.
func (p *Process) Go(f func()) func() {
	var waiting []*Process
	ended := false
	p.scheduler.start(func(*Process) {
		f()
		ended = true
		for _, waiter := range waiting {
			waiter.wake = p.world.now
		}
	}).root = p.root
	return func() {
		for waiter := p.scheduler.running; !ended; waiter.yield(struct{}{}) {
			waiting, waiter.wake = append(waiting, waiter), p.world.now.Add(time.Hour)
		}
	}
}

// Run returns when every process has. It calls watch, if there is one, after
// each thing that the world does by itself.
func (s *Scheduler) Run(watch func(*World)) {
	for len(s.processes) > 0 {
		next := slices.MinFunc(s.processes, func(a, b *Process) int { return a.wake.Compare(b.wake) })
		if s.step(next.wake) {
			if watch != nil {
				watch(s.world)
			}
			continue // it may have started or woken a process
		}
		s.running = next
		if _, alive := next.resume(); !alive {
			s.processes = slices.DeleteFunc(s.processes, func(p *Process) bool { return p == next })
		}
	}
}

// Now is the world's time.
func (p *Process) Now() time.Time { return p.world.now }

// Sleep lets the world and the other processes run.
func (p *Process) Sleep(ctx context.Context, d time.Duration) error {
	if ctx.Err() == nil {
		sleeper := p.scheduler.running
		sleeper.wake = p.world.now.Add(max(d, 0))
		sleeper.yield(struct{}{})
	}
	return ctx.Err()
}

// Wake cuts the process's sleep short.
func (p *Process) Wake() {
	for _, other := range p.scheduler.processes {
		if other.root == p {
			other.wake = p.world.now
		}
	}
}

type deadlineKey struct{}

// WithTimeout returns a context that ends after d of the world's time.
func (p *Process) WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithValue(ctx, deadlineKey{}, p.world.now.Add(d)))
	p.world.After(d, cancel)
	return ctx, cancel
}

// Deadline returns the time that Process.WithTimeout gave the context.
func Deadline(ctx context.Context) (time.Time, bool) {
	deadline, set := ctx.Value(deadlineKey{}).(time.Time)
	return deadline, set
}
