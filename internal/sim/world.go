// Package sim is a simulated AWS account: Auto Scaling, target groups, launch
// templates, alarms, DynamoDB and what they lean on, behind an http.Handler that
// speaks their wire formats. It is as strict as AWS is documented to be, and imports nothing
// from the product.
//
// Only ServeHTTP and Do lock the world. Call anything else from Do, from an
// observer, or while a Scheduler is the only thing running.
package sim

import (
	"container/heap"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// The one account that exists, and the region of a World that is given none.
const (
	Account = "111122223333"
	Region  = "us-east-1"
)

// Timing is how fast and how reliably the account works.
type Timing struct {
	Launch        time.Duration `default:"3s" help:"From a launch to InService."`
	Terminate     time.Duration `default:"2s" help:"From an instance's end until its group stops listing it."`
	HookWork      time.Duration `default:"2s" help:"How long a working instance takes over a termination hook."`
	DetachLag     time.Duration `default:"0s" help:"From a detach until its targets are deregistered."`
	RoutingLag    time.Duration `default:"2s" help:"How long requests still reach a deregistered target."`
	RuleLag       time.Duration `default:"0s" help:"From a change of a rule until requests follow it."`
	MetricsLag    time.Duration `default:"0s" help:"How late a minute's metrics are. By default 1 to 3 minutes."`
	TableCreation time.Duration `default:"1s" help:"How long a new table stays CREATING."`
	Stale         time.Duration `default:"0s" help:"For this long after a write, reads show the time before it."`
	Flicker       bool          `help:"Only some of the reads in that time are stale."`
	Throttle      float64       `default:"0" help:"The share of calls that are throttled."`
	EveryLimit    bool          `help:"Every rate limit applies, and not only those on all of a balancer's or EC2's calls."`
	PageSize      int           `default:"0" help:"The most items in a page, if fewer than asked for."`

	ClockAhead      time.Duration `default:"0s" help:"How far the times that Auto Scaling gives are ahead of the caller's."`
	RefreshPatience time.Duration `default:"1h" help:"How long an instance refresh goes without progress before it fails."`
}

// World is the account.
type World struct {
	Timing     Timing
	Unverified Unverified
	// Observer, if set, hears of each Happening just before it takes effect.
	Observer func(Happening)

	Images       map[string]*Image
	Parameters   map[string]string
	Templates    []*Template
	Groups       []*Group
	TargetGroups []*TargetGroup
	Requests     Requests
	Bursts       Bursts
	Inventory
	Alarms []*Alarm
	// Detached holds the instances that have left their groups alive, until EC2 forgets them.
	Detached []*Instance
	// Stacks holds CloudFormation's, by name.
	Stacks map[string]*Stack
	// TooEarly is how many more lifecycle actions are refused as if their wait had not begun.
	TooEarly int
	// RefusedRetirements counts the times that a group's minimum kept a worker from retiring.
	RefusedRetirements int
	// Published holds the messages that SNS has been given.
	Published []string
	// China gives EC2 the name that IAM has for it in that partition.
	China bool
	// Allowed collects the IAM actions that a policy has been needed for.
	Allowed map[string]bool

	mu     sync.Mutex
	now    time.Time
	agenda agenda
	serial int
	random *rand.Rand
	// traffic is apart, so that the number of calls does not change the requests.
	traffic              *rand.Rand
	rules                []*Rule
	built                built
	caller               string
	launchConfigurations []*Template
	tables               map[string]*table
	failures             []*Failure
	policies             map[string]*policy
	// executions holds the names that Step Functions has been given.
	executions map[string]bool
	secrets    map[string]string
	consoles   map[string]*Instance
	buckets    map[string]*bucket
	past       map[string][]pastView
	// prometheus is nil until it is started.
	prometheus *prometheus
}

// New returns an empty account at the given time.
func New(start time.Time, timing Timing, seed uint64) *World {
	return NewIn(Region, start, timing, seed)
}

// NewIn is New for another region. Each region is a World of its own.
func NewIn(region string, start time.Time, timing Timing, seed uint64) *World {
	w := &World{
		Timing:     timing,
		now:        start,
		random:     rand.New(rand.NewPCG(seed, 0)),
		traffic:    rand.New(rand.NewPCG(seed, 1)),
		Images:     map[string]*Image{},
		Parameters: map[string]string{},
		Inventory:  newInventory(region),
		Stacks:     map[string]*Stack{},
		Allowed:    map[string]bool{},
		consoles:   map[string]*Instance{},
		tables:     map[string]*table{},
		buckets:    map[string]*bucket{},
		past:       map[string][]pastView{},
		policies:   map[string]*policy{},
		executions: map[string]bool{},
	}
	w.After(time.Second, w.everySecond)
	return w
}

// Kind says what a Happening is.
type Kind int

// The kinds of Happening.
const (
	SecondPassed            Kind = iota
	GroupCreated                 // Group
	GroupWritten                 // Group: any call that changes it
	GroupDetaching               // Group, TargetGroup
	GroupEmptying                // Group: a call sets its maximum to zero
	GroupDeleting                // Group, Force
	GroupGone                    // Group
	ScalingIn                    // Group, Instance
	InstanceEnding               // Group, Instance; Force if its hooks were skipped
	TargetHealthy                // Group, Instance, TargetGroup
	HealthRead                   // TargetGroup
	TemplateDeleting             // Template
	RuleChanging                 // Rule, and After, which is nil for its deletion
	TargetGroupDeleting          // TargetGroup
	CallDenied                   // Denied
	AlarmDeleting                // Alarm
	ScheduleDue                  // Group, Action: whether or not the action can be carried out
	ActionBegan                  // Group, Instance, Event: a lifecycle action
	InstanceGone                 // Group, Instance, Event
	ExecutionStarted             // Event, which is its input
	InstanceTakenAway            // Group, Instance: AWS or an owner ends a healthy one; Cause
	InstanceRetiring             // Group, Instance: it ends itself, with a decrement
	InstanceUnprotecting         // Group, Instance: a call clears its protection from scale-in
	AlarmRead                    // Alarm: a call has been answered with its state
	CallAnswered                 // Call, and Code if it is throttled or the story makes it fail
	InstanceLaunched             // Group, Instance: told just after, and for one from the warm pool too
	InstanceParking              // Group, Instance: a call moves it to Standby
	InstanceReturning            // Group, Instance: a call moves it out of Standby
	InstanceTerminating          // Group, Instance: a call terminates it
	LaunchAbandoned              // Group, Instance: a call abandons its launch hook
	WarmPoolDeleting             // Group, Force
	InstanceDetaching            // Group, Instance: a call takes it out of its group
	InstanceTerminatedInEC2      // Group, Instance: a call to EC2 terminates it, which may have left that group
)

// The values of Happening.Cause.
const (
	ByRefresh   = "refresh"
	ByRebalance = "rebalance"
)

// Happening is something that a checker or a story may care about.
type Happening struct {
	Kind Kind
	// Caller names the process whose call this is; it is empty for AWS's own doing.
	Caller      string
	Group       *Group
	Instance    *Instance
	TargetGroup *TargetGroup
	Template    *Template
	Alarm       *Alarm
	Rule, After *Rule
	Denied      string
	Call, Code  string
	Action      *ScheduledAction
	Force       bool
	// Cause is set when Auto Scaling replaces an instance that has nothing wrong with it.
	Cause string
	// Event is JSON, as AWS would deliver it.
	Event []byte
}

func (w *World) tell(h Happening) {
	if w.Observer != nil {
		h.Caller = w.caller
		w.Observer(h)
	}
}

// Now is the world's time.
func (w *World) Now() time.Time { return w.now }

// After schedules something. Things due at the same instant keep their order.
func (w *World) After(d time.Duration, do func()) {
	w.serial++
	heap.Push(&w.agenda, appointment{at: w.now.Add(d), order: w.serial, do: do})
}

// Do brings the world up to a time and then calls f, with the world locked.
func (w *World) Do(now time.Time, f func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.step(now) {
	}
	f()
}

// step does the next thing that is due by limit, or else moves on to limit.
func (w *World) step(limit time.Time) bool {
	if w.agenda[0].at.After(limit) {
		if limit.After(w.now) {
			w.now = limit
		}
		return false
	}
	next := w.agenda[0]
	heap.Pop(&w.agenda)
	w.now = next.at
	next.do()
	return true
}

func (w *World) everySecond() {
	w.After(time.Second, w.everySecond)
	for _, g := range append([]*Group(nil), w.Groups...) {
		w.runSchedule(g)
		w.replaceUnhealthy(g)
		w.advanceRefresh(g)
		w.rebalance(g)
		w.reconcile(g)
	}
	w.sendRequests()
	w.scrapeDue()
	w.tell(Happening{Kind: SecondPassed})
}

func (w *World) newID(prefix string) string {
	w.serial++
	return fmt.Sprintf("%s%09x%08x", prefix, w.random.Uint32(), w.serial)
}

type appointment struct {
	at    time.Time
	order int
	do    func()
}

type agenda []appointment

func (a agenda) Len() int      { return len(a) }
func (a agenda) Swap(i, j int) { a[i], a[j] = a[j], a[i] }
func (a agenda) Less(i, j int) bool {
	return a[i].at.Before(a[j].at) || a[i].at.Equal(a[j].at) && a[i].order < a[j].order
}
func (a *agenda) Push(x any) { *a = append(*a, x.(appointment)) }
func (a *agenda) Pop() any {
	*a = (*a)[:len(*a)-1]
	return nil // step has already taken it
}

func find[T any](items []*T, match func(*T) bool) *T {
	for _, item := range items {
		if match(item) {
			return item
		}
	}
	return nil
}
