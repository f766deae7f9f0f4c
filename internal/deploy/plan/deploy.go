package plan

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/preflight"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/internal/deploy/settings"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/orchestrator"
)

// planner builds one release's plan and its first state.
type planner struct {
	preflight.Candidate
	*observe.ServiceResources
	// config is what green is to get from blue.
	config settings.GroupConfig
	// named is --target-group-pair, resolved. pair has their ARNs, and the remembered pairs that still hold.
	named     []cloud.TargetGroup
	pair      []string
	hasLambda bool
	// noCognito is set once the load balancer's rules have been read, and none has such an action.
	noCognito bool
	// templateNames has the name of each launch template of cutover's own, by its id.
	templateNames map[string]string
	// standingWarnings hold even when there is nothing to do.
	standingWarnings []string
	// back is set for a rollback.
	back *wayBack

	// In place, launches is the version that the owner has given the group, remembered is the
	// record's Live, and recalled lists the parked instances that a rollback returns to service.
	launches   cloud.Template
	remembered *orchestrator.Live
	recalled   []string
}

func newPlanner(
	account observe.Account,
	svc *observe.ServiceResources,
	spec orchestrator.Spec,
	kind orchestrator.Kind,
) *planner {
	return &planner{
		ServiceResources: svc,
		Candidate: preflight.Candidate{
			Account: account,
			Spec:    spec,
			Now:     account.Clock.Now(),
			Plan:    orchestrator.Plan{Kind: kind},
		},
	}
}

// Deploy plans a release of spec.
func Deploy(
	ctx context.Context,
	account observe.Account,
	record *orchestrator.Record,
	spec orchestrator.Spec,
) (*Outline, error) {
	if record.InPlace() {
		spec.From = cmp.Or(spec.From, record.Live.Group)
	}
	svc, err := account.Discover(ctx, record, spec.From)
	if err == nil {
		err = checkCaughtUp(svc, account.Clock.Now())
	}
	if err != nil {
		return nil, err
	}
	p := newPlanner(account, svc, spec, orchestrator.KindDeploy)
	switch inPlace := *cmp.Or(spec.InPlace, new(record.InPlace())); {
	case inPlace:
		return p.draftInPlace(ctx)
	case spec.Surge != nil:
		return nil, orchestrator.Refuse("--surge is for a release in place: add --in-place, or leave it out")
	case record.InPlace():
		if err := p.handOver(); err != nil {
			return nil, err
		}
	}
	return p.draft(ctx)
}

func (p *planner) draft(ctx context.Context) (*Outline, error) {
	if err := p.Gather(ctx, p.takeBlue, p.readBlue, p.chooseVersion, p.choosePlacement); err != nil {
		return nil, err
	}
	p.chooseSizes()
	p.chooseGroupTags()
	if canary := p.Spec.Canary; canary != nil {
		p.State.Stage = &state.Stage{Least: *canary}
	}
	draft := orchestrator.Draft{Resolved: p.resolved(), Basis: p.basis()}
	if len(p.Refusals) == 0 && p.alreadyLive() {
		p.Plan.Account, p.Plan.Region, _ = p.Cloud.Inventory.Caller(ctx) // only for the reader
		p.Plan.Warnings, p.Plan.Idle = p.standingWarnings, p.Blue.Desired == 0
		p.warnOfOffered()
		p.warnOfStrays()
		draft.Plan, draft.Needs = p.Plan, p.needs()
		return &Outline{Draft: draft}, nil
	}
	p.Plan.Warnings = append(p.Plan.Warnings, p.standingWarnings...)
	p.warnOfOffered()
	var err error
	if draft.Number, err = p.nameGreen(ctx); err != nil {
		return nil, err
	}
	p.planFirstBoot()
	if err := p.Gather(ctx, p.findRetiring, p.planShift, p.findLeftovers, p.CheckGates, p.checkMetrics, p.findLambda,
		p.planKeepFailed, p.Check, p.planAlarms); err != nil {
		return nil, err
	}
	if len(p.Refusals) > 0 {
		return nil, p.Refusal()
	}
	p.noteCourse()
	p.noteWhatIsSpecial()
	p.listChanges()
	p.listDifferences()
	p.markReshaped()
	draft.Plan, draft.Live, draft.Needs, draft.Runs = p.Plan, p.live(), p.needs(), p.runs()
	hasPolicies := len(p.config.Names(cloud.Policy, cloud.Forecast)) > 0
	stillLeaving := p.ReleaseIsUnfinished() && p.Earlier.LeavesInPlace && p.Record.Release.Plan.Blue == p.Plan.Blue
	p.State.LeavesInPlace = p.Blue != nil && (p.remembered != nil || stillLeaving)
	marksBlue := p.hasLambda && p.Blue != nil && p.State.Blue.HandedOver != ""
	p.State.MarkInDoubt = marksBlue && (p.JustEnded(p.Now) || p.ReleaseIsUnfinished())
	return &Outline{
		State: &p.State, Draft: draft, Spec: p.Spec, SourceName: p.describeSource(), MarksBlue: marksBlue,
		// With no held minimum, a policy could scale green in before it has proven itself.
		ScalesWhileBooting: hasPolicies && !p.State.Retiring,
	}, nil
}

