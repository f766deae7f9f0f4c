package state

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// State is what the steps store with a release. Its JSON is a released format,
// in which the fields of all its parts stand side by side.
type State struct {
	Blue  *Side `json:"blue,omitempty"`
	Green *Side `json:"green,omitempty"`
	// TargetGroups has those of every side, and Subnets are green's.
	TargetGroups []TargetGroup `json:"target_groups,omitempty"`
	Subnets      []string      `json:"subnets,omitempty"`
	// Shift is nil when green shares blue's target groups.
	Shift *Shift `json:"shift,omitempty"`

	// InPlace is nil when green is a group of its own. Trial is set only with it, under --shift.
	InPlace *InPlace `json:"in_place,omitempty"`
	Trial   *Trial   `json:"trial,omitempty"`

	// LaggingSince is when AWS first said that something new cannot be used yet.
	LaggingSince time.Time `json:"lagging_since,omitzero"`

	// Boot is not used in a Trial, which shares the release's.
	Boot FirstBoot `json:"first_boot,omitzero"`
	// Keeping is nil without --keep-failed. A Trial shares the release's.
	Keeping *Keeping `json:"keeping,omitempty"`

	Versions
	Sizing
	Copying
	Health
	GateReadings
	Diagnosis
	Cleanup
}

// The steps at which a rollback that had to keep green can become a release again.
const (
	FirstJudgingStep        = "wait-health"
	FirstJudgingStepInPlace = "switch-version"
)

// TrialPrefix starts the name of a step that runs on a Trial.
const TrialPrefix = "trial-"

// Copying is how far green has been given blue's settings.
type Copying struct {
	// SourceGroup is the group whose settings green gets: blue, unless blue's own
	// release was abandoned before it had them all.
	SourceGroup string `json:"model,omitempty"`
	// Copied holds a digest of each setting that green has been given, and
	// CopiedAt when the last was. Matched says that green was read back.
	Copied   map[string]string `json:"copied,omitempty"`
	CopiedAt time.Time         `json:"copied_at,omitzero"`
	Matched  bool              `json:"matched,omitempty"`
	// GreenAlarms names the alarms that were made for green, or about to be.
	GreenAlarms []string `json:"green_alarms,omitempty"`
	// Guards and LateSuspensions would hinder the release, so green gets them at the commit.
	Guards          cloud.Guards `json:"guards,omitzero"`
	LateSuspensions []string     `json:"late_suspensions,omitempty"`
	// Hooked says that green gets the Lambda's lifecycle hooks, and Marked when
	// blue was last about to be tagged for the Lambda.
	Hooked bool      `json:"hooked,omitempty"`
	Marked time.Time `json:"marked,omitzero"`
	// MarkInDoubt says that the last release may just have taken that tag off.
	MarkInDoubt bool `json:"mark_in_doubt,omitempty"`
	// ToMark names the leftovers that a destroy has yet to give that tag.
	ToMark []string `json:"to_mark,omitempty"`
	// LeavesInPlace says that blue was released in place, until this release.
	LeavesInPlace bool `json:"leaves_in_place,omitempty"`
}

// Decode returns an empty state for a nil release.
func Decode(r *orchestrator.Release) (*State, error) {
	var st State
	if r == nil {
		return &st, nil
	}
	if err := json.Unmarshal(r.Work, &st); err != nil {
		return nil, orchestrator.Refuse(
			"the record of release %s of %s is damaged (%w): restore it, or delete the item", r.ID, r.Spec.Service,
			err)
	}
	return &st, nil
}

func (st *State) Encode() json.RawMessage {
	data, _ := json.Marshal(st) // plain data
	return data
}

// Sides lists every group that the release is about.
func (st *State) Sides() []*Side {
	return slices.DeleteFunc(append([]*Side{st.Blue, st.Green, st.Survivor}, st.Leftovers...), func(s *Side) bool {
		return s == nil
	})
}

// Role is what a group is to the release, as events name it.
func (st *State) Role(group string) string {
	switch {
	case st.Blue != nil && st.Blue.Name == group:
		return "blue"
	case st.Green != nil && st.Green.Name == group, st.Survivor != nil && st.Survivor.Name == group:
		return "green"
	default:
		return "old"
	}
}

// RoleOf is Role for one of the release's own sides, two of which may be in one group.
func (st *State) RoleOf(s *Side) string {
	switch s {
	case st.Blue:
		return "blue"
	case st.Green, st.Survivor:
		return "green"
	default:
		return "old"
	}
}

// AnyShift is the state of the weights that the release moves at some time, or nil.
func (st *State) AnyShift() *Shift {
	if st.Trial != nil {
		return st.Trial.Shift
	}
	return st.Shift
}

// GreenName is green as a message's subject.
func (st *State) GreenName() string {
	if st.Green.Part != nil {
		return "the new version in " + st.Green.Name
	}
	return st.Green.Name
}
