package plan

import (
	"context"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/ami"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// chooseAMI puts an id in the place of a selector.
func (p *planner) chooseAMI(ctx context.Context) error {
	finder := ami.Finder{Cloud: p.Cloud, Now: p.Now, Types: p.Mix().TypeNames(), Like: p.Running.Image}
	resolved, warnings, err := finder.Resolve(ctx, p.Spec)
	if err != nil {
		p.Spec.AMI, p.Source, p.State.Shape = "", cloud.Template{}, state.Shape{} // there is no version to check
		return err
	}
	p.Spec, p.standingWarnings = resolved, append(p.standingWarnings, warnings...)
	if p.Spec.AMIChoice != nil {
		p.Note("%s", ami.Explain(p.Spec))
	}
	return nil
}

// ResolveLike resolves a selector for a service that has chosen the AMI like before, without a plan.
func ResolveLike(
	ctx context.Context,
	account cloud.Cloud,
	clock orchestrator.Clock,
	spec orchestrator.Spec,
	like string,
) (orchestrator.Spec, error) {
	finder := ami.Finder{Cloud: account, Now: clock.Now(), Types: strings.Fields(spec.InstanceType), Like: like}
	resolved, _, err := finder.Resolve(ctx, spec)
	return resolved, err
}

// ResolveBeside is ResolveLike for a service whose release is unfinished.
func ResolveBeside(
	ctx context.Context,
	account cloud.Cloud,
	clock orchestrator.Clock,
	spec orchestrator.Spec,
	unfinished *orchestrator.Release,
) (orchestrator.Spec, error) {
	st, err := state.Decode(unfinished)
	if err != nil {
		return spec, err
	}
	return ResolveLike(ctx, account, clock, spec, st.GreenImage)
}

// parameters names those that the release's AMIs come from.
func (p *planner) parameters() []string {
	names := []string{p.Source.Parameter, p.Running.Parameter}
	if choice := p.Spec.AMIChoice; choice != nil {
		selector, _ := orchestrator.ParseAMISelector(choice.Selector)
		names = append(names, selector.Parameter)
	}
	return sets.Without(sets.Union(names), []string{""})
}
