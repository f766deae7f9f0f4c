// Package fleet releases many services as one run, within the quotas and rate
// limits of their accounts. The run only decides when each release begins: the
// releases themselves are ordinary ones, with their own records and leases.
//
// It may import internal/app and all below it, but not the command line, the scenarios or the
// simulator.
package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/aws/headroom"
	"github.com/cutover/cutover/orchestrator"
)

// The versions of a stored run. LatestFormat is written only where a build that
// reads Format, and drops the fields that it does not know, would release something else.
const (
	Format       = 1
	LatestFormat = 2
)

// Run is the latest attempt to release one set of services. Its JSON, and a
// Member's, are a stored format.
type Run struct {
	Format int `json:"format"`
	// Key stands for the set of services, and Asked for all that was asked of them.
	Key      string `json:"key"`
	Asked    string `json:"asked"`
	ID       string `json:"id"`
	Revision int64  `json:"revision"`
	Policy   Policy `json:"policy"`
	// Size is the number of Members. It is 0 until they are all stored.
	Size int `json:"size"`

	// Actor is who last ran its deploy.
	Actor *orchestrator.Actor `json:"actor,omitempty"`

	StartedBy string    `json:"started_by"`
	Started   time.Time `json:"started"`
	Saved     time.Time `json:"saved"`
	Ended     time.Time `json:"ended,omitzero"`

	Lease orchestrator.Lease `json:"lease"`
	// Execution is the state machine's, for a run that was left to the Lambda.
	Execution string `json:"execution,omitempty"`
	// Abort is why the run is to stop, and AbortedBy who asked. A process without the lease may set them.
	Abort     string              `json:"abort,omitempty"`
	AbortedBy *orchestrator.Actor `json:"aborted_by,omitempty"`
	// Answer may be set without the lease too. TakesAnswers is dropped by a build that would not obey one.
	Answer       *Answer `json:"answer,omitempty"`
	TakesAnswers bool    `json:"takes_answers,omitempty"`
	Pause        *Pause  `json:"pause,omitempty"`
	// Stalled says that every release under way is paused, and that no other can begin.
	Stalled bool `json:"stalled,omitempty"`
	// All is the Request's.
	All bool `json:"all,omitempty"`
	// Warned is when the team was last told of long waits.
	Warned time.Time `json:"warned,omitzero"`
	// Quotas carries a detached run's count of the headroom from one turn to the next.
	// Roles is how its Lambda reaches the other stacks. Both are by Place.where.
	Quotas map[string]*Quotas `json:"books,omitempty"`
	Roles  map[string]string  `json:"roles,omitempty"`

	// Members are in the order in which they may begin.
	Members []*Member `json:"-"`
}

// Quotas is what a run knows of one account and region.
type Quotas struct {
	Headroom headroom.Headroom `json:"ledger"`
	Measured time.Time         `json:"measured,omitzero"`
	// Outdated asks for an early reading.
	Outdated bool `json:"outdated,omitempty"`
	// Idle is since when no release of the run has been under way there.
	Idle time.Time `json:"idle,omitzero"`
}

// Member is one service's part in a run.
type Member struct {
	Service
	// Stage counts the waves, and the regions within each, from 0.
	Stage int   `json:"stage"`
	State State `json:"state"`
	// Message says what it waits for, or how it ended.
	Message string                `json:"message,omitempty"`
	Advice  []orchestrator.Advice `json:"advice,omitempty"`
	Version string                `json:"version,omitempty"`
	// Blue is the group that it replaces. TakesOver says that the Lambda could not do so untagged.
	Blue      string `json:"blue,omitempty"`
	TakesOver bool   `json:"takes_over,omitempty"`
	// InPlace says that Blue stays, and has its instances replaced.
	InPlace bool `json:"in_place,omitempty"`
	// Marked is the group that the run has tagged for the Lambda, until that tag has been seen to.
	Marked string `json:"marked,omitempty"`
	// Green is the group that its release made live.
	Green string `json:"green,omitempty"`
	// Release and ReleaseID name its release in the service's history, once that has ended.
	Release   int    `json:"release,omitempty"`
	ReleaseID string `json:"release_id,omitempty"`
	// HookMissed says that a live or rolled-back hook failed or was skipped. Its Message says which.
	HookMissed bool `json:"hook_missed,omitempty"`
	// Approval is the promotion of the run that has let it begin.
	Approval *orchestrator.Decision `json:"approval,omitempty"`
	// Hold is set while its release is paused.
	Hold Hold `json:"hold,omitzero"`
	// Planned is set in the run of a saved plan.
	Planned *Planned `json:"planned,omitempty"`
	// Reverting says that it went live, and is to go back with its wave.
	Reverting bool          `json:"reverting,omitempty"`
	Need      headroom.Need `json:"need,omitzero"`

	// Ready is since when only headroom has kept it waiting, and Began when it was admitted.
	Ready  time.Time `json:"ready,omitzero"`
	Warned bool      `json:"warned,omitempty"`
	Began  time.Time `json:"began,omitzero"`
	Ended  time.Time `json:"ended,omitzero"`
	// Due is when a Running member that no goroutine attends is to be looked at again.
	Due          time.Time `json:"due,omitzero"`
	FailingSince time.Time `json:"failing_since,omitzero"`
	// Doubled is headroom.Holder's, as of the latest poll.
	Doubled bool `json:"doubled,omitempty"`

	// Title and Plan are preflight's, in the process that ran it.
	Title    string             `json:"-"`
	Plan     *orchestrator.Plan `json:"-"`
	proposal *orchestrator.Proposal

	// underWay is the number of its release, once promote has looked.
	underWay int
	// promoted is the last Hold that this process has answered, and watcher who has the release since it was left at one.
	promoted Hold
	watcher  orchestrator.Watcher
}

