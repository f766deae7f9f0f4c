package steps

import "github.com/cutover/cutover/orchestrator"

// This file has the order of each kind of release. Up to the point of no
// return, a failure or an abort undoes the steps so far, last one first.
// The conditions, such as s.Bakes, are in internal/deploy/plan/outline.go.
// The number in addAt is how far green has come: its traffic weight, or 100 for its full size.

func deploy(s sequence) {
	s.NoteHooks()
	s.addHooks(orchestrator.HookRolledBack, hookRolledBack)
	s.addHooks(orchestrator.HookBefore, hookBefore)
	replace(s)
	s.addHooks(orchestrator.HookLive, hookLive)
}

// replace puts green in blue's place.
func replace(s sequence) {
	switch {
	case s.Repoints:
		repoint(s)
	case s.InPlace != nil:
		releaseInPlace(s)
	default:
		replaceGroup(s)
	}
}

// replaceGroup replaces blue with a new group, or makes a service's first.
func replaceGroup(s sequence) {
	s.addIf(s.LeavesInPlace, leaveInPlace)
	s.addIf(s.MarksBlue, markBlue)
	if s.LeavesInPlace || s.MarksBlue {
		s.lambdaMayRunTheRest()
	}
	s.addIf(len(s.LeavingEarly()) > 0, clearAway)
	s.addIf(s.PinsBlue(), pinBlue)
	s.addIf(s.Copy != nil, templateCopier(s))
	if s.Weighted() {
		moveByWeights(s)
	} else {
		shareTargetGroups(s)
	}
	s.pointOfNoReturn()
	s.add(commit)
	s.addIf(s.KeepsBlue(), keepBlue)
	s.addIf(s.DeletesBlue(), deleteBlue)
	cleanUp(s)
	s.add(verify)
}

// shareTargetGroups puts green beside blue, and then takes blue away.
func shareTargetGroups(s sequence) {
	launchGreen(s)
	s.addHooks(orchestrator.HookHealthy, hookHealthy)
	passCanary(s)
	s.addAt(100, s.HasCanary(), growGreen)
	s.addIf(s.Bakes(), bake)
	s.addAt(100, s.PausesOnce(), pause)
	s.addIf(s.Blue != nil, matchBlue, drainBlue)
}

// moveByWeights gives green a target group of its own, and the traffic in parts.
func moveByWeights(s sequence) {
	launchApart(s)
	s.add(matchBlue)
	raiseWeights(s)
	s.addIf(s.Spec.TestHeader != "", removeTestRules)
	s.addAt(100, true, matchBlue)       // blue may have changed during the bakes
	s.addIf(s.DeletesBlue(), drainBlue) // a kept blue stays in its target group, at weight 0
}

// releaseInPlace exchanges the instances of the owner's group, batch by batch.
func releaseInPlace(s sequence) {
	s.addIf(s.Copy != nil, templateCopier(s))
	s.add(prepareGroup)
	if s.Trial != nil { // with --shift, a temporary group takes the first weights
		launchApart(s.trial())
		raiseWeights(s.trial())
		s.add(endTrial)
	}
	s.add(switchVersion)
	s.addIf(s.Recalls, returnParked)
	s.addIf(s.EndsOldFirst(), makeRoom)
	if s.HasCanary() {
		s.add(launchCanary)
		s.addHooks(orchestrator.HookHealthy, hookHealthy)
		passCanary(s)
	}
	s.add(addInstances)
	if s.Trial == nil && !s.HasCanary() { // these are the first new instances
		s.addHooks(orchestrator.HookHealthy, hookHealthy)
	}
	s.addIf(s.Bakes(), bake)
	s.addIf(!s.InPlace.AllAtOnce, endBatch) // and back to addInstances
	s.addAt(100, s.PausesOnce(), pause)
	s.add(parkOld)
	s.pointOfNoReturn()
	s.addIf(s.EndsKept(), endKept)
	s.add(endOld, restoreGroup)
	cleanUp(s)
	s.add(verify)
}

