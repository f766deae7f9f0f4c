package scenario

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/controller"
	"github.com/cutover/cutover/internal/scenario/lambdahost"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/notify"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the stack, which runs beside a scenario's commands.

type stackLines struct {
	Stack       installStack `cmd:""`
	BreakStack  breakStack   `cmd:""`
	CreateGroup createGroup  `cmd:""`
	Tag         tagGroup     `cmd:""`
}

// stackRole starts the name of each of the function's callers.
const stackRole = "stack"

type installStack struct {
	Events        string `default:"once" enum:"once,repeated,lost,unruly"`
	ReportOnly    bool
	TooEarly      int
	InPlaceGroups []string
}

// installed is the stack's state in one play.
type installed struct {
	installStack
	host   lambdahost.Host
	broken bool
	said   []string
	calls  []TimedCall
	// lostRelease is set once it has rolled one back for want of what only a command has:
	// a check, or the right to tag a group that was handed over. The scenario then takes another course.
	lostRelease bool
	// failures holds the errors that invocations ended with.
	failures []string
}

func (v *installStack) act(s *stage) error {
	if s.narrator == nil {
		return errors.New("only a scenario that is played can have the stack")
	}
	s.installStack(*v)
	// Until its first sweep has left a heartbeat, which a Fault may put off.
	err := s.narrator.Sleep(s.ctx, 2*time.Second)
	for err == nil && !strings.Contains(strings.Join(s.world.Stored(), ""), sim.StateMachine) {
		err = s.narrator.Sleep(s.ctx, time.Minute)
	}
	return err
}

func (s *stage) installStack(flags installStack) {
	policy, _ := json.Marshal(iampolicy.ForStack(iampolicy.StackScope{ // plain data
		Region:       sim.Region,
		Account:      sim.Account,
		Table:        "cutover",
		StateMachine: sim.StateMachine,
		Roles:        []string{"*"},
		UserPools:    []string{"*"},
		Parameters:   []string{"arn:aws:ssm:*:*:parameter/web/*"},
		Topics:       []string{"arn:aws:sns:eu-west-1:444455556666:*"},
		InPlace:      flags.InPlaceGroups,
		Metrics:      true,
	}))
	_ = s.world.EnforceOn(stackRole, policy)
	s.world.AddTable("cutover", "service", "entry")
	s.world.TooEarly = flags.TooEarly
	random := rand.New(rand.NewPCG(s.Seed, 2))
	s.stack = &installed{
		installStack: flags,
		host: lambdahost.Host{Go: s.goLambda, SweepEvery: time.Minute, Deliveries: func() []time.Duration {
			once := []time.Duration{500 * time.Millisecond}
			switch flags.Events {
			case "repeated":
				return append(once, time.Second, 90*time.Second)
			case "lost":
				return nil
			case "unruly":
				delays := make([]time.Duration, random.IntN(4))
				for i := range delays {
					delays[i] = time.Duration(random.ExpFloat64() * float64(15*time.Second))
				}
				return delays
			}
			return once
		}},
	}
}

func (s *stage) goLambda(name string, run func(context.Context, lambdahost.Lambda)) {
	if s.started++; name == "" {
		name = fmt.Sprint("invocation-", s.started)
	}
	s.scheduler.Go(func(clock *sim.Process) {
		run(
			s.ctx,
			lambdahost.Lambda{Sleep: clock.Sleep, Invoke: func(ctx context.Context, payload []byte) ([]byte, error) {
				return s.invoke(ctx, clock, name, payload)
			}},
		)
	})
}

// invoke is a process of its own, so that a Fault can kill it.
func (s *stage) invoke(ctx context.Context, clock *sim.Process, name string, payload []byte) ([]byte, error) {
	stack := s.stack
	if stack.broken {
		return nil, errors.New("the function is broken")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p := &process{stage: s, name: stackRole + "/" + name, clock: clock, cancel: cancel}
	config := p.config(ctx)
	reply, err := controller.New(config, controller.Options{
		Table: "cutover", StateMachine: sim.StateMachine, ReportOnly: stack.ReportOnly, Clock: sleepless{clock, s},
		InPlace:   stack.InPlaceGroups,
		Receivers: []orchestrator.Receiver{notify.Topic(config, "releases")},
		OnEvent: func(event orchestrator.Event) {
			if !p.dead {
				p.record(event)
				stack.said = append(stack.said, event.Message)
				s.overhear(event)
			}
		},
	}).Invoke(ctx, payload)
	if stack.calls = append(stack.calls, p.calls...); err != nil && ctx.Err() == nil {
		stack.failures = append(stack.failures, err.Error())
	}
	return reply, errors.Join(err, ctx.Err())
}

// overhear lets an audience see the stack's work while no command has the floor.
func (s *stage) overhear(event orchestrator.Event) {
	kinds := []orchestrator.EventType{orchestrator.EventChange, orchestrator.EventNotice, orchestrator.EventStuck}
	if s.OnEvent != nil && s.foreground == nil && slices.Contains(kinds, event.Type) {
		event.Message = "the stack: " + event.Message
		s.OnEvent(event)
	}
}

// sleepless is the function's clock, on which a wait is a fault.
type sleepless struct {
	*sim.Process
	stage *stage
}

func (c sleepless) Sleep(ctx context.Context, d time.Duration) error {
	if d > 0 {
		c.stage.report("the function waited for %s inside an invocation", d)
	}
	return c.Process.Sleep(ctx, d)
}

func isStack(caller string) bool { return strings.HasPrefix(caller, stackRole+"/") }

var errNoStack = errors.New("no stack line comes before this one")

type breakStack struct{}

func (*breakStack) act(s *stage) error {
	if s.stack == nil {
		return errNoStack
	}
	s.stack.broken = true
	return nil
}

// createGroup is addGroup for one that someone creates at this moment.
type createGroup struct{ addGroup }

func (v *createGroup) act(s *stage) error {
	capacity, err := parseCapacity(v.Capacity)
	if err != nil {
		return err
	}
	empty := v.addGroup
	empty.Capacity = fmt.Sprint("0:0:", capacity.Max)
	if err := empty.act(s); err != nil {
		return err
	}
	g := s.world.Group(v.Name)
	g.Created, g.Min = s.world.Now(), capacity.Min
	s.world.Scale(g, capacity.Desired)
	return nil
}

type tagGroup struct {
	onGroup
	Key   string `arg:""`
	Value string `arg:""`
	// Hook also gives it cutover's termination hook, with this timeout.
	Hook time.Duration
}

func (v *tagGroup) act(s *stage) error {
	return v.do(s, func(g *sim.Group) {
		g.Tags[v.Key] = sim.Tag{Value: v.Value}
		if v.Hook > 0 {
			g.Hooks = append(g.Hooks, sim.Hook{Name: "cutover-terminate", Timeout: v.Hook, Continues: true})
		}
	})
}

// LeavesRoomForTheStack reports whether the scenario would go the same way with a
// stack added: it has none, and leaves no release or kept group for a later line to find.
func (scenario *Scenario) LeavesRoomForTheStack() bool {
	return !slices.ContainsFunc(scenario.lines, func(l line) bool {
		v := l.verb
		if trigger, is := v.(*when); is {
			if v = trigger.then; isCommand(v) {
				return true
			}
		}
		switch v.(type) {
		case *installStack, *kill, *stop, *interrupt, *deleteTable, *runSweep:
			return true
		}
		return false
	})
}

func isCommand(v verb) bool {
	_, is := v.(commandLine)
	return is
}
