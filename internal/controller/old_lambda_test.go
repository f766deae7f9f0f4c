package controller_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

func TestALambdaWithoutMetricsIsGivenNoReleaseThatHasOne(t *testing.T) {
	empty, err := scenario.Read("empty", strings.NewReader("image ami-new"))
	if err != nil {
		t.Fatal(err)
	}
	world, err := empty.Build(scenario.Start)
	if err != nil {
		t.Fatal(err)
	}
	world.AddTable(app.DefaultTable, "service", "entry")
	account := app.Open(sim.Config(world.Answer), app.DefaultTable, nil)
	beat, err := account.Lambda.Heartbeat(t.Context())
	if err == nil {
		beat.Value = lambdaclient.Heartbeat{Seen: time.Now()} // as an earlier build writes it
		err = beat.Write(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	spec := orchestrator.NewSpec("web")
	spec.AMI = "ami-new"
	spec.Metrics = []metric.Definition{
		{Name: "errors", Source: metric.Source{Provider: metric.CloudWatch}, Query: "SELECT", Max: new(1.0)},
	}
	for _, config := range []orchestrator.Config{
		{Detach: orchestrator.DetachAtOnce}, {Detach: orchestrator.DetachAfterTraffic},
	} {
		_, err := account.Engine(config).Deploy(t.Context(), spec)
		if !errors.Is(err, orchestrator.ErrRefused) || !strings.Contains(err.Error(), "too old") {
			t.Errorf("--detach=%s: %v", config.Detach, err)
		}
	}
}
