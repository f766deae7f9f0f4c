package fleet

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// Request is what a command asks of a fleet.
type Request struct {
	Services []Service
	// Regions go first, in this order. The others follow as the Services name them.
	Regions []string
	Policy  Policy
	// All says that the command named the services with --all, as the advice that it gives will.
	All bool

	saved *Saved
}

// Service is a release, with where and when it is to run.
type Service struct {
	Spec  orchestrator.Spec `json:"spec"`
	Place Place             `json:"place"`
	Wave  int               `json:"wave,omitempty"`
	// After names services of the same Request. In a Member, it has labels.
	After []string `json:"after,omitempty"`
	// Reason, if set, is its own message in place of the Actor's.
	Reason string `json:"reason,omitempty"`
	// Spread says that the Request has the service once for each of several regions, in their order.
	Spread bool `json:"spread,omitempty"`
}

// Place is a region, and a way into an account. A Request's has its Region, and may lack the rest.
type Place struct {
	Region  string `json:"region"`
	Role    string `json:"role,omitempty"`
	Account string `json:"account,omitempty"`
	// ExternalID goes with Role. AWS shows it in the role's trust policy, so it is no secret.
	ExternalID string `json:"external_id,omitempty"`
}

// where leaves out the way in.
func (p Place) where() string { return p.Account + "/" + p.Region }

// Policy is how a run goes about it.
type Policy struct {
	// Parallel is the most releases at once, or 0 for as many as fit.
	Parallel  int       `json:"parallel,omitempty"`
	OnFailure OnFailure `json:"on_failure"`
	// RateShare is the percentage of AWS's rate limits to use.
	RateShare   int           `json:"rate_share"`
	WaitWarning time.Duration `json:"wait_warning_ns"`
	// WaitTimeout is how long a service may lack headroom while none of the run's releases holds any.
	WaitTimeout time.Duration `json:"wait_timeout_ns"`
	// PauseBetween, if set, has the run wait for promote, for as long as the PauseTimeout of the services to come.
	PauseBetween Boundary `json:"pause_between,omitempty"`
}

// OnFailure is what a failed release means for those that do not depend on it.
type OnFailure string

// The choices.
const (
	Stop         OnFailure = "stop"
	Continue     OnFailure = "continue"
	RollBackWave OnFailure = "rollback-wave"
)

// MostServices is the limit of a Request.
const MostServices = 5000

func (r Request) check() error {
	switch p := r.Policy; {
	case len(r.Services) == 0 || len(r.Services) > MostServices:
		return orchestrator.Refuse("a fleet has 1 to %d services, and this has %d", MostServices, len(r.Services))
	case p.Parallel < 0:
		return orchestrator.Refuse("--parallel is %d: give 1 or more, or leave it out", p.Parallel)
	case p.RateShare < 10 || p.RateShare > 1000:
		return orchestrator.Refuse(
			"--rate-share is %d: give a percentage from 10 to 100, or up to 1000 if AWS has raised your limits",
			p.RateShare)
	case !slices.Contains([]OnFailure{Stop, Continue, RollBackWave, ""}, p.OnFailure):
		return orchestrator.Refuse("--on-failure is %q: give stop, continue or rollback-wave", p.OnFailure)
	case !slices.Contains(boundaries, p.PauseBetween):
		return orchestrator.Refuse("--pause-between is %q: give waves or regions", p.PauseBetween)
	case p.WaitWarning < time.Second || p.WaitTimeout < time.Second:
		return orchestrator.Refuse("--wait-warning and --wait-timeout must be 1s or more")
	}
	return nil
}

// Check finds the faults that Deploy would refuse before it has read anything.
func (r Request) Check() error {
	_, err := r.members()
	return err
}

// Key names the run of these services, whatever is asked of them.
func (r Request) Key() string {
	var names []string
	for _, s := range r.Services {
		names = append(names, s.Label())
	}
	slices.Sort(names)
	return digest(names)
}

// Home is where the run is stored: with the records of the service whose name comes first, in its first region.
func (r Request) Home() Place {
	return slices.MinFunc(r.Services, func(a, b Service) int { return cmp.Compare(a.Name(), b.Name()) }).Place
}

// asked leaves out the policy and the reasons, which may change on the way.
func (r Request) asked() string {
	type withCommands struct {
		Service
		Checks []string
		Hooks  []string `json:",omitempty"`
	}
	all := map[string]withCommands{}
	for _, s := range r.linked() {
		s.Reason = ""
		all[s.Label()] = withCommands{s, s.Spec.Checks, s.Spec.Hooks}
	}
	if r.saved != nil {
		return digest([]string{digest(all), r.saved.ID})
	}
	return digest(all)
}

func digest[T any](value T) string {
	data, _ := json.Marshal(value) // plain data
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// members puts the services in order: by wave, then by region, then each after those that it names.
func (r Request) members() ([]*Member, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	turns, turn, named := r.turns(), map[*Member]int{}, map[string]*Member{}
	var staged, ordered []*Member
	for i, s := range r.linked() {
		if err := s.checkAMI(); err != nil && r.saved == nil { // a plan has an id for each region
			return nil, err
		}
		if named[s.Label()] != nil {
			return nil, orchestrator.Refuse("%s is named twice: name each service once", s.Label())
		}
		m := &Member{Service: s, State: Waiting}
		named[s.Label()], turn[m], staged = m, turns[i], append(staged, m)
	}
	byStage := func(a, b *Member) int {
		return cmp.Or(cmp.Compare(a.Wave, b.Wave), turn[a]-turn[b])
	}
	slices.SortStableFunc(staged, byStage)
	for i := 1; i < len(staged); i++ {
		staged[i].Stage = staged[i-1].Stage + min(byStage(staged[i], staged[i-1]), 1)
	}
	placed := map[*Member]bool{} // false while those before it are being placed
	var place func(*Member) error
	place = func(m *Member) error {
		if done, seen := placed[m]; seen && !done {
			return orchestrator.Refuse("%s comes after itself: take it out of one of the lists of after", m.Label())
		} else if seen {
			return nil
		}
		placed[m] = false
		for _, name := range m.After {
			switch earlier := named[name]; {
			case earlier == nil:
				return orchestrator.Refuse("%s comes after %s, which is not in the fleet", m.Label(), name)
			case earlier.Stage > m.Stage:
				return orchestrator.Refuse(
					"%s (%s) comes after %s (%s), whose turn is later: give %s a later wave, or change the order under regions",
					m.Name(),
					m.stageName(),
					earlier.Name(),
					earlier.stageName(),
					m.Name(),
				)
			default:
				if err := place(earlier); err != nil {
					return err
				}
			}
		}
		placed[m], ordered = true, append(ordered, m)
		return nil
	}
	for _, m := range staged {
		if err := place(m); err != nil {
			return nil, err
		}
	}
	return ordered, nil
}

func (s Service) stageName() string { return fmt.Sprintf("wave %d in %s", s.Wave, s.Place.Region) }
