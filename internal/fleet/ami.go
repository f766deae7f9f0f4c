package fleet

import (
	"context"
	"fmt"

	"github.com/cutover/cutover/internal/deploy/plan"
	"github.com/cutover/cutover/orchestrator"
)

// This file is about AMIs that are given by a selector. A member has the id from its preflight on.

// resolveBeside is for a member that has no plan, since an earlier release is unfinished.
func (f *Fleet) resolveBeside(ctx context.Context, m *Member, earlier *orchestrator.Release) error {
	return f.retry(ctx, timeoutBeforeRelease, func() (err error) {
		m.Spec, err = plan.ResolveBeside(ctx, f.sites[m.Place].reads.ForSteps(), f.Clock, m.Spec, earlier)
		return err
	})
}

// amiMoved reports whether a selector no longer stands for the member's AMI, or never did.
func (f *Fleet) amiMoved(ctx context.Context, m *Member, asked orchestrator.Spec) (moved bool, err error) {
	err = f.retry(ctx, timeoutBeforeRelease, func() error {
		now, err := plan.ResolveLike(ctx, f.sites[m.Place].reads.ForSteps(), f.Clock, asked, m.Spec.AMI)
		moved = now.AMI != m.Spec.AMI
		return err
	})
	if final(err) {
		return true, nil // for preflight to explain
	}
	return moved, err
}

// warnOfUnlikeAMIs is for a selector that has found other names in other regions, as when a copy is late.
func warnOfUnlikeAMIs(members []*Member) {
	first := map[string]*Member{}
	for _, m := range members {
		choice := m.Spec.AMIChoice
		if choice == nil || m.Plan == nil {
			continue
		}
		asked := fmt.Sprint(choice.Selector, m.Spec.AMIOwners)
		other := first[asked]
		switch {
		case other == nil:
			first[asked] = m
		case other.Place.Region != m.Place.Region && other.Spec.AMIChoice.Name != choice.Name:
			m.Plan.Warnings = append(m.Plan.Warnings, fmt.Sprintf(
				"%s is %s in %s, but %s in %s: check that the AMI has been copied to every region",
				choice.Selector, other.Spec.AMIChoice.Name, other.Place.Region, choice.Name, m.Place.Region))
		}
	}
}
