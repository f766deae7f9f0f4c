// Package app is the one place that assembles an engine from the AWS adapter,
// the steps, the store and the receivers. The library, the fleet, the Lambda,
// the Terraform commands and the scenarios all start here, and may import it. It
// imports none of them.
package app

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/cloud/awscloud"
	"github.com/cutover/cutover/internal/aws/awscall"
	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/internal/deploy/foreign"
	"github.com/cutover/cutover/internal/deploy/probe"
	"github.com/cutover/cutover/internal/metrics"
	"github.com/cutover/cutover/notify"
	"github.com/cutover/cutover/orchestrator"
	"github.com/cutover/cutover/steps"
	"github.com/cutover/cutover/store"
)

// DefaultTable is the DynamoDB table of records, unless another is named.
const DefaultTable = "cutover"

// Account is the clients for one account and region. A caller may replace any of them before it asks for an Engine.
type Account struct {
	Config aws.Config
	Cloud  cloud.Cloud
	Store  orchestrator.Store
	Lambda *lambdaclient.Link
	Clock  orchestrator.Clock
	// Receivers are notified of every release, beside its own SNS topics.
	Receivers []orchestrator.Receiver

	// detachTo is Lambda, unless that cannot read Store.
	detachTo orchestrator.Stack
}

// Open makes no call. A nil clock is the system's.
func Open(config aws.Config, table string, clock orchestrator.Clock) *Account {
	if clock == nil {
		clock = orchestrator.SystemClock()
	}
	a := &Account{
		Config: config,
		Store:  store.NewDynamoDB(config, table),
		Lambda: lambdaclient.NewLink(config, table, clock),
		Clock:  clock,
	}
	a.detachTo = a.Lambda
	a.CallThrough(config)
	return a
}

// CallThrough gives the steps' calls a configuration of their own, such as one with rate limits.
func (a *Account) CallThrough(config aws.Config) {
	a.Cloud = awscloud.New(config)
	a.Cloud.Stack = a.Lambda
	a.Cloud.Metrics = metrics.New(config, a.Clock.Now)
}

// UseStore keeps the records where the Lambda cannot read them, so nothing is left to it.
func (a *Account) UseStore(records orchestrator.Store) {
	a.Store, a.Cloud.Stack, a.detachTo = records, nil, noLambda{}
}

// noLambda refuses to detach.
type noLambda struct{ orchestrator.Stack }

func (noLambda) Check(context.Context) error {
	return orchestrator.Refuse("the Lambda reads only its DynamoDB table: leave out Options.Detach or Options.Store")
}

// Caller returns the ARN of whoever the credentials are for.
func (a *Account) Caller(ctx context.Context) (string, error) {
	caller, err := awscall.WhoAmI(ctx, a.Config)
	return caller.String(), err
}

// Engine sets the Store, Stack, Clock, SessionEnd and Receivers of config,
// and its Playbook, Identify and RunHook if it has none.
func (a *Account) Engine(config orchestrator.Config) *orchestrator.Engine {
	if config.Playbook == nil {
		config.Playbook = Playbook(a.Cloud)
	}
	if config.Identify == nil {
		config.Identify = a.Caller
	}
	if config.RunHook == nil {
		config.RunHook = probe.RunHook
	}
	config.Store, config.Stack, config.Clock = a.Store, a.detachTo, a.Clock
	if expiring, is := a.Config.Credentials.(awscall.Expiring); is {
		config.SessionEnd = expiring.SessionEnd()
	}
	config.Receivers = func(spec orchestrator.Spec) []orchestrator.Receiver {
		return slices.Concat(a.Receivers, a.Topics(spec.Topics...))
	}
	return orchestrator.New(config)
}

// Topics returns a receiver for each SNS topic.
func (a *Account) Topics(names ...string) (receivers []orchestrator.Receiver) {
	for _, name := range names {
		receivers = append(receivers, notify.Topic(a.Config, name))
	}
	return receivers
}

// Playbook returns the steps, for a caller that wraps them or their Cloud.
func Playbook(c cloud.Cloud) orchestrator.Playbook { return steps.New(c) }

// ForeignSteps returns what the steps can do for groups that another tool owns.
func ForeignSteps(c cloud.Cloud) foreign.Steps { return Playbook(c).(foreign.Steps) }

// Unrecorded returns an Engine whose records end with the process.
func Unrecorded(config orchestrator.Config) *orchestrator.Engine {
	config.Store = store.NewMemory()
	return orchestrator.New(config)
}
