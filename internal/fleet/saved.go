package fleet

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

// Saved is the plan of a run, to be applied later on any machine. Its JSON is a stored format.
// It has no command, no secret and no role: whoever applies it gives those.
type Saved struct {
	ID       string         `json:"id"`
	Made     time.Time      `json:"made"`
	Table    string         `json:"table"`
	All      bool           `json:"all,omitempty"`
	Regions  []string       `json:"regions,omitempty"`
	Policy   Policy         `json:"policy"`
	Services []SavedService `json:"services"`
}

// SavedService is one service in one region.
type SavedService struct {
	Region   string                `json:"region"`
	Account  string                `json:"account"`
	Wave     int                   `json:"wave,omitempty"`
	After    []string              `json:"after,omitempty"`
	Spread   bool                  `json:"spread,omitempty"`
	Proposal orchestrator.Proposal `json:"plan"`
}

// Save turns what Plan has returned for the request into a Saved. It refuses unless every service has a plan.
func (f *Fleet) Save(request Request, run *Run) (*Saved, error) {
	members := map[string]*Member{}
	for _, m := range run.Members {
		if m.proposal == nil || m.State != Waiting && m.State != UpToDate {
			line, _, _ := strings.Cut(m.Message, "\n")
			return nil, orchestrator.Refuse("the plan was not saved, since %s has none: %s", m.Label(), line)
		}
		members[m.Label()] = m
	}
	saved := &Saved{
		ID: token(), Made: f.Clock.Now(), Table: f.Table,
		All: request.All, Regions: request.Regions, Policy: request.Policy,
	}
	for _, s := range request.Services {
		m := members[s.Label()]
		proposal := *m.proposal
		proposal.Plan, proposal.Message = *m.Plan, cmp.Or(m.Reason, f.Actor.Tidied().Message)
		saved.Services = append(saved.Services, SavedService{
			Region: m.Place.Region, Account: m.Place.Account,
			Wave: s.Wave, After: s.After, Spread: s.Spread, Proposal: proposal,
		})
	}
	return saved, nil
}

// Request is for Deploy. For each service, complete gives the way into its account and what no file holds.
func (s *Saved) Request(complete func(*Service) error) (Request, error) {
	request := Request{All: s.All, Regions: s.Regions, Policy: s.Policy, saved: s}
	for _, planned := range s.Services {
		service := planned.service()
		if s.ID == "" || planned.Proposal.ID == "" || planned.Region == "" || planned.Account == "" {
			return request, orchestrator.Refuse(
				"the plan is damaged, in its part for %q: make it again",
				service.Name(),
			)
		}
		if err := complete(&service); err != nil {
			return request, err
		}
		request.Services = append(request.Services, service)
	}
	return request, request.Check()
}

func (s SavedService) service() Service {
	return Service{
		Spec: s.Proposal.Spec, Place: Place{Region: s.Region, Account: s.Account},
		Wave: s.Wave, After: s.After, Spread: s.Spread, Reason: s.Proposal.Message,
	}
}

// Planned is as much of a member's saved plan as must still hold when its turn comes.
type Planned struct {
	ID      string            `json:"id"`
	Basis   map[string]string `json:"basis"`
	Version string            `json:"version"`
	Green   string            `json:"green"`
}

func (m *Member) savedProposal() *orchestrator.Proposal {
	return &orchestrator.Proposal{
		Format: orchestrator.LatestFormat, ID: m.Planned.ID, Spec: m.Spec, Basis: m.Planned.Basis,
		Plan: orchestrator.Plan{
			Account: m.Place.Account, Region: m.Place.Region, Version: m.Planned.Version, Green: m.Planned.Green,
		},
	}
}

// holdTo follows preflight, and refuses each member whose plan no longer holds.
func (s *Saved) holdTo(members []*Member) {
	planned := map[string]*orchestrator.Proposal{}
	for i, service := range s.Services {
		planned[service.service().Label()] = &s.Services[i].Proposal
	}
	for _, m := range members {
		proposal := planned[m.Label()]
		m.Planned = &Planned{proposal.ID, proposal.Basis, proposal.Plan.Version, proposal.Plan.Green}
		switch {
		case m.State.Failed():
		case m.proposal == nil:
			m.State, m.Message = Refused, "it has had another release since the plan was made, which is unfinished"
		default:
			if err := proposal.CheckStillTrue(m.proposal); err != nil {
				m.State, m.Message = Refused, err.Error()
			}
		}
	}
}

// applied reports whether the earlier run has applied the request's plan to its end and nothing has changed since.
func (f *Fleet) applied(ctx context.Context, earlier *Run, request Request) (bool, error) {
	isRepeat := request.saved != nil && earlier != nil && earlier.Asked == request.asked()
	if !isRepeat || earlier.Ended.IsZero() || len(earlier.Members) == 0 {
		return false, nil
	}
	if errors.Is(earlier.Err(), orchestrator.ErrRefused) {
		return false, nil // it changed nothing, so the plan may still hold
	}
	if err := f.open(ctx, earlier.Members); err != nil {
		return false, err
	}
	stands, err := f.endingStands(ctx, earlier)
	if stands {
		f.say(orchestrator.EventNotice, "this plan has been applied, and its run ended at %s", stamp(earlier.Ended))
	}
	return stands, err
}
