package orchestrator

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file has the instances that KeepFailed keeps: how they are stored and shown.

// MostFailedInstances is how many a service keeps at a time.
const MostFailedInstances = 3

// FailedInstance is an instance of a failed release that is kept to be looked at, and terminated from Until on.
type FailedInstance struct {
	ID      string    `json:"id"`
	Region  string    `json:"region,omitempty"`
	Release int       `json:"release"`
	Version string    `json:"version,omitempty"`
	Until   time.Time `json:"until"`
	// Changed is when it was last about to be tagged and detached. For a while, reads may show neither.
	Changed time.Time `json:"changed,omitzero"`
	// Trouble is why it could not be terminated, and RetryAt when that is next tried unasked.
	Trouble string    `json:"trouble,omitempty"`
	RetryAt time.Time `json:"retry_at,omitzero"`
}

// FailedInstances is a Record's list of them, oldest first. An instance is on it before it leaves its group.
type FailedInstances struct {
	Instances []FailedInstance `json:"instances"`
}

// List returns a copy. A nil FailedInstances has none.
func (f *FailedInstances) List() []FailedInstance {
	if f == nil {
		return nil
	}
	return slices.Clone(f.Instances)
}

// Session says how to open a session on it.
func (i FailedInstance) Session() Advice {
	command := "aws ssm start-session --target " + i.ID
	if i.Region != "" {
		command += " --region " + i.Region
	}
	return Advice{To: "open a session on the failed instance", Command: command}
}

func (i FailedInstance) label() string {
	return fmt.Sprintf("the failed instance %s of release %d", i.ID, i.Release)
}

func (f *FailedInstances) label() string {
	var labels []string
	for _, instance := range f.Instances {
		labels = append(labels, instance.label())
	}
	return strings.Join(labels, " and ")
}

func (r *Record) keepFailed(instance FailedInstance) {
	list := r.Failed.List()
	if i := slices.IndexFunc(list, func(other FailedInstance) bool { return other.ID == instance.ID }); i >= 0 {
		list[i] = instance
	} else {
		list = append(list, instance)
	}
	r.Failed = &FailedInstances{list}
}

func (r *Record) forgetFailed(id string) {
	list := slices.DeleteFunc(r.Failed.List(), func(i FailedInstance) bool { return i.ID == id })
	if r.Failed = nil; len(list) > 0 {
		r.Failed = &FailedInstances{list}
	}
}

// FailedInstances lists those that the service keeps.
func (r *Run) FailedInstances() []FailedInstance { return r.record.Failed.List() }

// KeepFailed adds an instance to the record, or replaces what that says of it.
func (r *Run) KeepFailed(instance FailedInstance) { r.record.keepFailed(instance) }

// ForgetFailed takes one off the record.
func (r *Run) ForgetFailed(id string) { r.record.forgetFailed(id) }

// Fate is what has become of a FailedInstance.
type Fate int

// The fates of a failed instance.
const (
	// FateUnsure means that it is on its way out of its group, or that reads may not show it as it is.
	FateUnsure Fate = iota
	// FateKept means that it exists, has its tag, and is in no group.
	FateKept
	// FateGone means that it has been terminated.
	FateGone
	// FateInGroup and FateUntagged mean that it is not cutover's to terminate.
	FateInGroup
	FateUntagged
)

// FailureKeeper is a Playbook whose steps may keep a failed instance.
type FailureKeeper interface {
	// FateOf only reads.
	FateOf(ctx context.Context, service string, instance FailedInstance, clock Clock) (Fate, error)
	// Terminate ends an instance whose fate is FateKept. A repeat does no harm.
	Terminate(ctx context.Context, instance FailedInstance) error
}

// FailureStack is a Stack that may be too old for KeepFailed. Any other is taken to know it.
type FailureStack interface {
	// KeepsFailed returns ErrRefused if it can neither keep nor end a failed instance.
	KeepsFailed(ctx context.Context) error
}

// fateWithin keeps a silent AWS from holding up a release or a status.
const fateWithin = 3 * time.Second

func (h *holder) fateOf(ctx context.Context, instance FailedInstance) (Fate, error) {
	keeper, can := h.Playbook.(FailureKeeper)
	if !can {
		return FateUnsure, Refuse("this program's Playbook is no FailureKeeper")
	}
	ctx, cancel := h.Clock.WithTimeout(ctx, fateWithin)
	defer cancel()
	return keeper.FateOf(ctx, h.service, instance, h.Clock)
}

// stillKept leaves out those that are known to be gone, or someone else's.
func (h *holder) stillKept(ctx context.Context, record *Record) []FailedInstance {
	return slices.DeleteFunc(record.Failed.List(), func(instance FailedInstance) bool {
		fate, err := h.fateOf(ctx, instance)
		return err == nil && fate != FateKept && fate != FateUnsure
	})
}
