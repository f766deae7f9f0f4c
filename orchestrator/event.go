package orchestrator

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// EventType says what an Event reports. More types may be added.
type EventType string

// The types of event, with the fields that each adds.
const (
	EventPlan        EventType = "plan"         // Plan
	EventStarted     EventType = "started"      // Plan, Actor
	EventResumed     EventType = "resumed"      // Plan, Step
	EventStep        EventType = "step"         // Step
	EventUndo        EventType = "undo"         // Step
	EventChange      EventType = "change"       // a write to AWS was accepted
	EventInstance    EventType = "instance"     // Group, Instance
	EventProgress    EventType = "progress"     // Snapshot
	EventWaiting     EventType = "waiting"      // for a lease or for the store
	EventRetry       EventType = "retry"        // an error that will be retried
	EventNotice      EventType = "notice"       // something that the user should know
	EventShare       EventType = "share"        // Share
	EventReading     EventType = "reading"      // Reading
	EventOutput      EventType = "output"       // the message has what a check or a hook printed
	EventPaused      EventType = "paused"       // Share, Until, Advice
	EventRollingBack EventType = "rolling_back" // the message is the cause
	EventDetached    EventType = "detached"     // the Lambda goes on with the release
	EventReturned    EventType = "returned"     // the command leaves it paused: Share, Until, Watcher, Advice
	EventStuck       EventType = "stuck"        // Advice
	EventFinished    EventType = "finished"     // State, Advice, Evidence, Actor; Decision if it was aborted
	EventApproved    EventType = "approved"     // Decision
	EventLocked      EventType = "locked"       // Decision
	EventUnlocked    EventType = "unlocked"     // Decision
)

// Event is one change in a release. Message is always set, and is for people.
type Event struct {
	Time     time.Time      `json:"time"`
	Type     EventType      `json:"type"`
	Service  string         `json:"service"`
	Release  int            `json:"release,omitempty"`
	Message  string         `json:"message"`
	Step     string         `json:"step,omitempty"`
	State    State          `json:"state,omitempty"`
	Share    *int           `json:"share,omitempty"`
	Until    time.Time      `json:"until,omitzero"`
	Watcher  Watcher        `json:"watcher,omitempty"`
	Group    string         `json:"group,omitempty"`
	Instance *InstanceState `json:"instance,omitempty"`
	Snapshot *Snapshot      `json:"snapshot,omitempty"`
	Reading  *Reading       `json:"reading,omitempty"`
	Plan     *Plan          `json:"plan,omitempty"`
	Advice   []Advice       `json:"advice,omitempty"`
	Evidence *Evidence      `json:"evidence,omitempty"`
	// Actor is who began the release.
	Actor    *Actor    `json:"actor,omitempty"`
	Decision *Decision `json:"decision,omitempty"`
	// Pause is the id of the pause of a fleet's run.
	Pause string `json:"pause,omitempty"`
	// Region is set for a service that is in several.
	Region string `json:"region,omitempty"`
	// Earlier says that Release is not the deploy's own, but a different one that it has to end first.
	Earlier bool `json:"earlier,omitempty"`
}

// IsLast reports whether the event is a command's last word on its release: an ending, or a return at a pause.
func (e Event) IsLast() bool { return e.Type == EventFinished || e.Type == EventReturned }

// Snapshot is one observation of a service's groups. It is never stored.
type Snapshot struct {
	Groups []GroupState `json:"groups"`
	// Waiting says what the step waits for, and Until when that should end.
	Waiting string    `json:"waiting,omitempty"`
	Until   time.Time `json:"until,omitzero"`
}

// GroupState is a group's part of a Snapshot.
type GroupState struct {
	Name string `json:"name"`
	// Role is "blue", "green", "live", "kept" or "old".
	Role    string `json:"role"`
	Version string `json:"version,omitempty"`
	Desired int    `json:"desired"`
	// Healthy is the capacity that is healthy in all its target groups.
	Healthy int `json:"healthy"`
	// Traffic is its percentage of the requests, by weights or by healthy targets.
	Traffic int `json:"traffic"`
	// Warning is set for a live group that is unhealthy, or does not have the traffic.
	Warning   string          `json:"warning,omitempty"`
	KeptUntil time.Time       `json:"kept_until,omitzero"`
	Instances []InstanceState `json:"instances,omitempty"`
}

// InstanceState is an instance's part of a Snapshot.
type InstanceState struct {
	ID        string        `json:"id"`
	Lifecycle string        `json:"lifecycle"`
	Targets   []TargetState `json:"targets,omitempty"`
}

// TargetState is an instance's health in one target group.
type TargetState struct {
	TargetGroup string `json:"target_group"`
	State       string `json:"state"`
	Reason      string `json:"reason,omitempty"`
}

func (i InstanceState) String() string {
	parts := []string{i.Lifecycle}
	for _, t := range i.Targets {
		part := t.State + " in " + t.TargetGroup
		if t.Reason != "" {
			part += " (" + t.Reason + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}

// changes turns two observations into an event for each instance that differs, and
// one for the whole.
func changes(before, after *Snapshot) []Event {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	known := map[string]InstanceState{}
	for _, group := range before.Groups {
		for _, instance := range group.Instances {
			known[instance.ID] = instance
		}
	}
	var events []Event
	report := func(group string, instance InstanceState) {
		events = append(events, Event{
			Type: EventInstance, Group: group, Instance: &instance,
			Message: fmt.Sprintf("%s %s: %s", group, instance.ID, instance),
		})
	}
	for _, group := range after.Groups {
		for _, instance := range group.Instances {
			old := known[instance.ID]
			if old.Lifecycle != instance.Lifecycle || !slices.Equal(old.Targets, instance.Targets) {
				report(group.Name, instance)
			}
			delete(known, instance.ID)
		}
	}
	for _, group := range before.Groups {
		for _, instance := range group.Instances {
			if _, left := known[instance.ID]; left {
				report(group.Name, InstanceState{ID: instance.ID, Lifecycle: "gone"})
			}
		}
	}
	return append(events, Event{Type: EventProgress, Snapshot: after, Message: after.Waiting})
}
