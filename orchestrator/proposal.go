package orchestrator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"
)

// ProposalFormat is the version of the saved plans that use nothing newer. See LatestFormat.
const ProposalFormat = 1

// Proposal is a plan that can be saved as JSON and applied later, on any
// machine. With no steps in its Plan, nothing needs doing.
type Proposal struct {
	Format int       `json:"cutover_plan"`
	ID     string    `json:"id"`
	Made   time.Time `json:"made"`
	// Table is for the program that saves it: an Engine does not know its store's name.
	Table string `json:"table,omitempty"`
	Title string `json:"title"`
	// Message is that of the Actor who made the plan. Apply records it, unless its own Actor has one.
	Message string `json:"message,omitempty"`
	// Spec has the image and the template's version resolved.
	Spec  Spec  `json:"spec"`
	Plan  Plan  `json:"plan"`
	Needs Needs `json:"needs"`
	// Basis is what must still hold for it to be applied.
	Basis map[string]string `json:"basis"`
	// BootLimit is the Draft's. It is not saved, since Apply works it out again.
	BootLimit time.Duration `json:"-"`
}

// Plan runs preflight and says what Deploy would do. It changes nothing.
func (e *Engine) Plan(ctx context.Context, spec Spec) (*Proposal, error) {
	spec, err := e.withGates(spec).prepared()
	if err != nil {
		return nil, err
	}
	h := e.holder(spec.Service, token())
	record, err := h.load(ctx)
	if err == nil {
		err = h.checkLockBeside(ctx, record, spec)
	}
	if err == nil {
		err = cmp.Or(h.checkPlannable(record), h.checkReturn(ctx, spec))
	}
	if err != nil {
		return nil, err
	}
	draft, err := read(ctx, h, func() (*Draft, error) { return h.plan(ctx, record, spec) })
	if err != nil {
		return nil, err
	}
	h.warnOfSessionEnd(spec, &draft.Plan)
	h.announcePlan(draft)
	return &Proposal{
		Format: formatFor(spec, draft.Plan), ID: token(), Made: h.Clock.Now(), Title: planTitle(spec.Service, draft),
		Spec: draft.Resolved, Plan: draft.Plan, Needs: draft.Needs, Basis: basisOf(record, draft),
		BootLimit: draft.BootLimit, Message: h.Actor.Tidied().Message,
	}, nil
}

// UnfinishedError is in the chain of Plan's error when an earlier release has to end first.
type UnfinishedError struct {
	Release *Release
	refusal error
}

func (e *UnfinishedError) Error() string { return e.refusal.Error() }
func (e *UnfinishedError) Unwrap() error { return e.refusal }

// checkPlannable refuses to plan on top of a release whose ending is not known.
func (h *holder) checkPlannable(record *Record) error {
	switch release := record.Release; {
	case release.moving() && h.lockedOut(record):
		return &UnfinishedError{release, busy(record)}
	case release.mustEndFirst():
		const message = "%s End it first, with `cutover resume %s` or `cutover abort %[2]s`"
		return &UnfinishedError{release, Refuse(message, describeUnfinished(release), h.service)}
	}
	return nil
}

const latestRelease = "its latest release"

func basisOf(record *Record, draft *Draft) map[string]string {
	basis := map[string]string{latestRelease: releaseID(record)}
	maps.Copy(basis, draft.Basis)
	return basis
}

func releaseID(record *Record) string {
	if record.Release == nil {
		return ""
	}
	return cmp.Or(record.Release.Follows, record.Release.ID)
}

// Apply runs exactly what a Proposal says, or refuses if the service has moved
// on since. Repeating it goes on with the release that it began, or reports its ending.
func (e *Engine) Apply(ctx context.Context, proposal *Proposal) (*Release, error) {
	spec := proposal.Spec
	if proposal.Format < ProposalFormat || proposal.Format > LatestFormat {
		return nil, Refuse(
			"the plan has format %d and this build reads up to %d: apply it with the build that made it, or make it again",
			proposal.Format,
			LatestFormat,
		)
	}
	if err := spec.check(); err != nil {
		return nil, err
	}
	h := e.holder(spec.Service, token())
	h.proposal, h.Actor.Message = proposal.ID, cmp.Or(h.Actor.Tidied().Message, proposal.Message)
	if err := h.checkHasGates(spec); err != nil {
		return nil, err
	}
	if h.lacksCheck(spec) {
		return nil, Refuse(
			"the plan has a check, which a file never holds: give apply every --check that plan was given",
		)
	}
	if err := h.checkReturn(ctx, spec); err != nil {
		return nil, err
	}
	h.returns = h.ReturnAtPause
	if err := h.checkHooksOfPlan(spec); err != nil {
		return nil, err
	}
	record, err := h.loadUnheld(ctx)
	switch {
	case err != nil:
		return nil, err
	case record.Release != nil && record.Release.Proposal == proposal.ID && proposal.ID != "":
		return h.resume(ctx, record)
	case releaseID(record) != proposal.Basis[latestRelease]:
		return nil, movedOn(spec.Service, latestRelease)
	}
	if err := h.checkPlannable(record); err != nil {
		return nil, err
	}
	return h.planAndRun(ctx, record, &spec, "Apply this plan to "+spec.Service+"?", func() (*Draft, error) {
		draft, err := h.plan(ctx, record, spec)
		if err != nil {
			return nil, err
		}
		return draft, proposal.checkStillTrue(basisOf(record, draft), draft.Plan)
	})
}

func (p *Proposal) checkStillTrue(basis map[string]string, plan Plan) error {
	otherAccount := plan.Account != "" && p.Plan.Account != "" && plan.Account != p.Plan.Account
	if plan.Region != p.Plan.Region || otherAccount {
		return Refuse(
			"the plan is for account %s in %s, and this is account %s in %s: check --profile and --region",
			p.Plan.Account, p.Plan.Region, plan.Account, plan.Region)
	}
	var changed []string
	for _, fact := range slices.Sorted(maps.Keys(basis)) {
		if basis[fact] != p.Basis[fact] {
			changed = append(changed, fact)
		}
	}
	// The steps' own words are not compared, since they have sizes in them.
	if samePlan := plan.Version == p.Plan.Version && plan.Green == p.Plan.Green; len(changed) == 0 && !samePlan {
		changed = []string{"what a release would do"}
	}
	if len(changed) > 0 {
		return movedOn(p.Spec.Service, changed...)
	}
	return nil
}

func movedOn(service string, facts ...string) error {
	return Refuse(
		"%s has moved on since the plan was made. What has changed: %s. Repeat the `cutover plan` command that made it",
		service, strings.Join(facts, ", "))
}
