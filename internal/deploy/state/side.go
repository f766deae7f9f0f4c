package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
)

// Ending reports whether the group's instances have been told to end.
func (s *Side) Ending() bool { return s.Phase() >= Emptying }

// Strangers lists attachments that someone else gave the group during the release.
func Strangers(g *cloud.Group, s *Side) []string {
	return slices.DeleteFunc(slices.Concat(g.TargetGroups, g.OtherBalancers), func(arn string) bool {
		return slices.Contains(s.TargetGroups, arn)
	})
}

// Side is one group or a part of one, and what this release has done to it.
type Side struct {
	Name string `json:"name"`
	// HandedOver and Release prove ownership: the ARN of a group that the user
	// gave us, or the release tag of one that this release makes.
	HandedOver   string   `json:"handed_over,omitempty"`
	Release      string   `json:"release,omitempty"`
	TargetGroups []string `json:"target_groups,omitempty"`

	// Part is nil for a whole group.
	Part *Part `json:"part,omitempty"`

	// Grown is when it was last created, enlarged or attached, or about to be.
	// For a while after that, reads may show less than there is.
	Grown   time.Time `json:"grown,omitzero"`
	Created bool      `json:"created,omitempty"`
	Seen    bool      `json:"seen,omitempty"`
	// Missing counts the latest reads in a row that did not list it.
	Missing int  `json:"missing,omitempty"`
	Gone    bool `json:"gone,omitempty"`

	// Early marks a leftover that must leave before green comes, and Kept one that was kept for a rollback.
	Early bool `json:"early,omitempty"`
	Kept  bool `json:"kept,omitempty"`

	HeldMinimum
	Protection
	Attachment
	Removal
}

// HeldMinimum is the minimum size that keeps a side from scaling in.
type HeldMinimum struct {
	// Asked is the minimum that we last asked for, and Held the last that AWS
	// is known to have accepted.
	Asked  int       `json:"asked,omitempty"`
	Held   int       `json:"held,omitempty"`
	HeldAt time.Time `json:"held_at,omitzero"`
	// Unconfirmed holds the minimums asked for between those two, which may have landed.
	Unconfirmed []int `json:"unconfirmed,omitempty"`
	// Inherited says that an abandoned release left its minimum raised.
	Inherited bool `json:"inherited,omitempty"`
}

// Protection is the scale-in protection that the release has set.
type Protection struct {
	// Protected lists the instances that we protected, or tried to.
	// ProtectedAt is zero until AWS has accepted the latest.
	Protected   []string  `json:"shielded,omitempty"`
	ProtectedAt time.Time `json:"shielded_at,omitzero"`
}

// Attachment is how far requests have left a side.
type Attachment struct {
	// Balancer is set when weights, and not its attachment, decide whether it
	// gets requests. They left it at Unrouted, and the last may come until IdleAt.
	Balancer string    `json:"balancer,omitempty"`
	Unrouted time.Time `json:"unrouted,omitzero"`
	IdleAt   time.Time `json:"idle_at,omitzero"`
	// SeveralPlaces is set if that holds for more than one target group. Read it with Places.
	SeveralPlaces []Place `json:"several_places,omitempty"`
	// Dropped says that a target group of its was taken out of a sticky rule.
	Dropped bool `json:"dropped,omitempty"`

	// DetachTried is set before a detach and Detached after it.
	DetachTried time.Time `json:"detach_tried,omitzero"`
	Detached    time.Time `json:"detached,omitzero"`
	// LeftServing says that it had healthy targets when it was detached.
	LeftServing bool      `json:"left_serving,omitempty"`
	AttachTried time.Time `json:"attach_tried,omitzero"`
	Reattached  bool      `json:"reattached,omitempty"`
}

// Removal is how far a side's deletion has come.
type Removal struct {
	// Emptied is when its sizes were set to zero.
	Emptied time.Time `json:"emptied,omitzero"`
	// Progressed is the latest sign that the removal is moving.
	Progressed     time.Time `json:"progressed,omitzero"`
	DeleteAccepted bool      `json:"delete_accepted,omitempty"`
}

// Phase is where a side stands in its life, as far as this release has taken it.
type Phase int

// The phases, in their order. A rollback can take a side from Draining back to Attached.
const (
	// Planned has not been asked of AWS yet.
	Planned Phase = iota
	// Attached is in its target groups, if it has any, and may be serving.
	Attached
	// Draining has been detached, and still has its instances.
	Draining
	// Emptying has been scaled to zero.
	Emptying
	// Deleting has had its deletion accepted.
	Deleting
)

// Phase follows from the stored times, so that older records have one too.
func (s *Side) Phase() Phase {
	switch {
	case s.DeleteAccepted:
		return Deleting
	case !s.Emptied.IsZero():
		return Emptying
	case !s.Detached.IsZero():
		return Draining
	case !s.Grown.IsZero():
		return Attached
	default:
		return Planned
	}
}

// Owns reports whether a group of this side's name is really this side.
func (s *Side) Owns(service string, g *cloud.Group) bool {
	if s.HandedOver != "" {
		return g.ARN == s.HandedOver
	}
	return g.Tag(tags.Service) == service && (s.Release == "" || g.Tag(tags.Release) == s.Release)
}

// GroupName is the name of the group that a release creates.
func GroupName(service string, number int) string { return fmt.Sprintf("%s-v%03d", service, number) }

// KnownByTags reports whether a group of its name, without our tags, must be this one with its tags taken off.
func (s *Side) KnownByTags() bool { return s.Seen && s.HandedOver == "" && !s.DeleteAccepted }
