// Package lambdaclient is how a command, or the Lambda itself, finds the installed
// stack and starts its state machine.
//
// It is an adapter, and may import only orchestrator, cloud, other adapters and the packages that
// import nothing.
package lambdaclient

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sfn"
	"github.com/aws/aws-sdk-go-v2/service/sfn/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
	"github.com/cutover/cutover/internal/controller/entries"
	"github.com/cutover/cutover/orchestrator"
)

// Heartbeat is what each of the Lambda's sweeps writes. Its JSON is a stored format.
type Heartbeat struct {
	Seen         time.Time `json:"seen"`
	StateMachine string    `json:"state_machine"`
	ReportOnly   bool      `json:"report_only,omitempty"`
	Trust
	InPlace InPlaceGroups `json:"in_place,omitempty"`
	// Metrics says that its build has gates on metrics.
	Metrics bool `json:"metrics,omitempty"`
	// KeepsFailed says that its build has --keep-failed.
	KeepsFailed bool `json:"keeps_failed,omitempty"`
	// PausesRuns says that its build keeps to the pauses of a fleet's run.
	PausesRuns bool `json:"pauses_runs,omitempty"`
	// Locks says that it reads the record of a locked service.
	Locks bool `json:"locks,omitempty"`
}

// Trust is how the Lambda of one account and region comes to release in another's.
type Trust struct {
	// Role is the function's, and Trusted are those of the other stacks that may assume it.
	Role    string   `json:"role,omitempty"`
	Trusted []string `json:"trusted,omitempty"`
}

// silentFor is how long the Lambda may miss its sweeps and still count as installed.
const silentFor = 5 * time.Minute

// Job is the state machine's input, and what the function returns to it at each turn.
type Job struct {
	// Execution owns the lease. It stays the same when a successor takes over.
	Execution string `json:"cutover_execution"`
	// One of these is set.
	Service string                 `json:"service,omitempty"`
	Action  *cloud.LifecycleAction `json:"action,omitempty"`
	Fleet   string                 `json:"fleet,omitempty"`

	Turn        int  `json:"turn"`
	Done        bool `json:"done"`
	WaitSeconds int  `json:"wait_seconds"`
	// Outcome is for people who look at the execution.
	Outcome string `json:"outcome,omitempty"`
}

// Link is the Lambda of one table.
type Link struct {
	// StateMachine is read from the heartbeat if it is empty.
	StateMachine string
	// InPlace is read from the heartbeat if it is nil.
	InPlace *InPlaceGroups
	Entries *entries.Store

	states        *sfn.Client
	table, region string
	now           func() time.Time
}

// NewLink makes no call. A nil clock is the system's.
func NewLink(config aws.Config, table string, clock orchestrator.Clock) *Link {
	link := &Link{
		Entries: entries.New(config, table),
		states:  sfn.NewFromConfig(awscall.Configure(config)),
		table:   table,
		region:  config.Region,
		now:     time.Now,
	}
	if clock != nil {
		link.now = clock.Now
	}
	return link
}

// Heartbeat returns the entry, which is empty if the Lambda has never run.
func (l *Link) Heartbeat(ctx context.Context) (*entries.Entry[Heartbeat], error) {
	return entries.Read[Heartbeat](ctx, l.Entries, "heartbeat")
}

// Installed reports whether the Lambda has swept lately.
func (l *Link) Installed(ctx context.Context) (bool, error) {
	beat, err := l.Heartbeat(ctx)
	return err == nil && l.now().Sub(beat.Value.Seen) < silentFor, err
}

// Check refuses if the Lambda is not installed.
func (l *Link) Check(ctx context.Context) error {
	_, err := l.Trust(ctx)
	return err
}

// Trust is the Lambda's as of its last sweep. It refuses as Check does.
func (l *Link) Trust(ctx context.Context) (Trust, error) {
	beat, err := l.Heartbeat(ctx)
	switch {
	case err != nil:
		return Trust{}, err
	case beat.Value.Seen.IsZero():
		return Trust{}, orchestrator.Refuse(
			"--detach needs the Lambda, and table %s in %s has no sign of one. Nothing was changed.\n"+
				"To install it, run this in a clone of cutover, and wait a minute for its first sweep (docs/stack.md has more):\n"+
				"  sam build && %s \\\n"+
				"    --parameter-overrides PassableRoles=ROLE_ARN,... TableName=%[1]s TableExists=true\n"+
				"Leave TableExists out if no release has made the table yet.",
			l.table,
			l.region,
			DeployCommand(l.region),
		)
	case l.now().Sub(beat.Value.Seen) >= silentFor:
		return Trust{}, orchestrator.Refuse(
			"--detach needs the Lambda, whose last sweep of table %s in %s was %s ago. Nothing was changed.\n"+
				"Look at its function's log, or install it again with: sam build && sam deploy",
			l.table,
			l.region,
			l.now().Sub(beat.Value.Seen).Round(time.Minute),
		)
	}
	return beat.Value.Trust, nil
}

// DeployCommand installs or updates the Lambda, but for its parameters.
func DeployCommand(region string) string {
	return "sam deploy --stack-name cutover --region " + region + " --resolve-s3 --capabilities CAPABILITY_IAM"
}

// Start has the state machine advance the service's release.
func (l *Link) Start(ctx context.Context, service string) error {
	return l.Run(ctx, Job{Execution: ExecutionName(service, rand.Text()), Service: service})
}

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// ExecutionName leaves room, in the 80 characters of a name, for a successor's number.
func ExecutionName(subject, unique string) string {
	return notInNames.ReplaceAllString(fmt.Sprintf("%.50s-%.16s", subject, unique), "_")
}

// Run starts an execution. Repeating it for the same Execution and Turn starts no second one.
func (l *Link) Run(ctx context.Context, job Job) error {
	machine := l.StateMachine
	if machine == "" {
		beat, err := l.Heartbeat(ctx)
		if err != nil {
			return err
		}
		machine = beat.Value.StateMachine
	}
	name := job.Execution
	if job.Turn > 0 {
		name += fmt.Sprint("-", job.Turn)
	}
	input, _ := json.Marshal(job) // plain data
	_, err := l.states.StartExecution(ctx,
		&sfn.StartExecutionInput{StateMachineArn: &machine, Name: &name, Input: new(string(input))})
	if _, started := errors.AsType[*types.ExecutionAlreadyExists](err); started {
		return nil
	}
	return awscall.Explain(err, "start execution %s of the Lambda's state machine", name)
}

var _ orchestrator.InPlaceStack = (*Link)(nil)
