package plan

import (
	"context"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/iampolicy"
	"github.com/cutover/cutover/internal/deploy/sets"
)

// findLambda gives green cutover's hooks only where something will complete them, and only if it is small.
func (p *planner) findLambda(ctx context.Context) (err error) {
	if p.Cloud.Stack == nil {
		return nil
	}
	p.hasLambda, err = p.Cloud.Stack.Installed(ctx)
	for _, name := range sets.Union([]string{p.Running.Parameter, p.Source.Parameter}) {
		if p.hasLambda && name != "" && !iampolicy.IsPublicParameter(name) {
			p.Note(
				"The Lambda can finish this release only if its stack's ImageParameters allows the parameter %s.",
				name,
			)
		}
	}
	for _, d := range p.Spec.Metrics {
		if p.hasLambda && d.Secret != "" && !iampolicy.LambdaMayRead(d.Secret) {
			p.Note(
				"The Lambda may read only secrets under %s, so it gets no evidence from the metric %s: move %s there.",
				iampolicy.SecretPrefix,
				d.Name,
				d.Secret,
			)
		}
	}
	if p.State.InPlace != nil {
		return err // the owner's group gets no hook of ours
	}
	small := max(p.State.Final.Max, p.State.RequiredCapacity) <= cloud.LargestHookedGroup
	hasRoom := len(p.config.Names(cloud.Hook))+2 <= cloud.HooksPerGroup
	switch p.State.Hooked = p.hasLambda && small && hasRoom; {
	case p.State.Hooked:
		p.Note(
			"The Lambda is installed: it finishes the release if this process cannot, and %s gets its two lifecycle hooks.",
			p.Plan.Green,
		)
	case p.hasLambda:
		p.Note("The Lambda is installed: it finishes the release if this process cannot.")
	}
	return err
}
