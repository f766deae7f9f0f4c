package plan

import (
	"cmp"
	"context"
	"errors"

	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// Same reports whether spec asks for what the release is already doing.
func Same(
	ctx context.Context,
	account observe.Account,
	release *orchestrator.Release,
	spec orchestrator.Spec,
) (bool, error) {
	st, err := state.Decode(release)
	if err != nil {
		return false, err
	}
	// Names are resolved first, so that a typo is refused before anything is undone.
	if spec, err = ResolveLike(ctx, account.Cloud, account.Clock, spec, st.GreenImage); err != nil {
		return false, err
	}
	same := release.Plan.Kind == orchestrator.KindDeploy && spec.AMI == release.Spec.AMI &&
		!dropsChanges(spec, release.Spec) &&
		(spec.LaunchTemplate == "") == (release.Spec.LaunchTemplate == "")
	if spec.LaunchTemplate != "" {
		template, err := account.NamedTemplate(ctx, spec.LaunchTemplate)
		if err != nil {
			return false, err
		}
		image := cmp.Or(spec.AMI, template.Image)
		same = same && template.Ref == st.Source && (st.Copy == nil || st.Copy.Image == image)
	}
	if same {
		if same, err = samePlace(ctx, account, release, st, spec); err != nil {
			return false, err
		}
	}
	if spec.AMI != "" && !same {
		if _, err := account.CheckImage(ctx, spec.AMI, "--ami"); errors.Is(err, orchestrator.ErrRefused) {
			return false, err
		}
	}
	targetGroups, err := account.ReadTargetGroups(ctx, spec.TargetGroups, "--target-groups")
	if err != nil || !same {
		return false, err
	}
	repeatsCapacity := spec.Capacity != nil && release.Spec.Capacity != nil && *spec.Capacity == *release.Spec.Capacity
	sameSize := spec.Capacity == nil || repeatsCapacity
	namesBlues := st.Shift != nil && sets.SameOrUnset(observe.ARNsOf(targetGroups), st.Blue.TargetGroups)
	sameTargetGroups := namesBlues || sets.SameOrUnset(observe.ARNsOf(targetGroups), st.Green.TargetGroups)
	return sameSize && sameTargetGroups && sets.SameOrUnset(spec.Subnets, st.Subnets), nil
}

// dropsChanges reports whether the release has an --instance-type or a --tag that spec does not ask for.
func dropsChanges(spec, earlier orchestrator.Spec) bool {
	return spec.InstanceType == "" && earlier.InstanceType != "" || len(spec.Tags) == 0 && len(earlier.Tags) > 0
}

// samePlace compares --in-place, and what a release in place takes from its group.
func samePlace(
	ctx context.Context,
	account observe.Account,
	release *orchestrator.Release,
	st *state.State,
	spec orchestrator.Spec,
) (bool, error) {
	switch {
	case spec.InPlace != nil && *spec.InPlace != release.Plan.InPlace:
		return false, nil
	case st.InPlace == nil:
		return true, nil
	case spec.From != "" && spec.From != release.Plan.Blue:
		return false, nil
	case spec.LaunchTemplate != "" || !st.InPlace.Owners.Floats():
		return true, nil
	}
	owners, err := account.Cloud.Templates.Template(ctx, st.InPlace.Owners.ID, st.InPlace.Owners.Version)
	return owners.Ref == st.Source, observe.IgnoreNotFound(err)
}
