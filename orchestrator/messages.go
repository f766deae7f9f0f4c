package orchestrator

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

func noReleases(service string) error {
	return Refuse(
		"%s has %w: check the name, the region and --table; `cutover status` lists the services",
		service, ErrNoRelease,
	)
}

func recordDeleted(r *Release) error {
	return judge(ErrNeedsPerson,
		"the record of %s was deleted while it ran: see what exists with `cutover status %s`", r.label(),
		r.Spec.Service)
}

func planTitle(service string, draft *Draft) string {
	if draft.Plan.Kind == KindDestroy {
		return "Plan for the removal of " + service
	}
	if len(draft.Plan.Steps) == 0 {
		return nothingToDo(service, draft.Plan)
	}
	switch draft.Plan.Kind {
	case KindRetire:
		return "Plan for the clean-up of " + service
	case KindRollback:
		if number := draft.Plan.BackTo; number != 0 {
			return fmt.Sprintf("Plan for the rollback of %s to release %d: %s", service, number, draft.Plan.Version)
		}
		return fmt.Sprintf("Plan for the rollback of %s to %s", service, draft.Plan.Version)
	}
	return fmt.Sprintf("Plan for release %d of %s: %s", draft.Number, service, draft.Plan.Version)
}

func nothingToDo(service string, plan Plan) string {
	if plan.Kind == KindDestroy {
		return "nothing to destroy: " + service + " owns no group or template in this account and region"
	}
	if plan.BackTo != 0 {
		return fmt.Sprintf("nothing to do: %s already runs the version of release %d, %s", plan.Blue, plan.BackTo,
			plan.Version)
	}
	if plan.Kind != KindDeploy {
		return fmt.Sprintf("nothing to do: %s stays as it is", service)
	}
	if plan.Idle {
		return fmt.Sprintf(
			"nothing to do: %s already launches %s, and is scaled to zero (--force replaces it anyway)", plan.Blue,
			plan.Version)
	}
	return fmt.Sprintf("nothing to do: %s already serves %s (--force replaces it anyway)", plan.Blue, plan.Version)
}

func describeUnfinished(r *Release) string {
	if r.Plan.Version == "" {
		return fmt.Sprintf("Unfinished: %s, %s.", r.label(), r.Position())
	}
	return fmt.Sprintf("Unfinished: %s, %s, %s.", r.label(), r.Plan.Version, r.Position())
}

// summary describes an ending. The cause comes last, where a truncated log keeps it.
func summary(r *Release) string {
	headline, rest, _ := strings.Cut(ending(r), "\n")
	lines := slices.Concat([]string{headline}, r.Report, []string{rest})
	if r.Evidence != nil && r.Evidence.LikelyCause != "" {
		lines = append(lines, "Likely cause: "+r.Evidence.LikelyCause)
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func ending(r *Release) string {
	took := r.Ended.Sub(r.Started).Round(time.Second)
	isLeft := "is left"
	if r.FailedInstance != nil {
		isLeft += " but " + r.FailedInstance.ID
	}
	switch {
	case r.State == StateNeedsPerson && r.Cause != "":
		return fmt.Sprintf("%s needs a person. It was rolling back: %s\nIt stopped because %s", r.label(), r.Cause,
			r.Trouble)
	case r.State == StateNeedsPerson:
		return fmt.Sprintf("%s needs a person: %s", r.label(), r.Trouble)
	case r.State == StateRolledBack && r.Plan.Kind == KindRollback:
		return fmt.Sprintf("%s failed after %s, and was undone: %s stays.\nCause: %s", r.label(), took, r.Plan.Blue,
			r.Cause)
	case r.Plan.InPlace && r.State == StateRolledBack && r.Plan.Blue != "":
		return fmt.Sprintf(
			"%s was rolled back after %s: %s runs the earlier version, and no new instance %s.\nCause: %s",
			r.label(), took, r.Plan.Blue, isLeft, r.Cause)
	case r.Plan.InPlace && r.Plan.Kind == KindDestroy:
		return fmt.Sprintf("%s is forgotten: %s stays, and is its owner's alone", r.Spec.Service, r.Plan.Blue)
	case r.Plan.Reason != "":
		return fmt.Sprintf("%s is done: %s", r.label(), r.Plan.Reason)
	case r.Plan.Kind == KindRetire:
		return fmt.Sprintf("%s is done: %s stays, and what was kept past its time is gone", r.label(), r.Plan.Green)
	case r.State == StateRolledBack && r.Plan.Blue == "":
		return fmt.Sprintf("%s was rolled back after %s, and nothing of it %s.\nCause: %s", r.label(), took,
			isLeft, r.Cause)
	case r.State == StateRolledBack:
		return fmt.Sprintf("%s was rolled back after %s: %s stays, and nothing of %s %s.\nCause: %s",
			r.label(), took, r.Plan.Blue, r.Plan.Green, isLeft, r.Cause)
	case r.Plan.Kind == KindDestroy:
		return fmt.Sprintf("%s was destroyed in %s", r.Spec.Service, took)
	case r.Plan.Idle:
		return fmt.Sprintf("%s is done after %s: %s launches %s, and is scaled to zero", r.label(), took,
			r.Plan.Green, r.Plan.Version)
	default:
		return fmt.Sprintf("%s is live after %s: %s serves %s", r.label(), took, r.Plan.Green, r.Plan.Version)
	}
}
