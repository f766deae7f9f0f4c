package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cutovertest"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/cli/report"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/orchestrator"
)

// A release in place has one group as both blue and green, and steps that repeat for each batch.
func TestHowAReleaseInPlaceReads(t *testing.T) {
	account, err := cutovertest.NewAccount(`
		image ami-old
		image ami-new
		template shop ami-old ami-new
		target-group shop
		group shop-asg --template shop:1 --target-groups shop --capacity 3:3:6`)
	if err != nil {
		t.Fatal(err)
	}
	var board, plan, status, fleetStatus, history strings.Builder
	var html, markdown []byte
	account.Run(func(config aws.Config, clock orchestrator.Clock) {
		reader := cutover.New(config, cutover.Options{Clock: clock})
		view := display.NewLive(display.Terminal{Out: &board, Size: func() (int, int) { return 120, 40 }})
		bakes := 0
		watch := func(event cutover.Event) {
			view.Event(event)
			if event.Type == orchestrator.EventPlan {
				plan.WriteString(display.PlanText("", event.Plan) + display.PlanMarkdown("", event.Plan))
			}
			if event.Type != orchestrator.EventStep || event.Step != "bake" {
				return
			}
			if bakes++; bakes == 2 {
				now, err := reader.Status(t.Context(), "shop")
				display.Status(&status, now, "")
				fleetStatus.WriteString(display.FleetStatus([]fleet.Standing{{Status: now, Err: err}}, nil))
			}
		}
		spec := cutover.NewSpec("shop")
		spec.From, spec.LaunchTemplate, spec.InPlace, spec.Surge = "shop-asg", "shop:2", new(true), &cutover.Amount{
			N: 1,
		}
		release, err := cutover.New(config, cutover.Options{Clock: clock, OnEvent: watch}).Deploy(t.Context(), spec)
		if err != nil {
			t.Fatal(err)
		}
		display.History(&history, []display.Entry{{Service: release.Spec.Service, Release: release}})
		made := report.OfRelease(release, clock.Now())
		html, _ = made.HTML()
		markdown, _ = made.Markdown()
	})
	for _, shown := range []struct {
		name, text string
		want       []string
	}{
		{"the plan", plan.String(), []string{"new instances of shop-asg differ", `old instances \| new instances`}},
		{"the live view", board.String(), []string{"batch 1 of 3", "batch 3 of 3", "blue  shop-asg  2 of 2 healthy"}},
		{"status", status.String(), []string{"blue  shop-asg runs ami-old.*2 of 2", "green shop-asg runs ami-new.*2 of 2"}},
		{"a fleet's status", fleetStatus.String(), []string{"shop-asg +4 of 4 +ami-old.* -> ami-new"}},
		{"history", history.String(), []string{`succeeded +shop-asg \(in place\)`}},
		{"the summary", string(markdown), []string{`In place in\*\* shop-asg`, "batch 1: add", "batch 3: watch"}},
		{"the page", string(html), []string{`(?s)shop-asg \(blue\).*3 instances.*shop-asg \(green\).*3 instances`}},
	} {
		missing := slices.DeleteFunc(shown.want, func(want string) bool {
			return regexp.MustCompile(want).MatchString(shown.text)
		})
		if len(missing) > 0 || strings.Contains(shown.text, "Note: Note:") {
			t.Errorf("%s lacks %q, or has a label twice:\n%.6000s", shown.name, missing, shown.text)
		}
	}
}
