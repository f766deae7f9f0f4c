package state

import (
	"slices"
	"strings"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// InPlace is the state of a release whose two sides are instances of one group, which stays its owner's.
type InPlace struct {
	// Own is the group's sizes without the release. Own.Desired counts only with OwnDesired.
	Own        orchestrator.Capacity `json:"own"`
	OwnDesired bool                  `json:"own_desired,omitempty"`
	// LeastSurge is what the surge must be to make room for an old instance.
	LeastSurge int `json:"least_surge,omitempty"`
	// AllAtOnce says that the surge is 100%, so that green never needs a second batch.
	AllAtOnce bool `json:"all_at_once,omitempty"`
	// Parks says that old instances go into standby before the point of no return.
	Parks bool `json:"parks,omitempty"`

	// Prepared says that the group may have been changed, and Restored that it has been given back.
	Prepared bool `json:"prepared,omitempty"`
	Restored bool `json:"restored,omitempty"`
	// InBatch says that the present batch has been given its size.
	InBatch bool `json:"in_batch,omitempty"`
	// TurnedBack says that the way back has begun, and Exchanged that it has left only old instances.
	TurnedBack bool `json:"turned_back,omitempty"`
	Exchanged  bool `json:"exchanged,omitempty"`
	// Progressed is the latest sign that instances are being exchanged.
	Progressed time.Time `json:"progressed,omitzero"`

	GroupVersion
	HeldSizes
	SetAside
	Moves
}

// GroupVersion is what the group launches.
type GroupVersion struct {
	// Owners is the owner's setting, which may be $Latest or $Default. OwnerChanged says that it is newer than the release.
	Owners       cloud.TemplateRef `json:"owners"`
	OwnerChanged bool              `json:"owner_changed,omitempty"`
	// Old launches blue's version, and is empty if nothing can. OldCopy, if set, must be made from it first.
	Old     cloud.TemplateRef `json:"old,omitzero"`
	OldCopy *TemplateCopy     `json:"old_copy,omitempty"`
	// BlueVersions are those that make a later instance blue.
	BlueVersions []cloud.TemplateRef `json:"blue_versions,omitempty"`
	// Settings lists what the group has been set to, the latest last. SetAt is zero until AWS has accepted that.
	Settings []cloud.TemplateRef `json:"settings"`
	SetAt    time.Time           `json:"set_at,omitzero"`
	// Stranger is an instance that was launched with neither side's version.
	Stranger string `json:"stranger,omitempty"`
}

// Setting is what the group was last set to, or was about to be.
func (v *GroupVersion) Setting() cloud.TemplateRef { return v.Settings[len(v.Settings)-1] }

// OldTemplate launches blue's version. It is empty if nothing can, or nothing can yet.
func (v *GroupVersion) OldTemplate() cloud.TemplateRef {
	if v.OldCopy != nil {
		return v.OldCopy.Ref
	}
	return v.Old
}

// HeldSizes is the group's sizes while the release holds them.
type HeldSizes struct {
	// Size is the capacity to hold, parked instances left out.
	Size int `json:"size"`
	// Expected has the sizes that a read may show with no change by anyone else, the latest last.
	Expected []ExpectedSizes `json:"expected"`
	// ResizedAt is when the latest was asked for.
	ResizedAt time.Time `json:"resized_at,omitzero"`
}

// ExpectedSizes is sizes that the group has had, or may have been given.
type ExpectedSizes struct {
	orchestrator.Capacity
	// Replaced is when a later change is known to have been accepted.
	Replaced time.Time `json:"replaced,omitzero"`
}

// Latest is the sizes that the group was last given, or was about to be.
func (h *HeldSizes) Latest() orchestrator.Capacity { return h.Expected[len(h.Expected)-1].Capacity }

// EarlierMinimums is the minimum sizes from before the latest, which a stale read may still show.
func (h *HeldSizes) EarlierMinimums() (minimums []int) {
	for _, sizes := range h.Expected[:len(h.Expected)-1] {
		minimums = append(minimums, sizes.Min)
	}
	return minimums
}

// LatestInDoubt reports whether the sizes before the latest may still be in force.
func (h *HeldSizes) LatestInDoubt() bool {
	return len(h.Expected) > 1 && h.Expected[len(h.Expected)-2].Replaced.IsZero()
}

// Confirm notes that the latest sizes are in force.
func (h *HeldSizes) Confirm(now time.Time) {
	for i := range h.Expected[:len(h.Expected)-1] {
		if h.Expected[i].Replaced.IsZero() {
			h.Expected[i].Replaced = now
		}
	}
}

// SetAside is what the release has changed for its own length only.
type SetAside struct {
	// Suspended lists the processes that it has suspended, or was about to.
	Suspended []string `json:"suspended,omitempty"`
	Resumed   bool     `json:"resumed,omitempty"`
	// Pool is the warm pool's settings. PoolTouched and PoolGone say how far its deletion has come.
	Pool        *cloud.PoolSettings `json:"pool,omitempty"`
	PoolTouched bool                `json:"pool_touched,omitempty"`
	PoolGone    bool                `json:"pool_gone,omitempty"`
	// PoolSeenAt is when the pool was found. A stale read may still show the time before it was made.
	PoolSeenAt time.Time `json:"pool_seen_at,omitzero"`
	// Protection is what it has set. Exposed lists the instances whose group's own protection it has cleared.
	Protection
	Exposed []string `json:"exposed,omitempty"`
}

// Moves is what has been done to single instances.
type Moves struct {
	// Parked lists those that the release has put in standby, or was about to.
	Parked       []string  `json:"parked,omitempty"`
	ParkedAt     time.Time `json:"parked_at,omitzero"`
	ParkRefusals int       `json:"park_refusals,omitempty"`
	// JustParked is those of them that were parked at ParkedAt, which a stale read may still show as healthy.
	JustParked []string `json:"just_parked,omitempty"`
	// Returned lists those that it has taken out of standby, and not yet seen healthy.
	Returned   []string  `json:"returned,omitempty"`
	ReturnedAt time.Time `json:"returned_at,omitzero"`
	// Ended lists those that were lately seen ending, or told to, whatever a stale read says.
	Ended   []string  `json:"ended,omitempty"`
	EndedAt time.Time `json:"ended_at,omitzero"`
	// OldEnded says that old instances have been ended, so that a way back must launch.
	OldEnded bool `json:"old_ended,omitempty"`
	// Unserved lists the new instances that provably never took a request.
	Unserved []string `json:"unserved,omitempty"`
	// HooksStay says that AWS has refused to let such an instance past a termination hook.
	HooksStay bool `json:"hooks_stay,omitempty"`
	// ForZones counts the instances beyond the need that were launched so that no zone loses its last.
	ForZones int `json:"for_zones,omitempty"`
}

// Part makes a Side some of the instances of a group, which is never changed as a whole.
type Part struct {
	Instances []string `json:"instances"`
}

// IsParked reports whether an instance is in standby, or on its way there.
func IsParked(i cloud.Instance) bool {
	return i.Lifecycle == cloud.Standby || i.Lifecycle == cloud.EnteringStandby
}

// IsLaunching reports whether an instance has yet to come into service.
func IsLaunching(i cloud.Instance) bool { return strings.HasPrefix(i.Lifecycle, cloud.Pending) }

// IsActive reports whether an instance counts toward its group's desired capacity.
func IsActive(i cloud.Instance) bool { return i.Lifecycle == cloud.InService || IsLaunching(i) }

// IsLeaving reports whether an instance is being terminated or detached.
func IsLeaving(i cloud.Instance) bool { return !IsActive(i) && !IsParked(i) }

// SortArrivals gives each instance that is new to the release to the side whose version it runs.
func (st *State) SortArrivals(g *cloud.Group) {
	known := map[string]bool{}
	for _, s := range st.Sides() {
		for _, id := range s.Part.Instances {
			known[id] = true
		}
	}
	for _, instance := range g.Instances {
		if known[instance.ID] {
			continue
		}
		side := st.Green
		if st.Blue != nil && st.launchedAsBlue(instance.Template) {
			side = st.Blue
		} else if st.Blue != nil && IsActive(instance) && instance.Template != st.GreenTemplate() {
			st.InPlace.Stranger = instance.ID
		}
		if side != nil {
			side.Part.Instances = append(side.Part.Instances, instance.ID)
		}
	}
}

func (st *State) launchedAsBlue(version cloud.TemplateRef) bool {
	p := st.InPlace
	if version == st.GreenTemplate() {
		// Under --force both sides have one version, and only the time tells them apart.
		return p.TurnedBack && version == p.OldTemplate()
	}
	fromPool := p.Pool != nil && !p.PoolGone
	return fromPool || version.ID == "" || version == p.OldTemplate() || slices.Contains(p.BlueVersions, version)
}

// Surge is the most extra capacity that the release may have now.
func (st *State) Surge(spec orchestrator.Spec) int {
	if surge := spec.SurgeOrDefault().Of(st.RequiredCapacity); surge > 0 {
		return max(surge, st.InPlace.LeastSurge)
	}
	return 0
}

// Trial is the first traffic weights of a release in place, which run on a temporary group.
// It is a weighted release of its own, with the owner's whole group as blue, and is always undone.
type Trial struct {
	State
	// Undone counts the parts of it that have been taken down after it passed. Over says that all have.
	Undone int  `json:"undone,omitempty"`
	Over   bool `json:"over,omitempty"`
	// TakenIn says that what it did to the group's sizes is known to the release in place.
	TakenIn bool `json:"taken_in,omitempty"`
}
