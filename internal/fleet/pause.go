package fleet

import (
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// This file has a run's own pause, before a wave or a region.

// Boundary is where a run waits for a person.
type Boundary string

// The choices. A later wave begins its regions anew, so BetweenRegions pauses there too.
const (
	BetweenWaves   Boundary = "waves"
	BetweenRegions Boundary = "regions"
)

// boundaries go from the fewest pauses to the most.
var boundaries = []Boundary{"", BetweenWaves, BetweenRegions}

// covers reports whether it pauses wherever the other does.
func (b Boundary) covers(other Boundary) bool {
	return slices.Index(boundaries, b) >= slices.Index(boundaries, other)
}

// Pause is a run's latest wait before a stage. It stays once it is over.
type Pause struct {
	ID string `json:"id"`
	// Stage is the one that waits, and Before its name. Cleared is the last that could begin without this pause.
	Stage   int    `json:"stage"`
	Before  string `json:"before"`
	Cleared int    `json:"cleared"`
	// Release and Region name, in a run of one service, the release that the pause follows.
	Release int       `json:"release,omitempty"`
	Region  string    `json:"region,omitempty"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	// Approval may be set by a process without the lease.
	Approval *orchestrator.Decision `json:"approval,omitempty"`
	// Told is the latest event about it that the team has been sent.
	Told orchestrator.EventType `json:"told,omitempty"`
}

func (p *Pause) unanswered() bool { return p != nil && p.Approval == nil }

// Paused reports whether the run waits for promote before a wave or a region.
func (r *Run) Paused() bool {
	return r.Pause.unanswered() && r.Abort == "" && r.Ended.IsZero() && r.firstHeld() != nil
}

// cleared is the last stage that needs no further approval.
func (r *Run) cleared() (stage int) {
	if r.Pause.unanswered() {
		stage = r.Pause.Cleared
	} else if r.Pause != nil {
		stage = r.Pause.Stage
	}
	for _, m := range r.Members {
		if !m.Began.IsZero() {
			stage = max(stage, m.Stage)
		}
	}
	return stage
}

// firstHeld is the member whose turn it would be but for a pause, or nil. Earlier stages
// that needed no release do not lift it: else to repeat a deploy would be to approve it.
func (r *Run) firstHeld() *Member {
	next := slices.IndexFunc(r.Members, func(m *Member) bool { return !m.State.Over() })
	if next < 0 || r.Policy.PauseBetween == "" {
		return nil
	}
	if m := r.Members[next]; r.crosses(r.cleared(), m) {
		return m
	}
	return nil
}

// before is the member that precedes one of a later stage.
func (r *Run) before(m *Member) *Member { return r.Members[slices.Index(r.Members, m)-1] }

// crosses reports whether a boundary lies between a stage and a later member.
func (r *Run) crosses(stage int, m *Member) bool {
	from := slices.IndexFunc(r.Members, func(m *Member) bool { return m.Stage == stage })
	switch {
	case m.Stage <= stage || from < 0:
		return false
	case r.Policy.PauseBetween == BetweenWaves:
		return m.Wave != r.Members[from].Wave
	default:
		return r.Policy.PauseBetween == BetweenRegions
	}
}

// Crosses reports whether the request's services lie on both sides of such a boundary.
func (r Request) Crosses(boundary Boundary) bool {
	members, _ := r.members() // none, if it has a fault
	run := Run{Policy: Policy{PauseBetween: boundary}, Members: members}
	return len(run.PausesAhead()) > 0
}

// PausesAhead names what a run that has not begun would pause before.
func (r *Run) PausesAhead() (names []string) {
	cleared := 0
	for _, m := range r.Members {
		if m.State == Waiting && r.crosses(cleared, m) {
			names, cleared = append(names, r.pauseName(m)), m.Stage
		}
	}
	return names
}

// ApprovedBefore yields the name of each pause that was approved, in order, with its approval.
func (r *Run) ApprovedBefore(yield func(string, *orchestrator.Decision) bool) {
	var latest time.Time
	for _, m := range r.Members {
		if m.Approval != nil && m.Approval.Time.After(latest) {
			if latest = m.Approval.Time; !yield(r.pauseName(m), m.Approval) {
				return
			}
		}
	}
}

func (r *Run) pauseName(m *Member) string {
	switch {
	case r.Policy.PauseBetween == BetweenWaves:
		return fmt.Sprint("wave ", m.Wave)
	case r.Members[0].Wave == r.Members[len(r.Members)-1].Wave:
		return m.Place.Region
	default:
		return m.stageName()
	}
}

// approvalOf is what let the member's stage begin, or nil.
func (r *Run) approvalOf(m *Member) *orchestrator.Decision {
	if r.Pause == nil || r.Pause.Approval == nil || m.Stage < r.Pause.Stage {
		return m.Approval
	}
	return r.Pause.Approval
}
