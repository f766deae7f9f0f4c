package sandbox

import (
	"context"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/controller"
	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/internal/scenario/lambdahost"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// InstallStack gives each region the stack, with the Lambda's own function,
// until the context ends. It sweeps every 5 s, where the real one does every minute.
// It may release the groups of inPlace in place.
func (a *Account) InstallStack(ctx context.Context, onEvent func(orchestrator.Event), inPlace ...string) {
	// The regions' stacks share one role, so that each trusts the others.
	const role = "arn:aws:iam::" + sim.Account + ":role" + iampolicy.StackRolePath + "sandbox"
	for _, world := range a.worlds {
		config := sim.Config(a.answer)
		// A call names its region only in its signature.
		config.Region, config.Credentials = world.Region, credentials.NewStaticCredentialsProvider("stack", "stack", "")
		function := controller.New(config, controller.Options{
			Table:        "cutover",
			StateMachine: world.StateMachine(),
			Trust:        lambdaclient.Trust{Role: role, Trusted: []string{role}},
			InPlace:      inPlace,
			OnEvent:      onEvent,
		})
		host(ctx, world, function.Invoke)
	}
}

// answer serves a call from within this process.
func (a *Account) answer(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	a.ServeHTTP(recorder, r)
	return recorder.Result(), nil
}

// Host makes the stack's table in the first region, and passes its events and executions to a function.
func (a *Account) Host(ctx context.Context, invoke func(context.Context, []byte) ([]byte, error)) {
	host(ctx, a.home(), invoke)
}

func host(ctx context.Context, world *sim.World, invoke func(context.Context, []byte) ([]byte, error)) {
	lambda := lambdahost.Lambda{Invoke: invoke, Sleep: orchestrator.SystemClock().Sleep}
	host := &lambdahost.Host{
		Go:         func(_ string, run func(context.Context, lambdahost.Lambda)) { go run(ctx, lambda) },
		SweepEvery: 5 * time.Second,
		Deliveries: func() []time.Duration { return []time.Duration{0} },
	}
	world.Do(time.Now(), func() {
		world.AddTable("cutover", "service", "entry")
		world.Observer = func(h sim.Happening) { host.Observe(world.Now(), h) }
	})
	// The world otherwise moves only when it is called.
	go func() {
		for lambda.Sleep(ctx, 200*time.Millisecond) == nil {
			world.Do(time.Now(), func() {})
		}
	}()
}
