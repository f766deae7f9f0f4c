package scenario

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// exitKilled is what a shell reports after SIGKILL.
const exitKilled = 137

type signal int

const (
	sigInt signal = iota
	sigTerm
	sigKill
)

// process is one run of cutover. It shares nothing with any other but the account.
type process struct {
	stage     *stage
	name      string
	line      commandLine
	clock     *sim.Process
	cancel    context.CancelCauseFunc
	interrupt chan struct{}

	// dead processes reach nothing. recovery is set when a Fault was the cause.
	dead         bool
	recovery     *Fault
	beganRelease bool
	signalled    bool
	foreground   bool
	// secondTry says that it repeats a command whose own release had rolled back when a Fault killed it.
	secondTry bool

	exit         int
	output       []string
	calls        []TimedCall
	began, ended time.Time
}

func (p *process) lastWords() string {
	if len(p.output) == 0 {
		return "nothing"
	}
	return p.output[len(p.output)-1]
}

func (p *process) receive(sig signal) {
	p.signalled = true
	switch sig {
	case sigInt:
		select {
		case <-p.interrupt:
		default:
			close(p.interrupt)
			return
		}
	case sigKill:
		p.dead = true
	case sigTerm:
	}
	p.cancel(errors.New("stopped by a signal"))
	p.clock.Wake()
}

func (s *stage) runInForeground(line commandLine) error {
	s.second, s.Usage = nil, beginUsage(s.world)
	s.last = s.runToTheEnd(s.narrator, line, true)
	for s.running > 0 && s.narrator.Sleep(s.ctx, time.Second) == nil {
		continue // second processes are still at work
	}
	s.triggers, s.foreground = nil, nil
	s.commandsEnded++
	return nil
}

func (s *stage) startSecond(line commandLine) {
	s.running++
	s.scheduler.Go(func(clock *sim.Process) {
		s.second = s.runToTheEnd(clock, line, false)
		s.running--
	})
}

// runToTheEnd runs a command, and a new process for each that a Fault kills.
func (s *stage) runToTheEnd(clock *sim.Process, line commandLine, foreground bool) *process {
	next, secondTry := line, false
	for recovering := false; ; recovering = true {
		p := s.runOnce(clock, next, foreground)
		p.secondTry = secondTry
		// A signal meant for the killed process may meet the next as it waits for the lease.
		if recovering && p.signalled && p.exit == command.Refused {
			continue
		}
		if p.recovery == nil {
			return p
		}
		secondTry = secondTry || p.beganRelease && s.checker.rolledBack
		// A resume has no check, and would see the release to its end where the scenario has it detach.
		if deploy, isDeploy := line.(*runDeploy); isDeploy && p.beganRelease && p.recovery.Resume &&
			len(deploy.Check) == 0 &&
			deploy.Detach == "" {
			next = &runResume{onService{deploy.Service}, deploy.Returning, givenHooks{deploy.Hook}}
		}
		if p.recovery.Orphan && p.beganRelease {
			deploy, isDeploy := line.(*runDeploy)
			next = &runFollow{onService: onService{s.checker.service}, untilPause: isDeploy && deploy.ReturnAtPause}
		}
	}
}

func (s *stage) runOnce(clock *sim.Process, line commandLine, foreground bool) *process {
	ctx, cancel := context.WithCancelCause(s.ctx)
	defer cancel(nil)
	s.started++
	p := &process{
		stage: s, name: fmt.Sprintf("process-%d", s.started), line: line,
		clock: clock, cancel: cancel, interrupt: make(chan struct{}), began: clock.Now(), foreground: foreground,
	}
	if s.latest = p; foreground {
		s.foreground = p
	}
	s.checker.commandBegan(line)
	s.noteNeeds(line)
	release, err := p.run(ctx)
	if s.stack != nil && release != nil && release.Inconclusive {
		s.stack.lostRelease = true
	}
	p.exit, p.ended = command.ExitCode(err), clock.Now()
	if p.dead {
		p.exit, err = exitKilled, errors.New("killed")
	}
	if err != nil {
		p.output = append(p.output, err.Error())
	}
	s.checker.commandEnded(line, release, p.exit)
	if release != nil && release.State == orchestrator.StateSucceeded && release.Plan.Kind == orchestrator.KindDeploy {
		s.checkHooksRan(s.checker.flags.Hook, release)
	}
	if foreground && s.OnExit != nil {
		s.OnExit(p.exit, err)
	}
	return p
}

