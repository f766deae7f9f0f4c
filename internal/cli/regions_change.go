package cli

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/fleet/regional"
	"github.com/cutover/cutover/orchestrator"
)

// This file runs a command that changes one release over all of a service's regions.

// regionalChange is such a command.
type regionalChange struct {
	service string
	// act must change nothing before it has asked, since that is how it is checked.
	act act
	// spare says which regions the command is not about.
	spare sparing
	// goesBack has it stop the service's run first, begin with the last region, and go on after a failure.
	goesBack bool
}

// changeRegions checks every region before it changes any, and asks once.
func (s *session) changeRegions(flags goingOn, c regionalChange) error {
	s.neverWait()
	if s.view = display.NewLines(s.stdout); s.JSON {
		s.view = display.NewJSON(s.stdout)
	}
	return s.in(s.regions()[0]).attended(flags, func(ctx context.Context, _ aws.Config, o cutover.Options) error {
		r := &regionalRun{regionalChange: c, session: s, options: o}
		if err := r.prepare(ctx); err != nil {
			return err
		}
		endings, err := r.change(ctx)
		if ctx.Err() == nil {
			s.nowRuns = s.whatRuns(r.request.Services)
		}
		if err != nil {
			return regionsError{err, strings.Join(endings, "\n")}
		}
		s.finished.Message = strings.Join(endings, "\n")
		return nil
	})
}

// regionalRun is a regionalChange under way.
type regionalRun struct {
	regionalChange
	session *session
	options cutover.Options
	request fleet.Request
	left    regional.Left
}

var errOnlyChecking = errors.New("only checking")

func (r *regionalRun) prepare(ctx context.Context) (err error) {
	s := r.session
	if r.request, err = s.requestOfRegions(r.service); err != nil {
		return err
	}
	if r.left, err = s.spared(ctx, r.service, r.spare); err != nil {
		return err
	}
	questions, err := r.check(ctx)
	if err != nil {
		return err
	}
	var run *fleet.Run
	if r.goesBack && len(questions) > 0 { // a command that has nothing to do must not stop a later deploy
		if run, err = s.unfinishedRun(ctx, r.request); err != nil {
			return err
		}
	}
	if run != nil {
		questions = slices.Insert(questions, 0, "The deploy of "+r.service+" is unfinished. Stop it?")
	}
	if len(questions) > 0 || s.JSON { // otherwise the last lines follow at once, and say it
		for _, region := range slices.Sorted(maps.Keys(r.left)) {
			s.in(region).notice(r.service, "nothing to do: "+r.left[region])
		}
	}
	if len(questions) > 0 {
		if err := r.options.Confirm(ctx, strings.Join(questions, "\n")); err != nil {
			return orchestrator.Refuse("%w", err)
		}
	}
	if run != nil {
		return r.stopRun(ctx)
	}
	return nil
}

// check takes the command as far as its question in each region.
func (r *regionalRun) check(ctx context.Context) (questions []string, err error) {
	var failures []error
	for _, region := range r.inOrder() {
		there, options := r.session.in(region), r.options
		if r.left[region] != "" {
			continue
		}
		options.OnEvent = func(event cutover.Event) {
			if event.Type != orchestrator.EventFinished && event.Type != orchestrator.EventNotice {
				there.show(event) // those two come again
			}
		}
		options.Confirm = func(_ context.Context, question string) error {
			questions = append(questions, region+": "+question)
			return errOnlyChecking
		}
		if err := r.actIn(ctx, there, options); err != nil && !errors.Is(err, errOnlyChecking) {
			// The commands that it suggests must be for this region alone.
			failures = append(failures, inRegion(region, regionsError{err, there.withGlobals(err.Error())}))
		}
	}
	if len(failures) == 0 {
		return questions, nil
	}
	message := errors.Join(failures...).Error()
	if len(r.inOrder())-len(r.left) > 1 {
		message += "\nNo region was changed. To act on one alone, add --region"
	}
	return nil, regionsError{worst(failures), message}
}

// stopRun keeps the deploy from reaching more regions. It may have reached one more by then.
func (r *regionalRun) stopRun(ctx context.Context) error {
	config := r.session.fleetConfig()
	config.Receivers = r.options.Receivers
	config.OnEvent = func(event cutover.Event) {
		if event.Type != fleet.EventSummary && event.Type != fleet.EventService {
			r.session.view.Event(r.session.withGlobalsIn(event))
		}
	}
	// Each region's record will tell of any trouble with its release.
	run, err := fleet.New(config).Abort(ctx, withHooks(r.request, r.options.Hooks))
	if ended := run != nil && !run.Ended.IsZero(); !ended && !errors.Is(err, cutover.ErrRefused) {
		return err
	}
	r.session.notice(r.service, "the deploy is stopped, and any release that it had under way is rolled back")
	if r.left, err = r.session.spared(ctx, r.service, r.spare); err != nil {
		return regionsError{errPartly, "the deploy has been stopped, and then " + err.Error()}
	}
	return nil
}

// change returns what each region's command ended with, and the worst of their errors.
func (r *regionalRun) change(ctx context.Context) (endings []string, err error) {
	var failures []error
	for _, region := range r.inOrder() {
		there, options := r.session.in(region), r.options
		options.Confirm, options.OnEvent = nil, func(event cutover.Event) {
			if event.Type != orchestrator.EventPlan { // it has been shown
				there.show(event)
			}
		}
		ending := "nothing to do: " + r.left[region]
		switch halted := len(failures) > 0 && !r.goesBack; {
		case r.left[region] != "":
		case halted, ctx.Err() != nil:
			ending, failures = "not begun. Run the same command again to go on", append(failures, errPartly)
		default:
			err := r.actIn(ctx, there, options)
			if ending = there.finished.Message; err != nil {
				there.printEvidence(there.stderr)
				ending, failures = there.withGlobals(err.Error()), append(failures, err)
			}
			ending = display.Ending(ending, there.finished.Advice)
		}
		endings = append(endings, region+": "+ending)
	}
	if err = worst(failures); errors.Is(err, cutover.ErrRefused) || errors.Is(err, context.Canceled) {
		err = errPartly
	}
	return endings, err
}

func (r *regionalRun) actIn(ctx context.Context, there *session, options cutover.Options) error {
	config, err := there.connect(ctx)
	if err == nil {
		options.ShowRegion = true
		_, err = r.act(cutover.New(config, options), ctx, r.service)
	}
	return err
}

func (r *regionalRun) inOrder() []string {
	regions := r.session.regions()
	if r.goesBack {
		slices.Reverse(regions)
	}
	return regions
}
