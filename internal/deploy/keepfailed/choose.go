package keepfailed

import (
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/step"
)

// Open reports whether the release is rolling back from a failure, and has yet to say which instance it keeps.
func Open(env *step.Env) bool {
	release := env.Run.Release
	return env.Keeping() != nil && !env.Keeping().Concluded && release.Undoing && !release.Aborted
}

// Choose returns the instance of green that is to be detached, or "" if there is none.
func Choose(env *step.Env, green *cloud.Group) string {
	k := env.Keeping()
	if !Open(env) || k.Accepted || k.WhyNot != "" {
		return ""
	}
	// AWS detaches no instance that is launching or terminating.
	detachable := sets.Without(observe.InstancesIn(green, cloud.InService), k.Refused)
	if k.Instance != "" {
		return firstOf(detachable, []string{k.Instance})
	}
	return firstOf(detachable, env.Rejected, env.Suspects, detachable)
}

// firstOf returns the first instance of the lists that is among the detachable, or "".
func firstOf(detachable []string, lists ...[]string) string {
	for _, id := range slices.Concat(lists...) {
		if slices.Contains(detachable, id) {
			return id
		}
	}
	return ""
}
