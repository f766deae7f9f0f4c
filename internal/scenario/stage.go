package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// Options says how to play a scenario. The zero value plays it as written.
type Options struct {
	Unverified sim.Unverified
	Seed       uint64
	// Faults disturb the run. Of the scenario's expectations, only the exit
	// codes are then checked; the promises always are.
	Faults []Fault
	// Stack installs the stack before the first line, with events that are repeated, late and lost.
	Stack bool
	// Policy, if set, is in force instead of the least one. With MayDeny, a denied call is no problem in itself.
	Policy  []byte
	MayDeny bool
	// NoMemo has the SDK decode every reply, even one that it has decoded before.
	NoMemo bool
	// Latency is how long each call takes.
	Latency time.Duration
	// Pace, if set, wraps the clock of the command in the foreground.
	Pace func(orchestrator.Clock) orchestrator.Clock
	// Tamper replaces the steps, to show that the checker catches wrong ones.
	Tamper func(orchestrator.Playbook, Tools) orchestrator.Playbook
	// StandIn, if set, makes the calls of the first command in place of this build. That process then counts as killed.
	StandIn func(ctx context.Context, clock *sim.Process, send sim.Client)

	// Watch is called after each thing that the account does by itself.
	Watch func(*sim.World)

	// OnCommand, OnEvent and OnExit are for an audience.
	OnCommand func(text string)
	OnEvent   func(cutover.Event)
	OnExit    func(code int, err error)

	// onNeedsNoted is set during the play that finds the policy.
	onNeedsNoted func()
	// region is set for an account that is only built.
	region string
}

// Result is what came of a scenario.
type Result struct {
	World *sim.World
	// Problems holds broken promises and failed expectations.
	Problems []string
	// Unplayable is the line, not an expectation, at which the scenario had to stop.
	Unplayable error
	// Calls and Events are those of every process, in order.
	Calls  []TimedCall
	Events []cutover.Event
	// Usage is that of the last command.
	Usage Usage
}

// TimedCall is a call that reached the simulator.
type TimedCall struct {
	sim.Call
	At      time.Time
	ByStack bool
}

// Start is when every played scenario begins.
var Start = time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)

// longest stops a scenario that hangs.
const longest = 6 * time.Hour

type stage struct {
	Options
	Result
	ctx       context.Context
	scenario  *Scenario
	world     *sim.World
	scheduler *sim.Scheduler
	memo      sim.Memo
	narrator  *sim.Process
	checker   *checker
	// scope is set during the play that finds the policy.
	scope     *iampolicy.Scope
	savedPlan []byte
	// hookRuns has every run of a hook, of which expect ran has seen the first hookRunsSeen.
	hookRuns     []*hookRun
	hookRunsSeen int
	metrics      []metric.Definition
	stack        *installed
	// unsureUntil is when each check that cannot tell begins to.
	unsureUntil map[string]time.Time

	triggers         []*when
	foreground, last *process
	// latest is the command that began last.
	second, latest *process
	running        int
	started        int
	commandsEnded  int
	writes         int
	// heard counts the Events that the checker has had.
	heard int
}

func newStage(ctx context.Context, scenario *Scenario, start time.Time, options Options) *stage {
	defaults, _ := parseLine("aws") // a constant that parses
	world := sim.NewIn(cmp.Or(options.region, sim.Region), start, defaults.(*setTiming).Timing, options.Seed)
	world.Unverified = options.Unverified
	s := &stage{
		Options:   options,
		ctx:       ctx,
		scenario:  scenario,
		world:     world,
		scheduler: sim.NewScheduler(world),
		last:      &process{exit: -1},
	}
	s.checker = newChecker(world, s.report, func() string { return s.latest.name })
	s.checker.metrics = func() []metric.Definition { return s.metrics }
	return s
}

// Play runs the scenario in virtual time.
func (scenario *Scenario) Play(ctx context.Context, options Options) Result {
	if options.Tamper != nil {
		return scenario.play(ctx, options, nil, nil) // so that the checker, and not a denial, stops a wrong write
	}
	if options.Policy != nil {
		return scenario.play(ctx, options, options.Policy, nil)
	}
	return scenario.play(ctx, options, scenario.leastPolicy(options.Stack), nil)
}

