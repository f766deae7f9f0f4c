// Package inplace exchanges the instances of a group that stays its owner's.
//
// The group is grown by its minimum size, so that scaling goes on. Instances
// are ended by a scale-in, which protection steers: unlike a termination with a
// decrement, that cannot count twice. The way back is the same with the sides swapped.
//
// It may import capacity, keepfailed, launchtemplate, step and below.
package inplace

import (
	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/step"
)

// whole is the owner's group with both sides in it, or nil if the read did not show it.
func whole(env *step.Env, obs *observe.Observation) *cloud.Group { return obs.Groups[name(env)] }

func name(env *step.Env) string { return env.Sides()[0].Name }
