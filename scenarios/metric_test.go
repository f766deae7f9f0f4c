package scenarios

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/orchestrator"
)

// These stories are about what a metric decides, and have no write that the files do not sweep.

const (
	metricImages = `
image ami-old --latency 100ms
image ami-new --boot 10s --latency 100ms
image ami-slow --boot 10s --latency 300ms
image ami-bad --boot 10s --errors 0.3
template web ami-old
target-group web --interval 5s --drain 5s
`
	metricAccount = metricImages + `
group web-old --template web:1 --target-groups web
prometheus --scrape 5s
wait 15s
`
	ofInstances = "instance_id=~'{{instances}}'"
	errorShare  = "(sum(rate(http_requests_total{" + ofInstances + ",code='500'}[1m])) or vector(0)) / " +
		"sum(rate(http_requests_total{" + ofInstances + "}[1m]))"
	meanLatency = "sum(rate(http_request_duration_seconds_sum{" + ofInstances + "}[1m])) / " +
		"sum(rate(http_request_duration_seconds_count{" + ofInstances + "}[1m]))"
	deployWithMetric = "cutover deploy web --from web-old --metric m "
	planWithMetric   = "cutover plan web --from web-old --ami ami-new --metric m "
)

func metricLine(query, keys string) string {
	return fmt.Sprintf("metric m --provider prometheus --url http://prometheus.test --query \"%s\" %s\n", query, keys)
}

// playStories takes the lines of each story as parted by semicolons too.
func playStories(t *testing.T, stories map[string]string) {
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := parse(t, name, strings.ReplaceAll(story, "; ", "\n")).Play(t.Context(), scenario.Options{})
			if len(result.Problems) > 0 {
				t.Error(account(result))
			}
		})
	}
}

func TestPreflightTriesAMetricOnBlue(t *testing.T) {
	with := func(query, keys string) string { return metricAccount + metricLine(query, keys) }
	says := func(exit int, text string) string {
		return fmt.Sprintf("; expect exit %d; expect output %q", exit, text)
	}
	const byTargetGroup = "up{target_group='{{target_group}}'}"
	counts := func(requests string) string {
		return metricAccount + "wait 3m; metric m --provider prometheus --url http://prometheus.test --requests " +
			requests + " --errors http_requests_total{code='500'," + ofInstances + "}\n" + planWithMetric + "--bake 5m"
	}
	playStories(t, map[string]string{
		"value":         with("count(up{"+ofInstances+"})", "--min 1") + planWithMetric + says(0, "of blue is now 2."),
		"malformed":     with("sum(up", "--min 1") + planWithMetric + says(2, "the metric m cannot work as it is"),
		"only reported": with("sum(up", "--report-only") + planWithMetric + says(0, "cannot work as it is"),
		"denied": with(
			"up",
			"--min 1",
		) + "prometheus --token t\n" + planWithMetric + says(
			2,
			"may not be read",
		),
		"empty":          with("typo", "--min 1") + planWithMetric + says(0, "the query matches nothing"),
		"already broken": with(meanLatency, "--max 0.05") + planWithMetric + says(0, "of blue is already"),
		"blue at zero":   with(errorShare, "--max-ratio 2") + planWithMetric + says(0, "give the query a floor"),
		"unreachable": with("up", "--min 1") + "fail QueryMetrics Silence --for 1m\n" + planWithMetric +
			says(0, "could not be tried"),
		"ratio of the same": with("sum(up)", "--max-ratio 2") + planWithMetric + says(2, "compare green with itself"),
		"ratio in a shared target group": with(byTargetGroup, "--max-ratio 2") + planWithMetric +
			says(2, "both versions share {{target_group}}"),
		"limit in a shared target group": with(byTargetGroup, "--max 2") + planWithMetric +
			says(0, "measures both versions together"),
		"ratio in two target groups": with(
			byTargetGroup,
			"--max-ratio 2",
		) + planWithMetric + "--shift 50; expect exit 0",
		"no target group": metricImages + "group web-old --template web:1; prometheus\n" +
			metricLine(byTargetGroup, "--max 2") + planWithMetric + says(2, "is in no target group"),
		"counts":           counts("http_requests_total{"+ofInstances+"}") + says(0, "of which 0 failed"),
		"counts of a typo": counts("typo{"+ofInstances+"}") + says(0, "counts no requests"),
	})
}

