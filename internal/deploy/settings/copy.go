package settings

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

// GreenTags puts ours first, and then those that blue does not have, since both must be in the create call.
func GreenTags(blue *cloud.Group, retags []state.Retag, service, releaseID string) []cloud.Tag {
	tags := []cloud.Tag{
		{Key: tags.Service, Value: service, Propagate: true},
		{Key: tags.Release, Value: releaseID, Propagate: true},
	}
	for _, r := range retags {
		if r.Green != nil {
			tags = append(tags, cloud.Tag{Key: r.Key, Value: r.Green.Value, Propagate: r.Green.Propagate})
		}
	}
	if blue != nil {
		for _, tag := range blue.Tags {
			reserved := strings.HasPrefix(tag.Key, "aws:") || strings.HasPrefix(tag.Key, cloud.TagPrefix)
			if !reserved && !state.IsRetagged(retags, tag.Key) {
				tags = append(tags, tag)
			}
		}
	}
	return tags
}

// staysBehind reports whether a part of blue is a tag that the release changes or removes.
func staysBehind(st *state.State, f cloud.Fitting) bool {
	return f.Kind == cloud.GroupTag && state.IsRetagged(st.Retags, f.Name)
}

// SourceOwner is the group and target groups that the settings name now.
func SourceOwner(st *state.State) cloud.Owner {
	if st.Shift == nil {
		return cloud.Owner{Group: st.SourceGroup}
	}
	return cloud.OwnerIn(st.SourceGroup, st.Shift.Blues())
}

// GreenOwner is what their copies name instead.
func GreenOwner(st *state.State) cloud.Owner {
	if st.Shift == nil {
		return cloud.Owner{Group: st.Green.Name}
	}
	return cloud.OwnerIn(st.Green.Name, st.Shift.Greens())
}

// ReadSource returns the parts that green is to get at one stage.
func ReadSource(ctx context.Context, env *step.Env, at stage, sources ...cloud.Source) ([]cloud.Fitting, error) {
	parts, err := readParts(ctx, env.Cloud.Fittings, env.Run.Clock(), SourceOwner(env.State), sources...)
	return slices.DeleteFunc(parts, func(f cloud.Fitting) bool {
		return stageOf(f) != at || staysBehind(env.State, f)
	}), env.RetryIfNotPropagated(env.Blue.Grown, err)
}

// Uncopied leaves out the parts that green has been given as they are now.
func Uncopied(env *step.Env, parts []cloud.Fitting) []cloud.Fitting {
	return slices.DeleteFunc(slices.Clone(parts), func(f cloud.Fitting) bool {
		return f.CopyTo == nil || env.Copied[describe.Digest(describe.Part(f))] == describe.Digest(f.Value)
	})
}

func NoteCopied(env *step.Env, f cloud.Fitting) {
	if env.Copied == nil {
		env.Copied = map[string]string{}
	}
	env.Copied[describe.Digest(describe.Part(f))] = describe.Digest(f.Value)
}

// copiesPerAdvance keeps a long list from breaking the watch on green.
const copiesPerAdvance = 8

// Copy gives green those that it has not been given as they are now.
func Copy(ctx context.Context, env *step.Env, parts []cloud.Fitting) (finished bool, err error) {
	parts = Uncopied(env, parts)
	for _, f := range parts[:min(len(parts), copiesPerAdvance)] {
		message := fmt.Sprintf("gave %s the %s", env.Green.Name, describe.Part(f))
		if f.Kind == cloud.Alarm {
			env.GreenAlarms = sets.Union(env.GreenAlarms, []string{cloud.AlarmName(env.Green.Name, f.Name)})
		}
		if err := env.Write(ctx, message, func(ctx context.Context) error {
			return f.CopyTo(ctx, GreenOwner(env.State))
		}); err != nil {
			return false, env.RetryIfNotPropagated(state.Later(env.Green.Grown, env.CopiedAt), err)
		}
		NoteCopied(env, f)
		env.CopiedAt = env.Now()
	}
	return len(parts) <= copiesPerAdvance, nil
}
