// Package cutover replaces an EC2 Auto Scaling group with a new one without
// dropping a request. When the new one is bad, it removes it and leaves the
// old one serving.
//
// Start with [New] and [NewSpec]. Package [github.com/cutover/cutover/cutovertest]
// tests a release with no AWS account.
//
// Of this module it imports internal/app and what lies below that, and never the simulator.
package cutover

import (
	"cmp"
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/deploy/probe"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// The types that most programs need, from package orchestrator.
type (
	// Client runs and inspects releases. Its methods are those of
	// [orchestrator.Engine]: see `go doc orchestrator.Engine`.
	//
	//   - To release: [orchestrator.Engine.Deploy], or [orchestrator.Engine.Plan]
	//     and later [orchestrator.Engine.Apply].
	//   - For an unfinished release: [orchestrator.Engine.Resume],
	//     [orchestrator.Engine.Abort] and [orchestrator.Engine.Promote].
	//   - For one release, by its number: [orchestrator.Engine.PromoteRelease],
	//     [orchestrator.Engine.AbortRelease] and [orchestrator.Engine.RollbackRelease].
	//   - Afterwards: [orchestrator.Engine.Rollback], [orchestrator.Engine.Sweep]
	//     and [orchestrator.Engine.Destroy].
	//   - For a freeze: [orchestrator.Engine.Lock] and [orchestrator.Engine.Unlock].
	//   - To read: [orchestrator.Engine.Status], [orchestrator.Engine.Follow],
	//     [orchestrator.Engine.History] and [orchestrator.Engine.Services].
	//   - For a loop of your own: [orchestrator.Engine.Advance].
	Client = orchestrator.Engine
	// Spec is what to release.
	Spec = orchestrator.Spec
	// Capacity is a group's minimum, desired and maximum size.
	Capacity = orchestrator.Capacity
	// Proposal is a plan that can be saved, and applied later.
	Proposal = orchestrator.Proposal
	// Release is one attempt, with its ending.
	Release = orchestrator.Release
	// Event is one change in a release.
	Event = orchestrator.Event
	// Amount is a capacity, as a number or a percentage.
	Amount = orchestrator.Amount
	// Actor says who asks for a change, and why.
	Actor = orchestrator.Actor
	// LockOptions says until when a service is locked.
	LockOptions = orchestrator.LockOptions
	// LockedError is the ErrRefused of a locked service.
	LockedError = orchestrator.LockedError
	// Gate is a condition of the program's own: see Options.Gates.
	Gate = orchestrator.Gate
	// Bake is what a Gate is asked about.
	Bake = orchestrator.Bake
	// Result is a Gate's answer.
	Result = orchestrator.Result
)

// The verdicts of a Result.
const (
	Pending = orchestrator.VerdictPending
	Pass    = orchestrator.VerdictPass
	Fail    = orchestrator.VerdictFail
)

// The ways in which a command ends without success. Test with errors.Is. Any
// other error leaves the release to be resumed.
var (
	ErrRefused     = orchestrator.ErrRefused
	ErrRolledBack  = orchestrator.ErrRolledBack
	ErrNeedsPerson = orchestrator.ErrNeedsPerson
	ErrBusy        = orchestrator.ErrBusy
)

// Options adjusts a Client. Every field may be left empty.
type Options struct {
	// Table is the DynamoDB table of records, "cutover" by default.
	Table string
	// Store keeps the records in place of that table. The command line and the
	// Lambda cannot see it, so only a Client with the same Store can go on with a release.
	Store orchestrator.Store
	// OnEvent is called on the goroutine that runs the release; keep it quick.
	OnEvent func(Event)
	// Confirm is asked before a command's first change, and refuses with an error.
	Confirm func(ctx context.Context, question string) error
	// Interrupt, once closed, rolls the release back. Ending the context
	// instead leaves it to be resumed.
	Interrupt <-chan struct{}
	// Checks are those that the Client may run for a release that it did not
	// begin. Deploy also runs those of its Spec.
	Checks []string
	// RunCheck replaces the running of a check as a shell command or an HTTP request.
	RunCheck func(ctx context.Context, check string, subject orchestrator.Subject) error
	// Hooks are the same for hooks, each as STAGE=COMMAND. Rollback runs those of the stage rolled-back.
	Hooks []string
	// RunHook replaces the running of a hook's command in the shell. It must return when its context ends.
	RunHook func(ctx context.Context, command string, hook orchestrator.Hook) error
	// Metrics are those whose addresses the Client may send secrets from the environment to,
	// for a saved plan or a release that it did not begin. Deploy also trusts those of its Spec.
	Metrics []metric.Definition
	// Gates are the program's own. Each release must pass them in every bake, beside those of its Spec.
	Gates []Gate
	// Receivers are told how each release goes, beside its Spec's Topics.
	Receivers []orchestrator.Receiver
	// Detach has Deploy return early, and leave the release to the installed Lambda.
	Detach orchestrator.Detach
	// ReturnAtPause has Deploy, Apply, Resume and Promote return once their release is paused.
	// The Release then has a Pause, and the error is nil.
	ReturnAtPause bool
	// Actor is recorded with each release, approval, abort, lock and unlock. Its ARN is asked of AWS if it is empty.
	Actor Actor
	// ShowRegion puts the region in each event and notification, for a service that is in several.
	ShowRegion bool
	// Clock replaces the system's.
	Clock orchestrator.Clock
}

// New returns a Client for the account and region of config. It makes no call.
func New(config aws.Config, options Options) *Client {
	account := app.Open(config, cmp.Or(options.Table, app.DefaultTable), options.Clock)
	account.Receivers = options.Receivers
	if options.Store != nil {
		account.UseStore(options.Store)
	}
	if options.RunCheck == nil {
		options.RunCheck = probe.Run
	}
	region := ""
	if options.ShowRegion {
		region = config.Region
	}
	return account.Engine(orchestrator.Config{
		Region:        region,
		Actor:         options.Actor,
		Detach:        options.Detach,
		ReturnAtPause: options.ReturnAtPause,
		Checks:        options.Checks,
		Metrics:       options.Metrics,
		Gates:         options.Gates,
		Hooks:         options.Hooks,
		RunHook:       options.RunHook,
		RunCheck:      options.RunCheck,
		OnEvent:       options.OnEvent,
		Confirm:       options.Confirm,
		Interrupt:     options.Interrupt,
	})
}

// NewSpec returns the default settings for a release of the service.
func NewSpec(service string) Spec { return orchestrator.NewSpec(service) }
