package scenario

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/cloud/awscloud"
	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/sim"
	"github.com/cutover/cutover/orchestrator"
)

// leastPolicy is what `cutover iam` would print for the scenario's releases, taken
// together. Every play runs under it. It is found in a first play under none.
func (scenario *Scenario) leastPolicy(withStack bool) []byte {
	scenario.policyOnce.Do(func() {
		scenario.scope = scenario.findScope(scenario.linesWithARelease())
	})
	scope := scenario.scope
	if withStack {
		scope.Features = append(slices.Clone(scope.Features), iampolicy.Stack)
	}
	policy, _ := json.Marshal(iampolicy.For(scope)) // plain data
	return policy
}

// FirstPolicy is what `cutover iam` would print for the scenario's first release alone.
func (scenario *Scenario) FirstPolicy() []byte {
	policy, _ := json.Marshal(iampolicy.For(scenario.findScope(1))) // plain data
	return policy
}

// findScope stops the play once it has noted so many releases: the rest can add nothing.
func (scenario *Scenario) findScope(releases int) iampolicy.Scope {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	scope := &iampolicy.Scope{Table: "cutover", Region: sim.Region, Account: sim.Account}
	scenario.play(ctx, Options{onNeedsNoted: func() {
		if releases--; releases == 0 {
			stop()
		}
	}}, nil, scope)
	return *scope
}

func (scenario *Scenario) linesWithARelease() (count int) {
	for _, l := range scenario.lines {
		if releaseOf(l.verb).Service != "" {
			count++
		}
	}
	return count
}

// releaseOf returns the flags of a line that describes a release, and otherwise none.
func releaseOf(line verb) command.Deploy {
	switch v := line.(type) {
	case *runDeploy:
		return v.Deploy
	case *runPlan:
		return v.Deploy
	case *when:
		return releaseOf(v.then)
	default:
		return command.Deploy{}
	}
}

// noteNeeds plans a command's release as an administrator, during that first play.
func (s *stage) noteNeeds(line commandLine) {
	flags := releaseOf(line)
	if s.scope == nil || flags.Service == "" {
		return
	}
	defer s.onNeedsNoted()
	config := sim.Config(func(r *http.Request) (*http.Response, error) {
		r.Header.Set(sim.CallerHeader, sim.Admin)
		return s.world.Answer(r)
	})
	admin := cutover.New(config, cutover.Options{Clock: s.narrator})
	spec, _ := flags.Spec(s.metrics...) // a wrong one is refused again by Plan
	spec.Force = true
	proposal, err := admin.Plan(s.ctx, spec)
	switch scope := s.scope; {
	case err == nil:
		needs := proposal.Needs
		scope.Features = slices.Concat(scope.Features, needs.Features)
		scope.HandedOver = slices.Concat(scope.HandedOver, needs.HandedOver)
		scope.InPlace = slices.Concat(scope.InPlace, needs.InPlace)
		scope.AlsoReplaces = scope.AlsoReplaces || len(needs.InPlace) == 0
		scope.Roles = slices.Concat(scope.Roles, needs.Roles)
		scope.Topics = slices.Concat(scope.Topics, needs.Topics)
		scope.Parameters = slices.Concat(scope.Parameters, needs.Parameters)
		scope.Secrets = slices.Concat(scope.Secrets, needs.Secrets)
		scope.Workspaces = slices.Concat(scope.Workspaces, needs.Workspaces)
		scope.TargetGroups = slices.Concat(scope.TargetGroups, needs.TargetGroups)
		scope.TargetGroupCopies = slices.Concat(scope.TargetGroupCopies, needs.TargetGroupCopies)
		if !has(s.scenario, func(other *runDeploy) bool { return other.Service != flags.Service }) {
			scope.Service = flags.Service
		}
	case len(scope.Features) > 0:
		// A plan is refused while a release is unfinished, so a user would add what the flags need.
		scope.Features = slices.Concat(scope.Features, featuresOf(spec))
		iampolicy.AddMetrics(&scope.Needs, spec.Metrics)
	default:
		// With nothing to go by, a user would take the policy for every feature.
		scope.Features, scope.Roles, scope.HandedOver = iampolicy.Features, []string{"*"}, []string{"*"}
		scope.InPlace, scope.Parameters = []string{"*"}, slices.Sorted(maps.Keys(s.world.Parameters))
		iampolicy.AddMetrics(&scope.Needs, spec.Metrics)
	}
	if selector, _ := orchestrator.ParseAMISelector(spec.AMI); err != nil && selector.Parameter != "" {
		s.scope.Parameters = append(s.scope.Parameters, selector.Parameter) // as `cutover iam --ami` has it
	}
	if s.scope.Service != "" {
		_ = s.scope.Complete(s.ctx, awscloud.New(config)) // what it misses is denied, and so reported
	}
}

func featuresOf(spec cutover.Spec) []string {
	uses := map[string]bool{
		iampolicy.Images:  spec.AMI+spec.InstanceType != "" || len(spec.Tags) > 0 || spec.CopyTemplate,
		iampolicy.Shift:   len(spec.Shift) > 0,
		iampolicy.Compare: spec.Compare, iampolicy.TestRules: spec.TestHeader != "",
		iampolicy.KeepFailed: spec.KeepFailed > 0,
	}
	return slices.DeleteFunc(slices.Clone(iampolicy.Features), func(feature string) bool { return !uses[feature] })
}