func (p *planner) checkMetrics(ctx context.Context) error { return p.CheckMetrics(ctx, p.Observed) }

// checkCaughtUp keeps a release from copying the temporary sizes of the one
// that has just ended, from a stale read.
func checkCaughtUp(svc *observe.ServiceResources, now time.Time) error {
	last, live := svc.Record.Release, svc.Record.Live
	if live == nil || !svc.JustEnded(now) {
		return nil
	}
	if last.Unfinished() || last.Plan.Kind == orchestrator.KindRetire {
		return nil
	}
	if svc.EarlierInPlace != nil {
		return checkGivenBack(svc)
	}
	g, st := svc.OwnedNamed(live.Group), svc.Earlier
	final := st.AsScheduled(st.Final.Min, nil, st.Final.Max)
	sized := g != nil && g.Min == *final.Min && g.Max == *final.Max
	current := sized && g.Guards == st.Guards && sets.Within(st.LateSuspensions, g.Suspended)
	if last.State == orchestrator.StateRolledBack {
		current = g == nil || st.Blue == nil || g.Min == *st.AsScheduled(st.BlueMin, nil, g.Max).Min
	}
	if current {
		return nil
	}
	return fmt.Errorf("AWS does not yet show %s as the last release left it", live.Group)
}

func (p *planner) chooseVersion(ctx context.Context) (err error) {
	p.Source = p.Running
	if p.Spec.LaunchTemplate != "" {
		if p.Source, err = p.NamedTemplate(ctx, p.Spec.LaunchTemplate); err != nil {
			return err
		}
	}
	if p.Source.Ref.ID == "" {
		return nil // the reason has been given
	}
	if err := p.chooseShape(ctx); err != nil {
		return err
	}
	if err := p.chooseAMI(ctx); err != nil {
		return err
	}
	image := cmp.Or(p.Spec.AMI, p.Source.Image)
	if image == "" {
		return orchestrator.Refuse("launch template %s:%s names no AMI: give one with --ami", p.Source.Name,
			p.Source.Ref.Version)
	}
	p.State.Source, p.Plan.Version = p.Source.Ref, describe.Version(p.Green(), image)
	p.State.GreenImage = image
	// An image that comes from a parameter floats, even in a numbered version.
	otherImage := image != p.Source.Image || p.Source.Parameter != ""
	if otherImage || p.reshapes() || p.Spec.CopyTemplate {
		p.State.Copy = state.CopyOf(p.Green(), image)
	}
	return nil
}

// nameGreen takes the next number whose name is free.
func (p *planner) nameGreen(ctx context.Context) (int, error) {
	service, number := p.Spec.Service, p.NextNumber()
	for ; ; number++ {
		name := state.GroupName(service, number)
		taken, err := p.Cloud.Groups.Named(ctx, name)
		if err != nil {
			return 0, err
		}
		if len(taken) == 0 {
			p.Plan.Green, p.State.Green.Name = name, name
			return number, nil
		}
	}
}

func (p *planner) live() *orchestrator.Live {
	if p.Blue == nil {
		return nil
	}
	live := &orchestrator.Live{Group: p.Blue.Name, HandedOver: p.State.Blue.HandedOver}
	if p.Record.Live != nil {
		earlier := p.Record.Live
		live.Capacity, live.Kept, live.Retained = earlier.Capacity, earlier.Kept, earlier.Retained
		wasLive := p.Record.HoldsLive() && earlier.Group == live.Group
		live.Recalled = live.HandedOver != "" && (wasLive || p.KeptEntry(p.Blue) != nil)
	}
	live.SeveralPairs = p.HasSeveralPairs()
	if live.Pair = p.pair; p.pair == nil {
		live.Pair = p.StoredPair()
	}
	return live
}