func (p *process) run(ctx context.Context) (*cutover.Release, error) {
	s := p.stage
	if s.StandIn != nil && s.started == 1 {
		s.StandIn(ctx, p.clock, p.send)
		p.dead = true
		return nil, nil
	}
	return p.line.run(ctx, s, p.client(ctx))
}

// Tools is what tampered steps can use.
type Tools struct {
	Cloud  cloud.Cloud
	Config aws.Config
}

func (p *process) config(ctx context.Context) aws.Config {
	config := sim.Config(p.send)
	if !p.stage.NoMemo {
		config = p.stage.memo.Attach(config)
	}
	config.Retryer = RetryerOn(ctx, p.clock)
	return config
}

// RetryerOn puts the SDK's own waits between tries on a virtual clock.
func RetryerOn(ctx context.Context, clock orchestrator.Clock) func() aws.Retryer {
	return func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return 0, clock.Sleep(ctx, time.Duration(attempt)*500*time.Millisecond)
			})
		})
	}
}

func (p *process) onEvent(event cutover.Event) {
	if p.dead {
		return
	}
	p.record(event)
	if p.foreground && p.stage.OnEvent != nil {
		p.stage.OnEvent(event)
	}
}

func (p *process) client(ctx context.Context) *cutover.Client {
	s, config := p.stage, p.config(ctx)
	if s.Tamper == nil {
		options := cutover.Options{Clock: p.clock, OnEvent: p.onEvent, Interrupt: p.interrupt, RunCheck: p.runCheck}
		options.Metrics, options.Hooks, options.RunHook = s.metrics, hooksOf(p.line), p.runHook
		if s.Pace != nil && p.foreground {
			options.Clock = s.Pace(p.clock)
		}
		if deploy, isDeploy := p.line.(*runDeploy); isDeploy {
			options.Detach = orchestrator.Detach(deploy.Detach)
		}
		if line, canReturn := p.line.(interface{ Returns() bool }); canReturn {
			options.ReturnAtPause = line.Returns()
		}
		if promote, isPromote := p.line.(*runPromote); isPromote {
			options.Checks = promote.Check
		}
		return cutover.New(config, options)
	}
	account := app.Open(config, app.DefaultTable, p.clock)
	return account.Engine(orchestrator.Config{
		Playbook:  s.Tamper(app.Playbook(account.Cloud), Tools{Cloud: account.Cloud, Config: account.Config}),
		OnEvent:   p.onEvent,
		Interrupt: p.interrupt,
		RunCheck:  p.runCheck,
		Hooks:     hooksOf(p.line),
		RunHook:   p.runHook,
		Metrics:   s.metrics,
	})
}

func (p *process) record(event cutover.Event) {
	p.stage.Events = append(p.stage.Events, event)
	p.beganRelease = p.beganRelease || event.Type == orchestrator.EventStarted
	if event.Type == orchestrator.EventPlan {
		p.output = append(p.output, display.PlanText(event.Message, event.Plan))
	}
	if event.Evidence != nil {
		p.output = append(p.output, display.EvidenceText(event.Evidence))
	}
	for _, advice := range event.Advice {
		p.output = append(p.output, advice.Command)
	}
	p.output = append(p.output, event.Message)
	if event.Type == orchestrator.EventPaused {
		p.stage.fireTriggers(sim.Happening{Kind: paused, Group: p.stage.checker.greenGroup()})
	}
}
