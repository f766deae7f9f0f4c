package orchestrator

import (
	"encoding/json"
	"slices"
	"time"
)

// Action is what a Decision was.
type Action string

// The actions. The first two are about a release, and the others about a service.
const (
	ActionApproved Action = "approved"
	ActionAborted  Action = "aborted"
	ActionLocked   Action = "locked"
	ActionUnlocked Action = "unlocked"
)

// Decision is an approval, an abort, a lock or an unlock, with who asked for it.
type Decision struct {
	Action Action    `json:"action"`
	Time   time.Time `json:"time"`
	Actor  Actor     `json:"actor,omitzero"`
	// Share is green's at the pause that was approved, in percent.
	Share *int `json:"share,omitempty"`
	// Until is when a lock ends by itself, if it does.
	Until time.Time `json:"until,omitzero"`
}

const (
	// decisionsBudget keeps a list of decisions to a small part of DynamoDB's 400 KB, in bytes of JSON.
	decisionsBudget = 32 << 10
	// shortMessage is how many characters are left of a message that has had to make room.
	shortMessage = 80
)

// WithDecision adds to a list, and keeps it small enough to store: first the oldest
// messages are cut short, and then the oldest decisions go. The newest stays whole.
func WithDecision(earlier []Decision, newest Decision) []Decision {
	all := append(slices.Clone(earlier), newest)
	tooLarge := func() bool {
		data, _ := json.Marshal(all) // plain data
		return len(data) > decisionsBudget
	}
	for i := range earlier {
		if message := []rune(all[i].Actor.Message); len(message) > shortMessage+1 && tooLarge() {
			all[i].Actor.Message = string(message[:shortMessage]) + "…"
		}
	}
	for len(all) > 1 && tooLarge() {
		all = all[1:]
	}
	return all
}

// noteDecision records a request that is being obeyed, in the name of its sender.
func (r *Run) noteDecision(action Action, request *Request) Decision {
	decision := Decision{Action: action, Time: r.Now()}
	if request.Actor != nil {
		decision.Actor = *request.Actor
	}
	if action == ActionApproved {
		decision.Share = new(r.Release.Pause.Share)
	}
	r.Release.Decisions = WithDecision(r.Release.Decisions, decision)
	return decision
}

// abort is the decision that turned the release back, or nil.
func (r *Release) abort() *Decision {
	if last := len(r.Decisions) - 1; r.Aborted && last >= 0 && r.Decisions[last].Action == ActionAborted {
		return new(r.Decisions[last])
	}
	return nil
}