func (scenario *Scenario) play(ctx context.Context, options Options, policy []byte, scope *iampolicy.Scope) Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := newStage(ctx, scenario, Start, options)
	s.world.Observer, s.scope = s.observe, scope
	if policy != nil {
		if err := s.world.Enforce(policy); err != nil {
			s.report("the policy cannot be read: %v", err)
		}
	}
	s.world.After(longest, func() {
		s.report("the scenario was still running after %s", longest)
		cancel()
	})
	s.scheduler.Go(func(narrator *sim.Process) {
		s.narrator = narrator
		if s.Stack {
			_ = (&installStack{Events: "unruly", InPlaceGroups: []string{"*"}}).act(s) // it can only be cancelled
		}
		s.narrate()
		if s.stack != nil {
			cancel() // it would sweep for ever
		}
	})
	s.scheduler.Run(s.Watch)
	s.World = s.world
	return s.Result
}

func (s *stage) narrate() {
	for _, l := range s.scenario.lines {
		if s.ctx.Err() != nil {
			return
		}
		if _, isCommand := l.verb.(commandLine); isCommand && s.OnCommand != nil {
			s.OnCommand(l.text)
		}
		_, isExpectation := l.verb.(expectation)
		if err := s.forgiving(s.playLine(l.verb)); err != nil {
			s.report("%s:%d: %s: %v", s.scenario.Name, l.number, l.text, err)
			if !isExpectation {
				s.Unplayable = fmt.Errorf("%s:%d: %w", s.scenario.Name, l.number, err)
				return
			}
		}
	}
	s.checker.scenarioEnded()
}

func (s *stage) playLine(v verb) error {
	if _, isExpectation := v.(expectation); !isExpectation || len(s.Faults) == 0 {
		return s.perform(v)
	}
	exit, isExit := v.(*expectExit)
	if !isExit || exit.allows(s.last.exit) {
		return nil
	}
	// A second try is another release, which need not meet what failed the first.
	firstEndedAsExpected := s.last.secondTry && s.last.beganRelease && exit.allows(command.RolledBack)
	if firstEndedAsExpected || s.stack != nil && s.stack.lostRelease {
		return nil
	}
	return exit.act(s)
}

// perform tells the checker of a line that takes no time, since what changes then is not cutover's doing.
func (s *stage) perform(v verb) error {
	switch v.(type) {
	case commandLine, expectation, *wait, *installStack:
		return v.act(s)
	default:
		return s.checker.asDeed(func() error { return v.act(s) })
	}
}

// forgiving lets a disturbed scenario name a group or a target group that its course has not made.
func (s *stage) forgiving(err error) error {
	wasNotMade := errors.Is(err, ErrNoGroup) || errors.Is(err, errNoTargetGroup)
	if len(s.Faults) > 0 && wasNotMade {
		return nil
	}
	return err
}

func (s *stage) observe(h sim.Happening) {
	if h.Kind == sim.CallDenied && s.MayDeny {
		return
	}
	for ; s.heard < len(s.Events); s.heard++ {
		s.checker.hear(s.Events[s.heard])
	}
	if s.checker.observe(h); h.Kind == sim.CallAnswered {
		return
	}
	if h.Kind == sim.SecondPassed && s.foreground != nil {
		s.Usage.addSecond(s.world)
	}
	s.fireTriggers(h)
	if s.stack != nil && s.ctx.Err() == nil {
		s.stack.host.Observe(s.world.Now(), h)
	}
	for _, g := range gainers(s.world, h) {
		s.fireTriggers(sim.Happening{Kind: shifted, Group: g})
	}
}

const mostProblems = 10

func (s *stage) report(format string, args ...any) {
	if len(s.Problems) < mostProblems {
		s.Problems = append(s.Problems, fmt.Sprintf("at %s: ", s.world.Now().Sub(Start))+fmt.Sprintf(format, args...))
	}
}
