package state

import (
	"time"
)

// Health is what has been seen of green's instances.
type Health struct {
	// BlueHealthy is the healthy capacity that blue began with.
	BlueHealthy int `json:"blue_healthy,omitempty"`
	// Launched is when green was first given capacity.
	Launched time.Time `json:"launched,omitzero"`
	// PeakHealthy is the highest capacity at which green was seen wholly healthy.
	// PeakHealthyAt is when it last became so, and Short says that it has not been since.
	PeakHealthy   int       `json:"proven,omitempty"`
	PeakHealthyAt time.Time `json:"proven_at,omitzero"`
	Short         bool      `json:"short,omitempty"`
	// UnhealthyReads counts the latest reads in a row that found green dying.
	UnhealthyReads int    `json:"low_reads,omitempty"`
	Lost           Losses `json:"lost,omitzero"`
	Watch          Watch  `json:"watch,omitzero"`
	// These say that AWS refuses a read that a release can do without.
	StatusUnread     bool `json:"status_unread,omitempty"`
	ActivitiesUnread bool `json:"activities_unread,omitempty"`
	// NoApplicationChecks says that green is known to have none of EC2's application status checks.
	NoApplicationChecks bool `json:"no_application_checks,omitempty"`
}

// GateReadings is what the gates have found in the present bake.
type GateReadings struct {
	Baking     Baking     `json:"baking,omitzero"`
	Comparison Comparison `json:"comparison,omitzero"`
	// Silent lists the alarms that are known to have no data.
	Silent []string `json:"silent,omitempty"`
	// BlueValues has each metric's latest value from while blue served. It outlasts a bake.
	BlueValues map[string]float64 `json:"blue_values,omitempty"`
}

// Diagnosis is what will explain a failure.
type Diagnosis struct {
	// Complaints holds each target group's first reason for refusing green.
	Complaints map[string]string `json:"complaints,omitempty"`
	// Replaced lists the first instances that Auto Scaling found unhealthy.
	Replaced []string `json:"replaced,omitempty"`
	// Suspects are the instances whose consoles are kept as evidence, once Examined.
	Suspects []string `json:"suspects,omitempty"`
	Examined bool     `json:"examined,omitempty"`
	// Rejected lists the first instances that a target group had found unhealthy, for --keep-failed.
	Rejected []string `json:"rejected,omitempty"`
	// FailedGate says that the cause needs no guess.
	FailedGate bool `json:"failed_gate,omitempty"`
	// Grace is green's health check grace period.
	Grace time.Duration `json:"grace_ns,omitempty"`
}

// Losses is the healthy instances that AWS or an owner has taken from green.
type Losses struct {
	// Instances lists the latest, so that each counts once. At is when the last was found.
	Instances []string  `json:"instances,omitempty"`
	At        time.Time `json:"at,omitzero"`
	// Stopped counts those that were found stopped, which an image can also do to itself.
	Stopped int `json:"stopped,omitempty"`
	// Retired is the capacity of the workers that have ended themselves after their work.
	Retired int `json:"retired,omitempty"`
	// Since is when green last fell below its proven capacity, for whatever cause.
	Since time.Time `json:"since,omitzero"`
	// ReplaceBy is set while replacements are awaited.
	ReplaceBy time.Time `json:"replace_by,omitzero"`
	// Lent is the share that green gets back once they are healthy.
	Lent int `json:"lent,omitempty"`
}

// JudgeAfresh forgets what has been seen of green's health.
func (st *State) JudgeAfresh() {
	st.PeakHealthy, st.UnhealthyReads, st.Lost.ReplaceBy, st.Lost.Lent = 0, 0, time.Time{}, 0
	if st.Load != nil {
		st.Load.Carried = 0
	}
}

// Watch is the proof that green never took a request, which lets a rollback
// skip draining and termination hooks. Any doubt ends it for good.
type Watch struct {
	// At is a time up to which green has been watched.
	At     time.Time `json:"at,omitzero"`
	Broken bool      `json:"broken,omitempty"`
	// LastSure is the last look before the detach; later ones may be stale.
	LastSure time.Time `json:"last_sure,omitzero"`
	// Closed says that green's targets can no longer turn healthy.
	Closed bool `json:"closed,omitempty"`
}

// Baking is how much of the present bake has been watched.
type Baking struct {
	Began time.Time `json:"began"`
	// Watched is the time of a recent look at which health and every gate could be read. It is zero before the first.
	Watched time.Time `json:"watched,omitzero"`
	Checks  CheckGaps `json:"checks,omitzero"`
	// Counted is the comparison by a metric's counts.
	Counted Comparison `json:"counted,omitzero"`
	// Metrics goes by name. Each keeps its own account of the time that it was watched.
	Metrics map[string]*MetricWatch `json:"metrics,omitempty"`
}
