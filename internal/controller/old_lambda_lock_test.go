package controller_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

func TestALockWarnsOfALambdaThatCannotReadIt(t *testing.T) {
	for _, readsLocks := range []bool{false, true} {
		world := sim.New(scenario.Start, sim.Timing{}, 1)
		world.AddTable(app.DefaultTable, "service", "entry")
		account := app.Open(sim.Config(world.Answer), app.DefaultTable, nil)
		beat, err := account.Lambda.Heartbeat(t.Context())
		if err == nil {
			beat.Value = lambdaclient.Heartbeat{Seen: time.Now(), Locks: readsLocks}
			err = beat.Write(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		said := ""
		engine := account.Engine(orchestrator.Config{OnEvent: func(event orchestrator.Event) { said += event.Message }})
		_, err = engine.Lock(t.Context(), "web", orchestrator.LockOptions{EvenIfUnknown: true})
		if err != nil || strings.Contains(said, "too old") == readsLocks {
			t.Errorf("got %v after: %s", err, said)
		}
	}
}
