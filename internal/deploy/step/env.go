package step

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// Env is what a step works with during one Advance.
type Env struct {
	*state.State
	Run   *orchestrator.Run
	Cloud cloud.Cloud
	Spec  orchestrator.Spec
	// Calls counts this Advance's calls to AWS, to pace the next.
	Calls int
	// InBake says that the step's deadline is the end of a bake, and no time limit for health.
	InBake bool
	// Snapshot is the last thing that the step had to show.
	Snapshot *orchestrator.Snapshot
	// stored is the whole of the release's state, of which State may be a part.
	stored *state.State
	// judgedSince is set for a green that was made before the release began.
	judgedSince time.Time
}

func (env *Env) storeState() { env.Run.Release.Work = env.stored.Encode() }

// Open reads a release's stored state.
func Open(run *orchestrator.Run, c cloud.Cloud) (*Env, error) {
	st, err := state.Decode(run.Release)
	env := &Env{State: st, stored: st, Run: run, Cloud: c, Spec: run.Release.Spec}
	if err == nil {
		env.Spec.HealthTimeout = max(env.Spec.HealthTimeout, st.Boot.Limit)
	}
	return env, err
}

// FirstBoot is the whole release's, in a trial too.
func (env *Env) FirstBoot() *state.FirstBoot { return &env.stored.Boot }

// Keeping is the whole release's too. It is nil without --keep-failed.
func (env *Env) Keeping() *state.Keeping { return env.stored.Keeping }

// Close hands the state back to the engine, which saves it, and shows what the step saw.
func (env *Env) Close() {
	env.storeState()
	if env.Snapshot != nil {
		env.Run.Show(env.Snapshot)
	}
}

// Report tells the user something now, and again with the release's ending.
func (env *Env) Report(format string, args ...any) {
	message := fmt.Sprintf(format, args...)
	env.Run.Notice(message)
	env.Run.Release.Report = append(env.Run.Release.Report, message)
}

func (env *Env) Now() time.Time { return env.Run.Now() }

// Write saves the state, intent included, and then makes the call.
func (env *Env) Write(ctx context.Context, message string, call func(context.Context) error) error {
	env.storeState()
	env.Calls++
	return env.refusedOnceCaughtUp(env.Run.Write(ctx, message, call))
}

// WaitingSince is the start of a wait: a person's go-ahead restarts it.
func (env *Env) WaitingSince(t time.Time) time.Time { return state.Later(t, env.Run.Release.Reopened) }

// Deadline returns the step's stored deadline, starting it if it has none.
func (env *Env) Deadline(limit time.Duration) time.Time {
	if env.Run.Release.Deadline.IsZero() {
		env.Run.Release.Deadline = env.Now().Add(limit)
	}
	return env.Run.Release.Deadline
}

func (env *Env) ClearDeadline() { env.Run.Release.Deadline = time.Time{} }

func (env *Env) Passed(t time.Time) bool { return !env.Now().Before(t) }

// StepPercent is the one in the current step's name, or -1.
func (env *Env) StepPercent() int {
	_, text, _ := strings.Cut(env.Run.Release.StepName(), ":")
	if share, err := strconv.Atoi(text); err == nil {
		return share
	}
	return -1
}

// About is for judging one side as if it were green. What is noted in it is not stored.
func (env *Env) About(s *state.Side, g *cloud.Group) *Env {
	judged := &state.State{Green: s, TargetGroups: env.TargetGroups}
	judged.RequiredCapacity = g.Desired
	return &Env{
		State:       judged,
		stored:      env.stored,
		Run:         env.Run,
		Cloud:       env.Cloud,
		Spec:        env.Spec,
		judgedSince: g.Created,
	}
}

// InTrial runs a part of a step on the temporary group of a release in place.
func (env *Env) InTrial(act func() (Progress, error)) (Progress, error) {
	whole, spec := env.State, env.Spec
	defer func() { env.State, env.Spec = whole, spec }()
	whole.Trial.Copy, whole.Trial.GreenImage = whole.Copy, whole.GreenImage
	env.State, env.Spec.KeepOld = &whole.Trial.State, 0
	return act()
}
