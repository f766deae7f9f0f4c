package gate

import (
	"fmt"
	"time"

	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

const (
	// longestBlink is the longest time between two such looks that still counts.
	longestBlink = 30 * time.Second
	// watchedStride spares the store a write at every poll.
	watchedStride = 10 * time.Second
)

// BakeEnds starts the bake if it has not begun. Its end is later by any time that nobody has watched since.
func BakeEnds(env *step.Env) time.Time {
	starts := env.Run.Release.Deadline.IsZero()
	until := env.Deadline(env.Spec.Bake)
	if starts || env.Baking.Began.IsZero() {
		env.Baking = state.Baking{Began: until.Add(-env.Spec.Bake)}
	}
	if left := until.Sub(countedUntil(env)); unwatched(env) && left > 0 {
		return env.Now().Add(left)
	}
	return until
}

// countedUntil is where the watched part of the bake ends.
func countedUntil(env *step.Env) time.Time { return state.Later(env.Baking.Began, env.Baking.Watched) }

// unwatched is true before the first look too: only a gap between two looks can be a blink.
func unwatched(env *step.Env) bool {
	watched := env.Baking.Watched
	return watched.IsZero() || env.Now().Sub(watched) > longestBlink || env.Run.Release.TakenOver.After(watched)
}

// NoteWatched goes after a look at which every gate could be read. It returns the end of
// the bake, which may have moved: time without a reading lasts until the look is over.
func NoteWatched(env *step.Env) time.Time {
	release, gap, until := env.Run.Release, env.Now().Sub(countedUntil(env)), BakeEnds(env)
	promptFirstLook := env.Baking.Watched.IsZero() && gap < watchedStride
	if until.After(release.Deadline) && !promptFirstLook {
		env.Run.Notice(fmt.Sprintf("nobody watched the bake for up to %s, which does not count: %s of it are left",
			gap.Round(time.Second), until.Sub(env.Now()).Round(time.Second)))
	}
	release.Deadline = until
	if unwatched(env) || gap >= watchedStride || readSinceWatched(env) {
		env.Baking.Watched = env.Now()
	}
	return until
}

// readSinceWatched means that the record is saved anyway, so that the stride may as well start again.
func readSinceWatched(env *step.Env) bool {
	for _, metric := range env.Baking.Metrics {
		if metric.Read.After(env.Baking.Watched) {
			return true
		}
	}
	return false
}