func TestWhatAMetricDecides(t *testing.T) {
	errorsOf := func(keys string) string { return metricAccount + metricLine(errorShare, "--max 0.01 "+keys) }
	ratio := metricAccount + metricLine(meanLatency, "--max-ratio 1.5")
	const noGap = `; expect exit 0; expect output "does not count" --not`
	playStories(t, map[string]string{
		"backing off makes no gap": errorsOf(
			"",
		) + "when healthy green --after 30s then fail QueryMetrics 429 --for 49s\n" +
			deployWithMetric + "--ami ami-new --bake 2m" + noGap + "; expect took --under 2m40s",
		"a long interval makes no gap": errorsOf(
			"--interval 2m",
		) + deployWithMetric + "--ami ami-new --bake 5m" + noGap +
			"; expect calls QueryMetrics 11", // blue, green before it is scraped, and three readings more
		"Retry-After is honoured": errorsOf("") + "prometheus --scrape 5s --retry-after 3m\n" +
			"when healthy green then fail QueryMetrics 429 --for 5s\n" + deployWithMetric + "--ami ami-new --bake 0s" +
			"; expect exit 0; expect took --over 3m; expect calls QueryMetrics 5",
		"a silent provider costs neither the lease nor an alarm": errorsOf("") + "gate errors\n" +
			"when healthy green then fail QueryMetrics Silence --for 1h\n" +
			"when healthy green --after 40s then gate errors ALARM\n" +
			deployWithMetric + `--ami ami-new --bake 10s --lease 6s --alarm errors; expect exit 3` +
			`; expect output "the alarm errors is firing"; expect output "no answer within 2s"; expect took --under 80s`,
		"a bake does not end on a bad reading": errorsOf(
			"--tolerate 1",
		) + deployWithMetric + "--ami ami-bad --bake 0s" +
			`; expect exit 3; expect output "That is bad reading 2"`,
		"a pause is watched": errorsOf("") + "when paused green then fail QueryMetrics 503 --for 6m\n" +
			"when paused green --after 6m then scale green 3\n" +
			strings.Replace(metricLine("count(up{"+ofInstances+"})", "--max 2"), "metric m", "metric size", 1) +
			deployWithMetric + "--ami ami-new --bake 0s --pause-at 100 --lease 5m --metric size" +
			`; expect exit 3; expect output "the metric size is 3, above its max of 2"`,
		"an equal green keeps its ratio": ratio + deployWithMetric + "--ami ami-new --shift 50,100 --bake 20s --settle 5s" +
			`; expect exit 0; expect output "(blue has"; expect output "(blue's last was"`,
		"a ratio works in place": ratio + deployWithMetric + "--ami ami-slow --in-place --bake 20s --surge 1" +
			`; expect exit 3; expect output "above its max_ratio"`,
		"a trial's group is green": errorsOf(
			"",
		) + deployWithMetric + "--ami ami-bad --in-place --shift 50 --settle 5s" +
			`; expect exit 3; expect output "(blue has 0)"; expect usage --peak 3`,
		"a first group has no ratio": metricImages + "prometheus --scrape 5s\n" + metricLine(
			meanLatency,
			"--max-ratio 1.5",
		) +
			"cutover deploy web --launch-template web --subnets subnet-0000000a --capacity 1:1:2 --target-groups web " +
			`--bake 10s --metric m; expect exit 0; expect output "its max_ratio is left out"`,
		"each batch has a bake of its own": errorsOf(
			"",
		) + deployWithMetric + "--ami ami-new --in-place --surge 1 --bake 20s" +
			noGap,
		"a ratio outlasts blue's last instance": metricImages +
			"group web-old --template web:1 --target-groups web --capacity 1:1:2; prometheus --scrape 5s; wait 15s\n" +
			metricLine(
				meanLatency,
				"--max-ratio 1.5",
			) + deployWithMetric + "--ami ami-slow --in-place --surge 0 --bake 20s" +
			`; expect exit 3; expect output "(blue's last was"`,
	})
}

func TestAProcessThatWasNotGivenAMetricSaysWhatToDo(t *testing.T) {
	t.Setenv("CUTOVER_TEST_TOKEN", "sesame")
	given := metricAccount + "prometheus --scrape 5s --token sesame\n" +
		metricLine(errorShare, "--max 0.01 --token-env CUTOVER_TEST_TOKEN")
	another := metricLine("up", "--min 1")
	for _, story := range []string{
		"when healthy green then kill\n" + deployWithMetric + "--ami ami-new --bake 10s\n" + another + `cutover resume web
expect exit 3
expect output "takes the release over"
expect output "run this with the cutover.yaml that has the metric"`,
		"when paused green --after 1s then kill\n" + deployWithMetric + "--ami ami-new --bake 0s --canary 1 --pause-at 0\n" +
			another + `cutover promote web
expect exit 2
expect output "It stays paused"
cutover abort web`,
	} {
		if result := parse(
			t,
			"not given",
			given+story,
		).Play(t.Context(), scenario.Options{}); len(
			result.Problems,
		) > 0 {
			t.Error(account(result))
		}
	}
}

func TestAMetricCostsFewSaves(t *testing.T) {
	saves := func(flags string) (n int) {
		story := metricAccount + metricLine(errorShare, "--max 0.01") +
			"cutover deploy web --from web-old --ami ami-new --bake 5m " + flags + "\nexpect exit 0"
		result := parse(t, "saves", story).Play(t.Context(), scenario.Options{})
		if len(result.Problems) > 0 {
			t.Fatal(account(result))
		}
		return len(writesOf(result))
	}
	const readings = 20
	plain, measured := saves(""), saves("--metric m")
	t.Logf("%d writes without the metric, and %d with it", plain, measured)
	if measured-plain > readings/2 {
		t.Errorf("%d readings cost %d more writes", readings, measured-plain)
	}
}

func TestTheCheckerCatchesABakeThatIgnoresItsMetric(t *testing.T) {
	// It reads the metric for so long, and then only waits.
	for want, reads := range map[string]time.Duration{"was never read": 0, "was watched for": 20 * time.Second} {
		story := metricAccount + metricLine(errorShare, "--max 0.01") + deployWithMetric + "--ami ami-new --bake 2m"
		tamper := func(right orchestrator.Playbook, _ scenario.Tools) orchestrator.Playbook {
			bake, _ := right.Step("bake")
			var began time.Time
			wrong := func(ctx context.Context, run *orchestrator.Run) (orchestrator.Progress, error) {
				if began.IsZero() {
					began = run.Now()
				}
				if run.Now().Sub(began) < reads {
					return bake.Do(ctx, run)
				}
				return orchestrator.Progress{Done: run.Now().Sub(began) > 2*time.Minute, After: time.Second}, nil
			}
			return tampered{right, map[string]act{"bake": wrong}}
		}
		result := parse(t, want, story).Play(t.Context(), scenario.Options{Tamper: tamper})
		if !slices.ContainsFunc(result.Problems, func(problem string) bool {
			return strings.Contains(problem, "promise 9") && strings.Contains(problem, want)
		}) {
			t.Errorf("want %q among:\n%s", want, account(result))
		}
	}
}
