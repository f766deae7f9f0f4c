package gate

import (
	"context"
	"slices"
	"time"

	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/judge"
	"github.com/cutover/cutover/internal/deploy/observe"
	"github.com/cutover/cutover/internal/deploy/state"
	"github.com/cutover/cutover/internal/deploy/step"
)

// byBalancer is --compare: by the load balancer's metrics, green's errors and latency may be no worse than blue's.
type byBalancer struct{ blue string }

func (b byBalancer) Name() string { return "the comparison with " + b.blue }

func (byBalancer) Continuous() bool { return false }

// Evaluate bears with reads that fail until the wait for evidence is over.
// From then on they are errors, like those of any read of AWS: they never become a verdict.
func (byBalancer) Evaluate(ctx context.Context, env *step.Env, window Window) (Result, error) {
	if read := env.Comparison.At; !read.IsZero() && read.Before(window.Began) {
		env.Comparison = state.Comparison{} // of a bake that failed, in a release that has been taken up again
	}
	c := comparison{Comparison: &env.Comparison, env: env, window: window, every: judge.BalancerEvery}
	overdue := c.Misses > 0 && env.Passed(window.Ends.Add(EvidenceWait))
	if c.due() || overdue {
		if err := readBalancer(ctx, c, overdue); err != nil {
			return Result{}, err
		}
	}
	if c.Misses > 0 {
		return Result{Verdict: Pending, Reason: "not enough evidence yet: " + c.Why}, nil
	}
	return c.result(), nil
}

func readBalancer(ctx context.Context, c comparison, overdue bool) error {
	asked, limited := c.env.Now(), ctx
	if !overdue { // the other gates are waiting for their turn
		var cancel context.CancelFunc
		limited, cancel = c.env.Run.Clock().WithTimeout(ctx, AnswerWithin(c.env.Spec))
		defer cancel()
	}
	switch verdict, err := judgePairs(limited, c.env, c.window); {
	case err == nil:
		c.take(verdict, asked)
	case overdue, observe.IsRefusal(err), ctx.Err() != nil:
		return err
	default:
		c.miss(err)
	}
	return nil
}

// judgePairs judges each pair of target groups by itself, so that a busy one cannot hide a quiet one's errors.
func judgePairs(ctx context.Context, env *step.Env, window Window) (judge.Verdict, error) {
	var verdicts []judge.Verdict
	s := env.Shift
	for _, pair := range s.Pairs() {
		start := s.Began.Truncate(time.Minute).Add(-judge.Baseline)
		minutes, err := env.Cloud.Monitor.Traffic(ctx, pair.Balancer, []string{pair.Blue, pair.Green}, start, env.Now())
		if err != nil {
			return judge.Verdict{}, err
		}
		verdict := judge.Balancer{
			Own: minutes[""], Blue: minutes[pair.Blue], Green: minutes[pair.Green],
			Shifted: s.Began, Began: window.Began, BlueIsIdle: env.StepPercent() == 100,
		}.Judge(env.Now())
		if len(s.MorePairs) > 0 {
			verdict.Words = "in " + describe.TargetGroup(pair.Green) + ", " + verdict.Words
		}
		verdicts = append(verdicts, verdict)
	}
	return ofAllPairs(verdicts), nil
}

// ofAllPairs lets any pair fail green, and needs enough evidence of only one. To pass early, it needs that of all.
func ofAllPairs(verdicts []judge.Verdict) judge.Verdict {
	for _, finding := range []judge.Finding{judge.Worse, judge.Alike} {
		if i := slices.IndexFunc(verdicts, func(v judge.Verdict) bool { return v.Finding == finding }); i >= 0 {
			whole := verdicts[i]
			for _, v := range verdicts {
				whole.Doubtful, whole.Proven = whole.Doubtful || v.Doubtful, whole.Proven && v.Proven
			}
			return whole
		}
	}
	return verdicts[0]
}
