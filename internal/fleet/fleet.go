package fleet

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/app"
	"github.com/cutover/cutover/internal/aws/awscall"
	"github.com/cutover/cutover/internal/aws/batched"
	"github.com/cutover/cutover/internal/aws/headroom"
	"github.com/cutover/cutover/internal/aws/ratelimit"
	"github.com/cutover/cutover/internal/retry"
	"github.com/cutover/cutover/orchestrator"
)

// Config is what a Fleet is made of. Connect, Table and Clock are required.
type Config struct {
	// Connect is called once for each place.
	Connect func(context.Context, Place) (aws.Config, error)
	Table   string
	Clock   orchestrator.Clock
	// OnEvent is called from many goroutines.
	OnEvent func(orchestrator.Event)
	// OnPlan is shown a run that is about to begin or to go on, before Confirm is asked.
	OnPlan  func(*Run)
	Confirm func(ctx context.Context, question string) error
	// Interrupt, once closed, aborts the run. Ending the context instead leaves it to go on later.
	Interrupt <-chan struct{}
	RunCheck  func(ctx context.Context, check string, subject orchestrator.Subject) error
	RunHook   func(ctx context.Context, command string, hook orchestrator.Hook) error
	Receivers []orchestrator.Receiver
	// ReturnAtPause has a command return, with no error, once only promote can take its run further.
	ReturnAtPause bool
	// Actor is recorded with the run and its releases, or with its approval or abort.
	Actor orchestrator.Actor
}

// Fleet is one command's, or one turn's, dealings with a run. Its methods must not overlap.
type Fleet struct {
	Config
	process string
	// returns is ReturnAtPause, which Promote always is.
	returns bool
	sites   map[Place]*site
	regions map[Place]*region
	// rateShare and lastUsed are for the limiters that are yet to be made.
	rateShare int
	lastUsed  time.Time
}

// New touches nothing.
func New(config Config) *Fleet {
	host, _ := os.Hostname() // only a hint for whoever finds the run busy
	return &Fleet{
		Config:  config,
		returns: config.ReturnAtPause,
		process: fmt.Sprintf("%s (pid %d)", host, os.Getpid()),
		sites:   map[Place]*site{},
		regions: map[Place]*region{},
	}
}

// site is the clients of a Place.
type site struct {
	*region
	account *app.Account
	reads   *batched.Reads
	runs    Store
}

// region is one account's part of a region, which is what AWS's limits apply to.
type region struct {
	*Quotas
	// place has no Role.
	place   Place
	limiter *ratelimit.Limiter
	// inventory is that of the first site to be opened there.
	inventory cloud.Inventory
	load      load
	// unread holds the resources that the user has been told cannot be read.
	unread map[headroom.Resource]bool
	// failing holds when each kind last failed to be read, in a way that may pass.
	failing map[headroom.Kind]time.Time
	tried   time.Time
}

func (f *Fleet) site(ctx context.Context, place Place) (*site, error) {
	if s := f.sites[place]; s != nil {
		return s, nil
	}
	config, err := f.Connect(ctx, place)
	if err != nil {
		return nil, err
	}
	where := Place{Region: place.Region, Account: place.Account}
	if where.Account == "" {
		caller, err := awscall.WhoAmI(ctx, config)
		if err != nil {
			return nil, orchestrator.Refuse("%w", err)
		}
		where.Account = caller.AccountID
	}
	r := f.regions[where]
	if r == nil {
		r = &region{
			place:   where,
			limiter: ratelimit.New(f.Clock, f.rateShare, f.lastUsed),
			Quotas:  &Quotas{Headroom: headroom.Headroom{}},
			unread:  map[headroom.Resource]bool{},
			failing: map[headroom.Kind]time.Time{},
		}
		f.regions[where] = r
	}
	account := app.Open(config, f.Table, f.Clock)
	account.Receivers = f.Receivers
	account.CallThrough(r.limiter.Configure(config))
	if r.inventory == nil {
		r.inventory = account.Cloud.Inventory
	}
	s := &site{region: r, account: account, reads: batched.New(account.Cloud, f.Clock), runs: NewStore(config, f.Table)}
	withAccount := place
	withAccount.Account = where.Account
	f.sites[place], f.sites[withAccount] = s, s
	return s, nil
}

// open connects to each member's place, and ties the member to the account that it finds.
func (f *Fleet) open(ctx context.Context, members []*Member) error {
	for _, m := range members {
		s, err := f.site(ctx, m.Place)
		if err != nil {
			return fmt.Errorf("%s: %w", m.Label(), err)
		}
		m.Place.Account = s.place.Account
	}
	return nil
}

func (f *Fleet) home(ctx context.Context, request Request) (*site, error) {
	if err := request.check(); err != nil {
		return nil, err
	}
	f.rateShare = request.Policy.RateShare
	return f.site(ctx, request.Home())
}

func (f *Fleet) emit(event orchestrator.Event) {
	if f.OnEvent != nil {
		event.Time = f.Clock.Now()
		f.OnEvent(event)
	}
}

func (f *Fleet) say(kind orchestrator.EventType, format string, args ...any) {
	f.emit(orchestrator.Event{Type: kind, Message: fmt.Sprintf(format, args...)})
}

func (f *Fleet) since(t time.Time) time.Duration { return f.Clock.Now().Sub(t) }

func (f *Fleet) interrupted() bool {
	select {
	case <-f.Interrupt:
		return true
	default:
		return false
	}
}

// retry repeats a call for as long as it fails in a way that may pass.
func (f *Fleet) retry(ctx context.Context, timeout time.Duration, call func() error) error {
	lastMessage := ""
	announce := func(err error, _ time.Duration) time.Duration {
		kind := orchestrator.EventRetry
		if errors.Is(err, orchestrator.ErrPreparing) {
			kind = orchestrator.EventWaiting
		}
		if message := err.Error(); message != lastMessage {
			lastMessage = message
			f.say(kind, "%s", message)
		}
		return time.Second
	}
	return retry.Policy{Clock: f.Clock, Timeout: timeout, Final: final, Backoff: announce}.Do(ctx, call)
}

// final reports whether err is an answer, which asking again would not change.
func final(err error) bool {
	return retry.Permanent(err) || errors.Is(err, orchestrator.ErrRefused) || errors.Is(err, orchestrator.ErrBusy)
}

// each calls do for the numbers below n, so many at a time.
func (f *Fleet) each(n, atOnce int, do func(i int)) {
	next := make(chan int, n)
	for i := range n {
		next <- i
	}
	close(next)
	orchestrator.Together(f.Clock, slices.Repeat([]func(){func() {
		for i := range next {
			do(i)
		}
	}}, min(atOnce, n))...)
}
