package orchestrator

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/outbox"
	"github.com/cutover/cutover/metric"
)

// Config is what an Engine is made of. Store and Playbook are required.
type Config struct {
	Store    Store
	Playbook Playbook
	// Clock defaults to the system's.
	Clock Clock
	// OnEvent is called on the goroutine that runs the release; keep it quick.
	OnEvent func(Event)
	// Confirm is asked before a command's first change. An error from it ends
	// the command with ErrRefused. Nil agrees to everything.
	Confirm func(ctx context.Context, question string) error
	// Interrupt, once closed, rolls back the release that this Engine runs.
	// Ending the context instead leaves the release to be resumed.
	Interrupt <-chan struct{}
	// AbortReason is asked before each Advance, and each second of a wait. Once
	// it is not empty, a deploy that can still be rolled back is, with that as its cause.
	AbortReason func() string
	// Checks are those that this Engine may run for a release that it did not
	// begin. RunCheck runs one; without it, none can pass.
	Checks   []string
	RunCheck func(ctx context.Context, check string, subject Subject) error
	// Hooks and RunHook are the same for hooks. Rollback runs those of HookRolledBack.
	Hooks   []string
	RunHook func(ctx context.Context, command string, hook Hook) error
	// Metrics are those whose addresses may be sent secrets from the environment,
	// for a release that this Engine did not begin.
	Metrics []metric.Definition
	// Gates are added to each release that this Engine plans.
	Gates []Gate
	// Claims is asked before a group is taken over. It defaults to ReadClaims
	// of the Store, which Engines that run side by side may share instead.
	Claims func(context.Context) (Claims, error)
	// SessionEnd, if set, has each plan warn when its release may outlast the credentials.
	SessionEnd *SessionEnd
	// Actor is recorded with each release, approval, abort, lock and unlock that this Engine asks for.
	Actor Actor
	// Identify finds the ARN of an Actor that has none. If it fails, the command goes on without.
	Identify func(context.Context) (arn string, err error)
	// Approval, if set, is what let this Engine's deploy begin, such as the promotion of a fleet's run.
	Approval *Decision
	// PlanWhileLocked has Plan answer as if the service were not locked. No release begins for that.
	PlanWhileLocked bool
	// AbortedBy says who is behind AbortReason. It may be nil, or return nil.
	AbortedBy func() *Actor

	// Region, if set, is put in each event, for a service that is in several.
	Region string
	// Receivers returns those who are notified of how a release goes.
	Receivers func(Spec) []Receiver
	// Detach, if set, has Deploy leave its release to Stack.
	Detach Detach
	Stack  Stack
	// ReturnAtPause has Deploy, Apply, Resume and Promote return, with no error, once their release is paused.
	ReturnAtPause bool
	// MayReturn, if set, puts that off: the pause is watched until it reports true.
	MayReturn func() bool
	// Execution is set inside the Lambda, and names the lease's owner for Advance.
	// Such an Engine never sleeps, and gives way to any command.
	Execution string
	// PassTo names an Execution that is to go on with what a command begins. At
	// the release's first wait, the command gives it the lease and returns a *PassedOn.
	PassTo string
}

// Engine runs releases. It is safe for concurrent use.
type Engine struct {
	config Config
	// owner is the lease token of direct calls to Advance. Each command has
	// its own, so that two on one Engine exclude each other.
	owner   string
	process string
}

// New returns an Engine. It touches nothing.
func New(config Config) *Engine {
	if config.Clock == nil {
		config.Clock = systemClock{}
	}
	if config.Claims == nil {
		config.Claims = func(ctx context.Context) (Claims, error) { return ReadClaims(ctx, config.Store) }
	}
	if config.Execution != "" {
		return &Engine{config: config, owner: config.Execution, process: "the Lambda (" + config.Execution + ")"}
	}
	host, _ := os.Hostname() // only a hint for whoever finds the service busy
	return &Engine{config: config, owner: token(), process: fmt.Sprintf("%s (pid %d)", host, os.Getpid())}
}

func token() string { return strings.ToLower(rand.Text()[:12]) }

// holder is one would-be lease holder's dealings with one service. Nothing in
// it is needed to finish a release.
type holder struct {
	Config
	owner   string
	process string
	service string

	// earlier is the number of a different release, which a deploy has had to end first.
	earlier      int
	number       int
	proposal     string
	lastSnapshot *Snapshot
	lastReads    map[string]time.Time
	lastRetry    string
	abortSent    bool
	identity     *Actor
	identified   bool
	// ranStep is set once a step has been called.
	ranStep bool
	// leaves is Detach, while the release that was asked for is being run.
	leaves Detach
	// returns is ReturnAtPause, likewise, and returned says that it has.
	returns, returned bool
	// carries says that a promotion is to see its release through, even if the Lambda has it.
	carries bool
	// stopAt, if set, ends a drive early and hands the lease back.
	stopAt      func(Tick) bool
	checks      map[string]*checkRun
	hook        *hookProcess
	hookEnds    map[hookSlot]hookEnd
	gateResults map[string]gateResult
	outbox      *outbox.Outbox
	seen        unsaved
}

func (e *Engine) holder(service, owner string) *holder {
	return &holder{
		Config:       e.config,
		owner:        owner,
		process:      e.process,
		service:      service,
		outbox:       outbox.New(e.config.Clock),
		lastSnapshot: &Snapshot{},
		hookEnds:     map[hookSlot]hookEnd{},
		lastReads:    map[string]time.Time{},
	}
}

func (h *holder) emit(event Event) {
	if h.OnEvent == nil {
		return
	}
	event.Time, event.Service, event.Release = h.Clock.Now(), h.service, h.number
	event.Region, event.Earlier = h.Region, h.earlier != 0 && h.earlier == h.number
	h.OnEvent(event)
}

func (h *holder) say(kind EventType, format string, args ...any) {
	h.emit(Event{Type: kind, Message: fmt.Sprintf(format, args...)})
}

// sayOnce keeps a long outage or wait to one line.
func (h *holder) sayOnce(kind EventType, message string) {
	if message != h.lastRetry {
		h.lastRetry = message
		h.emit(Event{Type: kind, Message: message})
	}
}

func (h *holder) since(t time.Time) time.Duration { return h.Clock.Now().Sub(t) }

func (h *holder) inLambda() bool { return h.Execution != "" }

func (h *holder) interrupted() bool {
	select {
	case <-h.Interrupt:
		return true
	default:
		return false
	}
}