// repoint gives the owner's group a version that its instances run already.
func repoint(s sequence) {
	s.addIf(s.Copy != nil, templateCopier(s))
	s.add(prepareGroup, switchVersion)
	s.pointOfNoReturn()
	s.addIf(s.EndsKept(), endKept)
	s.add(endOld, restoreGroup)
	cleanUp(s)
	s.add(verify)
}

// launchApart launches green into a target group of its own, which has no traffic yet.
func launchApart(s sequence) {
	s.addIf(len(s.Shift.Copies()) > 0, makeTargetGroup)
	s.add(joinRules)
	launchGreen(s)
}

// raiseWeights gives green each weight of --shift in turn.
func raiseWeights(s sequence) {
	s.addIf(s.Spec.TestHeader != "", addTestRules)
	s.addHooks(orchestrator.HookHealthy, hookHealthy)
	s.addIf(s.HasCanary() && s.Bakes(), bakeCanary)
	s.addAt(0, s.PausesAt(0), pause)
	for _, percent := range s.Spec.Shift {
		s.addAt(percent, s.GrowsWithWeights(), growGreen)
		s.addAt(percent, true, shiftTraffic)
		s.addAt(percent, s.Bakes(), bake)
		s.addAt(percent, s.PausesAt(percent), pause)
	}
}

// passCanary holds green at the size of --canary until it has passed a bake.
func passCanary(s sequence) {
	s.addIf(s.HasCanary() && s.Bakes(), bakeCanary)
	s.addAt(0, s.HasCanary() && s.PausesAt(0), pause)
}

func launchGreen(s sequence) {
	s.add(createGreen)
	s.addIf(s.ScalesWhileBooting, copyScaling)
	s.add(waitHealth)
}

// rollBack runs no hook but those for a rollback: the others are for the new version.
func rollBack(s sequence) {
	goBack(s)
	s.addHooks(orchestrator.HookRolledBack, hookGoneBack)
}

// goBack goes back to a kept group, or else deploys the earlier version again.
func goBack(s sequence) {
	if !s.Recalls || s.InPlace != nil {
		replace(s)
		s.Draft.Plan.NoAbort = s.Draft.Plan.NoReturn - 1 // from the drain on
		return
	}
	s.add(recallKept)
	s.addIf(s.DeletesBlue(), pinBlue)
	s.add(waitHealth)
	s.addAt(100, s.Weighted(), shiftTraffic)
	s.noAbortFromHere() // an interrupt must not bring the unwanted version back
	s.addIf(s.DeletesBlue(), drainBlue)
	s.pointOfNoReturn()
	s.add(commit)
	s.addIf(s.DeletesBlue(), deleteBlue)
	cleanUp(s)
	s.add(verify)
}

// retire deletes the kept groups whose time is up.
func retire(s sequence) {
	if s.InPlace != nil {
		s.add(endKept)
		return
	}
	cleanUp(s)
	s.add(verify)
}

// removeFailed deletes a group that never came to serve, and that no release is about.
func removeFailed(s sequence) {
	s.add(detachFailed, deleteGroups)
	cleanUp(s)
}

// destroy deletes all that a service owns.
func destroy(s sequence) {
	s.addIf(s.InPlace != nil, endKept)
	cleanUp(s)
	s.addIf(s.Weighted(), restoreRules)
	s.addIf(s.Supersedes && len(s.Draft.Plan.Steps) == 0, deleteGroups)
}

// cleanUp deletes what earlier releases have left.
func cleanUp(s sequence) {
	s.addIf(len(s.Awaited()) > 0, deleteGroups)
	s.addIf(len(s.OldTemplates) > 0, deleteTemplates)
	s.addIf(len(s.OldAlarms) > 0, deleteAlarms)
}

// discard deletes the groups that a failed Terraform apply has left.
func discard(s sequence) {
	s.add(examineFailed)
	s.addIf(len(s.Leftovers) > 0, discardFailed)
}
