package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/launchtemplate"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

var copyTemplate = definition{
	name: "copy-template", do: doCopyTemplate, undo: deleteCopy,
	undoing: func(o outline) string { return "deleting the launch template that was made for " + o.Green.Name },
	intent: func(o outline) string {
		return fmt.Sprintf("copy %s, with %s", o.SourceName, o.Copy.Describe())
	},
}

// copyTemplateMovingRoot has a name of its own, so that no older build makes that copy without the move.
var copyTemplateMovingRoot = definition{
	name: "copy-template-moving-root", do: doCopyTemplate, undo: deleteCopy, undoing: copyTemplate.undoing,
	intent: func(o outline) string {
		return fmt.Sprintf("%s and its root disk at %s", copyTemplate.intent(o), o.Copy.RootDevice)
	},
}

// templateCopier is the step that makes green's copy.
func templateCopier(s sequence) definition {
	if s.Copy != nil && s.Copy.FormerRoot != "" {
		return copyTemplateMovingRoot
	}
	return copyTemplate
}

// doCopyTemplate makes green a template of its own. A new version of the user's
// would reach every group that follows $Latest.
func doCopyTemplate(ctx context.Context, env *step.Env) (step.Progress, error) {
	return step.Done, launchtemplate.Copy(ctx, env, launchtemplate.Name(env), env.Source, env.Copy)
}

// deleteCopy undoes copyTemplate.
func deleteCopy(ctx context.Context, env *step.Env) (step.Progress, error) {
	stillLaunched := env.InPlace != nil && env.InPlace.Setting() == env.Copy.Ref
	if env.Copy.Tried.IsZero() || stillLaunched {
		return step.Done, nil
	}
	made, err := env.Cloud.Templates.Template(ctx, launchtemplate.Name(env), "1")
	sure := env.Settled(env.Copy.Tried) || env.Copy.Ref.ID != "" && env.Propagated(env.Copy.Tried)
	if errors.Is(err, cloud.ErrNotFound) && !sure {
		obs, err := env.ObserveBriefly(ctx)
		if err != nil {
			return step.Again, err
		}
		env.Calls++
		return env.Wait(
			obs,
			state.Later(env.Copy.Tried, env.Run.Release.TakenOver).Add(state.ConsistencyWindow),
			"making sure that no launch template is left",
		), nil
	}
	if err != nil {
		return step.Done, observe.IgnoreNotFound(err)
	}
	return step.Done, observe.IgnoreNotFound(
		env.RetryIfNotPropagated(env.Copy.Tried, launchtemplate.Delete(ctx, env, made)),
	)
}
