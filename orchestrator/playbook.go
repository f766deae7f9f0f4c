package orchestrator

import (
	"context"
	"encoding/json"
	"time"
)

// Playbook supplies everything that the machine does not know. Only the steps
// may change anything; the other methods just read.
type Playbook interface {
	// Plan works out a release of spec for a service. If the record's release is
	// unfinished, the new one replaces it and goes on from its green.
	Plan(ctx context.Context, record *Record, spec Spec, clock Clock) (*Draft, error)
	// PlanDestroy works out the removal of all that a service owns.
	PlanDestroy(ctx context.Context, record *Record, clock Clock) (*Draft, error)
	// PlanRollback works out the way back from the live group, which made brought
	// in; made is nil if no release on record did. The Draft's Resolved is the spec to run.
	PlanRollback(ctx context.Context, record *Record, made *Release, clock Clock) (*Draft, error)
	// PlanRetire works out the deletion of the kept groups whose time is up.
	PlanRetire(ctx context.Context, record *Record, clock Clock) (*Draft, error)
	// Same reports whether spec asks for what release is already doing.
	Same(ctx context.Context, release *Release, spec Spec, clock Clock) (bool, error)
	// Inspect describes the service's groups as they are now.
	Inspect(ctx context.Context, record *Record) (*Snapshot, error)
	// Services names the services that own a group, record or no record.
	Services(ctx context.Context) ([]string, error)
	// Step finds a step by the name that a plan gave it.
	Step(name string) (Step, bool)
}

// Plan is what a release will do.
type Plan struct {
	Kind  Kind   `json:"kind"`
	Blue  string `json:"blue,omitempty"`
	Green string `json:"green,omitempty"`
	// GreenHandedOver is the ARN of a green that was once handed over, and is now gone back to.
	GreenHandedOver string `json:"green_handed_over,omitempty"`
	// InPlace says that Blue and Green are one group, whose instances are replaced.
	InPlace bool `json:"in_place,omitempty"`
	// SeveralPairs says that the weights of more than one pair of target groups move.
	SeveralPairs bool `json:"several_pairs,omitempty"`
	// Reshaped says that a side has an instance type or tags from a Spec, and not from its owner.
	Reshaped bool `json:"reshaped,omitempty"`
	// Batches is how often the steps that repeat are expected to run, if any do.
	Batches int `json:"batches,omitempty"`
	// BackTo is the number of the release whose version RollbackTo goes back to.
	BackTo int `json:"back_to,omitempty"`
	// Version says what green runs, for people to read.
	Version string        `json:"version,omitempty"`
	Steps   []PlannedStep `json:"steps,omitempty"`
	// NoReturn indexes the first step that cannot be undone.
	NoReturn int `json:"no_return"`
	// NoAbort, if set, indexes an earlier step from which only a failure undoes the release.
	NoAbort int `json:"no_abort,omitempty"`
	// Attended counts the first steps, which the Lambda has no permission for.
	Attended int `json:"attended,omitempty"`
	// Idle says that the live group is left scaled to zero. A plan with steps says so only once they are done.
	Idle bool `json:"idle,omitempty"`
	// Reason says, for a clean-up of a group that was never kept, what becomes of it and why.
	Reason string `json:"reason,omitempty"`
	// Account is empty when it could not be read.
	Account     string       `json:"account,omitempty"`
	Region      string       `json:"region,omitempty"`
	Changes     []Change     `json:"changes,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
	Notes       []string     `json:"notes,omitempty"`
	Warnings    []string     `json:"warnings,omitempty"`
}

// Change is something that a successful release does to a resource.
type Change struct {
	// Action is "create", "change" or "delete".
	Action   string `json:"action"`
	Resource string `json:"resource"`
	Detail   string `json:"detail,omitempty"`
}

// Difference is a way in which green will not be like blue.
type Difference struct {
	Setting string `json:"setting"`
	Blue    string `json:"blue"`
	Green   string `json:"green"`
}

// Needs is what a release uses, from which its permissions follow.
type Needs struct {
	Features []string `json:"features,omitempty"`
	// HandedOver names the groups that are not named after the service.
	HandedOver []string `json:"handed_over,omitempty"`
	// InPlace names the owners' groups whose instances it replaces. It neither tags nor deletes those.
	InPlace []string `json:"in_place,omitempty"`
	// Roles holds the ARNs of the roles that it passes to AWS, or "*".
	Roles  []string `json:"roles,omitempty"`
	Topics []string `json:"topics,omitempty"`

	// A saved plan leaves these out, since an older build refuses a field that it does not know.

	// TargetGroups holds the ARNs of the service's target groups, and the ids of its Classic Load Balancers.
	TargetGroups []string `json:"-"`
	// TargetGroupCopies names the target groups that cutover may create and delete.
	TargetGroupCopies []string `json:"-"`
	// Parameters names the Systems Manager parameters that its AMIs come from.
	Parameters []string `json:"-"`
	// Secrets and Workspaces hold its metrics' secrets, and the addresses that their signed queries go to.
	Secrets    []string `json:"-"`
	Workspaces []string `json:"-"`
	// Number is that of the service's next group.
	Number int `json:"-"`
}

// PlannedStep is a step's name and what it will do in this release.
type PlannedStep struct {
	Name   string `json:"name"`
	Intent string `json:"intent"`
	// Undoing says what taking it back does, as in "deleting web-v002". It may be empty.
	Undoing string `json:"undoing,omitempty"`
}

// Draft is a release that has not begun. With no steps, nothing needs doing.
type Draft struct {
	Number int
	Plan   Plan
	// Runs is green's whole version, if there is a green.
	Runs *Version
	// Live is the group that was found serving.
	Live *Live
	Work json.RawMessage
	// Resolved is the spec with nothing left that could come to mean something else.
	Resolved Spec
	// Basis holds, by a name for people, the facts that the plan rests on.
	Basis map[string]string
	Needs Needs
	// BootLimit is what Spec.AutoHealthTimeout made of the service's boots, or 0.
	BootLimit time.Duration
}

// Step is one stage of a release. Both functions look first, then do one
// bounded piece of work and return; neither sleeps. Either may be called again
// after any part of it has run, by any process. Undo is nil when there is
// nothing to take back, and is also called for a step that failed half-way.
type Step struct {
	Do, Undo func(ctx context.Context, run *Run) (Progress, error)
	// PausesAt is set for a step that waits for a promotion. It is the Share of its Pause.
	PausesAt *int
	// Gated says that the step asks the release's checks and gates.
	Gated bool
}

// Progress is a step's answer: finished, or call again After a while.
type Progress struct {
	Done  bool
	After time.Duration
	// Repeat, with Done, names an earlier step to go on from. It may not cross the point of no return.
	Repeat string
	// Moved says that green has passed every gate and the traffic is leaving blue.
	Moved bool
	// Watching says that the step's time passes only while a process calls it.
	Watching bool
}
