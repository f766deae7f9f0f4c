package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/cutover/cutover/cloud"
)

// copyName holds the release's id, so a template of this name is this release's.
func (r *release) copyName() string { return "cutover-" + r.spec.Service + "-" + r.run.Release.ID }

// copyTemplate makes green a template of its own. A new version of the user's
// would reach every group that follows $Latest.
func (r *release) copyTemplate(ctx context.Context) (progress, error) {
	name := r.copyName()
	r.Copy.Tried = r.now()
	err := r.write(ctx, fmt.Sprintf("created launch template %s with %s", name, r.Copy.Image), func(ctx context.Context) (err error) {
		r.Copy.Ref, err = r.cloud.Templates.CopyTemplate(ctx, cloud.TemplateCopy{
			Source: r.Source, Name: name, Image: r.Copy.Image, RootDevice: r.Copy.RootDevice,
			Tags: map[string]string{tagService: r.spec.Service, tagRelease: r.run.Release.ID, tagSource: r.Copy.Origin},
		})
		return err
	})
	if errors.Is(err, cloud.ErrExists) {
		var made cloud.Template
		made, err = r.cloud.Templates.Template(ctx, name, "1")
		r.Copy.Ref, err = made.Ref, r.tooSoon(r.Copy.Tried, err)
	}
	return done, r.tooSoon(r.run.Release.Started, err)
}

// deleteCopy undoes copyTemplate.
func (r *release) deleteCopy(ctx context.Context) (progress, error) {
	if r.Copy.Tried.IsZero() {
		return done, nil
	}
	made, err := r.cloud.Templates.Template(ctx, r.copyName(), "1")
	sure := r.settled(r.Copy.Tried) || r.Copy.Ref.ID != "" && r.shown(r.Copy.Tried)
	if errors.Is(err, cloud.ErrNotFound) && !sure {
		v, err := r.glance(ctx)
		if err != nil {
			return again, err
		}
		r.calls++
		return r.wait(v, later(r.Copy.Tried, r.run.Release.TakenOver).Add(staleFor), "making sure that no launch template is left"), nil
	}
	if err != nil {
		return done, ignoreNotFound(err)
	}
	return done, ignoreNotFound(r.tooSoon(r.Copy.Tried, r.deleteTemplate(ctx, made)))
}
