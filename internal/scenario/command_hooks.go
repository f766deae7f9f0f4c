package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// This file stands in for the running of a --hook. scenarios/README.md lists the kinds.

// hookRun is one run of a hook's command.
type hookRun struct {
	orchestrator.Hook
	command string
	process *process
	// ending is "" while it runs, and then passed, failed or cut.
	ending string
	ended  time.Time
}

// hookSaveTakes allows for the poll after a hook's end, and the save. A kill within that has it run again.
const hookSaveTakes = 5 * time.Second

func (p *process) runHook(ctx context.Context, command string, hook orchestrator.Hook) error {
	if p.dead {
		return errors.New("killed")
	}
	run := &hookRun{Hook: hook, command: command, process: p}
	p.stage.checkHookMayRun(run)
	p.stage.hookRuns = append(p.stage.hookRuns, run)
	err := p.playHook(ctx, command, hook)
	switch run.ended = p.clock.Now(); {
	case ctx.Err() != nil:
		run.ending = "cut"
	case err != nil:
		run.ending = "failed"
	default:
		run.ending = "passed"
	}
	return err
}

func (p *process) playHook(ctx context.Context, command string, hook orchestrator.Hook) error {
	kind, rest, _ := strings.Cut(command, " ")
	lasts := time.Second
	if given, err := time.ParseDuration(rest); err == nil {
		lasts = given
	}
	hook.Show(fmt.Sprintf("release %d in %s: green %s with %s and %d addresses, blue %s, cause %q",
		hook.Release, hook.Region, hook.Group, hook.AMI, len(hook.Addresses), hook.Blue, hook.Cause))
	for until := p.clock.Now().Add(lasts); kind == "hangs" || p.clock.Now().Before(until); {
		if err := p.clock.Sleep(ctx, 250*time.Millisecond); err != nil {
			return err
		}
	}
	if kind == "fails" {
		return errors.New("exit status 1")
	}
	return nil
}

// checkHookMayRun holds every scenario, killed or not, to one run at a time and to one whole run of each hook.
func (s *stage) checkHookMayRun(next *hookRun) {
	for _, earlier := range s.hookRuns {
		sameService := earlier.Service == next.Service
		sameHook := sameService && earlier.Release == next.Release && earlier.Stage == next.Stage &&
			earlier.command == next.command
		unsaved := earlier.process.dead && earlier.process.ended.Sub(earlier.ended) < hookSaveTakes
		switch {
		case sameService && earlier.ending == "" && !earlier.process.dead:
			s.report("a %s hook began while a %s hook was running", next.Stage, earlier.Stage)
		case sameHook && earlier.ending == "passed" && !unsaved:
			s.report("the %s hook %q of release %d was run again after it had passed",
				next.Stage, next.command, next.Release)
		}
	}
}

// checkHooksRan holds a deploy that has made its release live to each hook that it named.
func (s *stage) checkHooksRan(hooks []string, release *orchestrator.Release) {
	for _, hook := range hooks {
		name, command, _ := strings.Cut(hook, "=")
		stage := orchestrator.HookStage(name)
		passed := slices.ContainsFunc(s.hookRuns, func(run *hookRun) bool {
			return run.Release == release.Number && run.Stage == stage && run.command == command &&
				run.ending == "passed"
		})
		if mustPass := stage == orchestrator.HookBefore || stage == orchestrator.HookHealthy; mustPass && !passed {
			s.report("release %d went live, though its %s hook %q had not passed", release.Number, stage, command)
		}
	}
}

// anyHookFails reports whether one of the hooks is a reason to turn back.
func anyHookFails(hooks []string) bool {
	return slices.ContainsFunc(hooks, func(hook string) bool {
		return strings.HasPrefix(hook, "healthy=fails") || strings.HasPrefix(hook, "healthy=hangs")
	})
}

// hooksOf is a line's --hook flags. A deploy's are in its Spec.
func hooksOf(line commandLine) []string {
	if given, takesHooks := line.(interface{ hooks() []string }); takesHooks {
		return given.hooks()
	}
	return nil
}

type givenHooks struct {
	Hook []string `sep:"none"`
}

func (g givenHooks) hooks() []string { return g.Hook }

// expectRan lists the runs of hooks since the last such line, each as STAGE:ENDING.
type expectRan struct {
	expecting
	Runs []string `arg:"" optional:""`
}

func (v *expectRan) act(s *stage) error {
	var runs []string
	for _, run := range s.hookRuns[s.hookRunsSeen:] {
		runs = append(runs, string(run.Stage)+":"+run.ending)
	}
	s.hookRunsSeen = len(s.hookRuns)
	return compare(strings.Join(runs, " "), strings.Join(v.Runs, " "))
}
