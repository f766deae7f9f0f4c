package steps

import (
	"context"
	"fmt"

	"github.com/cutover/cutover/cloud"
)

// commit gives green the settings that would have hindered the release: its
// own sizes, and the guards against deletion.
func (r *release) commit(ctx context.Context) (progress, error) {
	sizesStay := r.Final.Min == r.Green.Asked && r.Final.Max == r.Green.Asked
	if sizesStay && r.Guards == (cloud.Guards{}) {
		return done, nil
	}
	change := cloud.GroupChange{Min: &r.Final.Min, Max: &r.Final.Max}
	message := fmt.Sprintf("set %s to a minimum of %d and a maximum of %d", r.Green.Name, r.Final.Min, r.Final.Max)
	if r.SetDesired {
		change.Desired = new(min(max(r.Final.Desired, r.Final.Min), r.Final.Max))
		message += fmt.Sprintf(", with %d desired", *change.Desired)
	}
	if r.Guards.DeletionProtection != "" {
		change.DeletionProtection = &r.Guards.DeletionProtection
	}
	if r.Guards.Retain {
		change.Retain = &r.Guards.Retain
	}
	// A green that is gone is for the next step to find.
	return done, ignoreNotFound(r.write(ctx, message, func(ctx context.Context) error { return r.cloud.Groups.Update(ctx, r.Green.Name, change) }))
}
