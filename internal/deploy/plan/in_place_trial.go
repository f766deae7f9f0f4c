package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// planTrial gives the traffic weights below 100 a temporary group, with the owner's whole group as blue.
func (p *planner) planTrial(ctx context.Context) error {
	st, weights := &p.State, trialWeights(p.Spec)
	if len(weights) == 0 {
		if p.Spec.Compare || p.Spec.TestHeader != "" {
			return orchestrator.Refuse(
				"in place, --compare and --test-header need a --shift with a percentage below 100",
			)
		}
		return nil
	}
	t := *p
	t.Refusals, t.Plan.Warnings, t.Spec.KeepOld = nil, nil, 0
	t.State = state.State{
		Blue:         partOf(p.Blue, p.Now),
		Green:        &state.Side{TargetGroups: st.Green.TargetGroups},
		TargetGroups: slices.Clone(st.TargetGroups),
		Subnets:      st.Subnets,
		Versions:     state.Versions{Source: st.Source, Copy: st.Copy},
		Sizing:       st.Sizing,
	}
	trial := &t.State
	trial.Blue.Part, trial.SourceGroup, trial.Load = nil, p.Blue.Name, new(*st.Load)
	trial.PastSizes = st.InPlace.EarlierMinimums()
	trial.BlueHealthy = p.Observed.Healthy(p.Blue, p.Blue.TargetGroups)
	trial.Stage = &state.Stage{Percent: weights[len(weights)-1], Least: *cmp.Or(p.Spec.Canary, &orchestrator.Amount{})}
	if size, surge := trial.GreenCapacity(), st.Surge(p.Spec); surge == 0 {
		p.Refuse("--shift needs a temporary group, and --surge 0 has no room for one: leave out one of the two")
	} else if size > surge {
		p.Refuse(
			"%d%% of the traffic needs a temporary group of %d, and --surge %s has no room for that: give smaller percentages, or a larger surge",
			trial.Stage.Percent,
			size,
			p.Spec.Surge,
		)
	}
	if trial.Stage.Percent = weights[0]; p.Spec.Canary != nil {
		trial.Stage.Percent = 0
	}
	if _, err := t.nameGreen(ctx); err != nil {
		return err
	}
	checkPartner := func(context.Context) error { return t.checkPartnerIsEmpty() }
	err := t.Gather(ctx, t.planShift, checkPartner)
	t.checkCopyable()
	p.Refusals, p.Plan.Warnings = append(p.Refusals, t.Refusals...), append(p.Plan.Warnings, t.Plan.Warnings...)
	p.TargetGroups, p.noCognito, p.Plan.SeveralPairs = t.TargetGroups, t.noCognito, t.Plan.SeveralPairs
	if trial.Shift != nil {
		st.Trial, st.Stage = &state.Trial{State: *trial}, nil
	}
	return err
}

func trialWeights(spec orchestrator.Spec) []int {
	return slices.DeleteFunc(slices.Clone(spec.Shift), func(percent int) bool { return percent == 100 })
}

// ForTrial is the outline of the temporary group's part of the release.
func (o *Outline) ForTrial() *Outline {
	trial := *o
	trial.State, trial.Spec.Shift, trial.Spec.KeepOld = &o.Trial.State, trialWeights(o.Spec), 0
	return &trial
}