// State says where a Member stands.
type State string

// The states of a Member.
const (
	Waiting State = "waiting"
	Running State = "running"
	Live    State = "live"
	// UpToDate needed no release.
	UpToDate State = "up_to_date"
	// Skipped never began, because of another's failure.
	Skipped State = "skipped"
	// Reverted was rolled back with its wave.
	Reverted State = "reverted"

	Refused     State = "refused"
	RolledBack  State = "rolled_back"
	NeedsPerson State = "needs_person"
	Busy        State = "busy"
	// Unfinished was given up on while AWS did not answer, and can be resumed.
	Unfinished State = "unfinished"
)

// Over reports whether the run has nothing more to do for it.
func (s State) Over() bool { return s != Waiting && s != Running }

// Good reports whether the version that was asked for serves.
func (s State) Good() bool { return s == Live || s == UpToDate }

// Failed leaves out what only followed from another's failure.
func (s State) Failed() bool {
	followedAnother := s == Skipped || s == Reverted
	return s.Over() && !s.Good() && !followedAnother
}

// The types of event that a run adds to those of its releases.
const (
	// EventChecked follows the preflight of each service.
	EventChecked orchestrator.EventType = "checked"
	// EventService is a change of a member's State, or of what it waits for.
	EventService orchestrator.EventType = "service"
	// EventLongWait names the services that have waited too long.
	EventLongWait orchestrator.EventType = "long_wait"
	// EventSummary is a run's last.
	EventSummary orchestrator.EventType = "summary"
)

// Name is the service's.
func (s Service) Name() string { return s.Spec.Service }

// formatNeeded never falls, since a run may be saved without its Members.
func (r *Run) formatNeeded() int {
	if r.Policy.PauseBetween != "" || slices.ContainsFunc(r.Members, (*Member).usesLatestFormat) {
		return LatestFormat
	}
	return max(r.Format, Format)
}

func (m *Member) usesLatestFormat() bool {
	release := orchestrator.Release{Spec: m.Spec, Plan: orchestrator.Plan{InPlace: m.InPlace}}
	// One that was refused, or had an unfinished release, has no plan to say whether it is in place.
	asked := m.Spec.InPlace != nil || m.Spec.Surge != nil
	return asked || m.Spread || m.Planned != nil || release.FormatNeeded() > orchestrator.Format
}

// superseded reports whether what the member left in the group no longer serves, or is being replaced.
func (m *Member) superseded(group string, record *orchestrator.Record) bool {
	latest := record.Release
	switch {
	case record.Live == nil || record.Live.Group != group:
		return true
	case record.InPlace():
		// The group keeps its name, so only the release can tell.
		return latest == nil || cmp.Or(latest.Follows, latest.ID) != m.ReleaseID
	default:
		return latest.Unfinished() && latest.Plan.Kind != orchestrator.KindRetire
	}
}

// Event describes the member as it stands.
func (m *Member) Event(now time.Time) orchestrator.Event {
	return orchestrator.Event{
		Time: now, Type: EventService, Service: m.Name(), Region: m.Region(), Release: m.Release,
		State: orchestrator.State(m.State), Message: m.Message, Advice: m.Advice,
	}
}
