package scenarios

import (
	"testing"

	"github.com/cutover/cutover/internal/scenario"
)

// These stories turn on when a process dies or what it was given, so they are played once and not swept.

const hookAccount = `
image ami-old
image ami-new
template web ami-old
target-group web --interval 5s --drain 20s --rate 20
group web-old --template web:1 --capacity 2:2:4 --target-groups web
`

const deployWeb = "cutover deploy web --from web-old --ami ami-new --bake 0s --settle 5s "

func playHookStories(t *testing.T, stories map[string]string) {
	t.Helper()
	for name, story := range stories {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			result := parse(t, name, hookAccount+story).PlayOnce(t.Context(), scenario.Options{})
			for _, problem := range result.Problems {
				t.Error(problem)
			}
		})
	}
}

func TestHooksRunInEachKindOfRelease(t *testing.T) {
	t.Parallel()
	const all = ` --hook before=migrate --hook healthy=smoke --hook live=announce --hook rolled-back=page
expect exit 0
expect ran before:passed healthy:passed live:passed
`
	const ofOne = `expect output "ami-new and 1 addresses"` + "\n"
	const first = "template api ami-new\ncutover deploy api --launch-template api --subnets subnet-0000000a --capacity "
	playHookStories(t, map[string]string{
		"canary": deployWeb + "--canary 1" + all + ofOne,
		"shift":  deployWeb + "--shift 50,100 --keep-old 1h" + all,
		"testers": deployWeb + "--shift 100 --test-header X-Test=yes" + all +
			`expect output "waiting for the load balancer to apply the rule for testers"`,
		"in place":          deployWeb + "--in-place" + all,
		"canary in place":   deployWeb + "--in-place --canary 1" + all + ofOne,
		"shift in place":    deployWeb + "--in-place --shift 50,100" + all + `expect output "green web-v001"`,
		"no surge":          deployWeb + "--in-place --surge 0" + all + ofOne,
		"first, of workers": first + "1:1:2" + all + `expect output "take work as soon as they start"`,
		"scaled to zero":    first + "0:0:2" + all,
	})
}

func TestAReleaseAllowsForTheTimeThatAHookTook(t *testing.T) {
	t.Parallel()
	const grown = ` --hook "before=takes 10m"
expect exit 0
expect group live --image ami-new --capacity 3:4:5
expect failed-requests 0`
	const grows = "schedule web-old morning --in 5m --min 3 --desired 4 --max 5\n" + deployWeb
	playHookStories(t, map[string]string{
		"blue grows":          grows + grown,
		"blue grows in place": grows + "--in-place" + grown,
		"a metric's bake is whole": `prometheus
metric up --provider prometheus --url http://prometheus.test --query "vector(0)" --max 1
cutover deploy web --from web-old --ami ami-new --bake 1m --metric up --hook "healthy=takes 3m"
expect exit 0
expect took --over 4m`,
	})
}

func TestWhatEndsAHook(t *testing.T) {
	t.Parallel()
	const hangs = deployWeb + "--hook healthy=hangs --hook rolled-back=page\n"
	const rollsBack = `expect exit 3
expect ran healthy:cut rolled-back:passed
expect output "Warning: the healthy hook was stopped before it had ended."
`
	playHookStories(t, map[string]string{
		"Ctrl-C":        "when healthy green --after 30s then interrupt\n" + hangs + rollsBack,
		"an abort":      "when healthy green --after 30s then cutover abort web\n" + hangs + rollsBack,
		"green's death": "when healthy green --after 30s then break green\n" + hangs + rollsBack,
		"an alarm": "gate errors\nwhen healthy green --after 30s then gate errors ALARM\n" +
			deployWeb + "--alarm errors --hook healthy=hangs --hook rolled-back=page\n" + rollsBack,
		"Ctrl-C, once live": "when deleted web-old --after 2m then interrupt\n" + deployWeb + `--hook live=hangs
expect exit 0
expect output "Warning: the live hook failed: it was interrupted"`,
		"a lease that cannot be renewed": "when healthy green --after 30s then fail PutItem InternalServerError --for 50s\n" +
			deployWeb + `--hook "healthy=takes 2m"
expect exit 0
expect ran healthy:cut healthy:passed`,
	})
}

func TestAProcessThatTakesOverNeedsTheHooks(t *testing.T) {
	t.Parallel()
	const hooks = ` --hook before=migrate --hook "healthy=takes 1m" --hook live=announce --hook rolled-back=page` + "\n"
	const killed = "when healthy green --after 30s then kill\n" + deployWeb + hooks + "expect ran before:passed healthy:cut\n"
	const paused = "when paused green then stop\n" + deployWeb + "--pause-at 100" + hooks +
		"expect ran before:passed healthy:passed\n"
	playHookStories(t, map[string]string{
		"resume with them": killed + "cutover resume web" + hooks + `expect exit 0
expect ran healthy:passed live:passed
expect output "running the healthy hook again, since it was cut off"`,
		"resume without": killed + `cutover resume web
expect exit 3
expect ran
expect output "so the release will be rolled back: give the same --hook"
expect output "Warning: the rolled-back hook was skipped"`,
		"resume with another command": killed + "cutover resume web --hook healthy=other\nexpect exit 3\nexpect ran",
		"a sweep":                     killed + "cutover sweep\nexpect groups web-old\nexpect ran",
		"abort":                       killed + "cutover abort web" + hooks + "expect ran rolled-back:passed",
		"promote without": paused + `cutover promote web
expect exit 0
expect output "Warning: the live hook was skipped"`,
		"promote, from the Lambda": "stack\n" + paused + "wait 3m\ncutover promote web" + hooks + "expect ran live:passed",
		"abort, from the Lambda":   "stack\n" + paused + "wait 3m\ncutover abort web" + hooks + "expect ran rolled-back:passed",
		"apply": "cutover plan web --from web-old --ami ami-new --bake 0s" + hooks + `cutover apply --hook before=migrate
expect exit 2
expect calls writes 0
cutover apply --hook before=extra` + hooks + `expect exit 0
expect output "the plan was made without this command's before hook"
expect ran before:passed healthy:passed live:passed`,
	})
}

func TestHooksCarryAcrossAReturnAtAPause(t *testing.T) {
	t.Parallel()
	const hooks = " --hook before=migrate --hook healthy=smoke --hook live=announce --hook rolled-back=page\n"
	const left = deployWeb + "--shift 10,100 --pause-at 10 --return-at-pause" + hooks + `expect exit 0
expect ran before:passed healthy:passed
expect output "give promote and abort the same --hook"
wait 3m
`
	const promote, ranRolledBack = "cutover promote web --release 1", "expect ran rolled-back:passed"
	stories := map[string]string{
		"too late": left + "wait 1h\n" + promote + hooks + "expect exit 3\n" + ranRolledBack,
		"too late, with the Lambda": "stack\n" + left + "wait 70m\nexpect groups web-old\n" + promote + hooks +
			"expect exit 3\nexpect ran",
	}
	for watcher, account := range map[string]string{"": "", ", with the Lambda": "stack\n"} {
		stories["promote"+watcher] = account + left + promote + hooks + "expect exit 0\nexpect ran live:passed"
		stories["promote without"+watcher] = account + left + promote + `
expect exit 0
expect output "Warning: the live hook was skipped"`
		stories["abort"+watcher] = account + left + "cutover abort web --release 1" + hooks + ranRolledBack
		stories["rollback"+watcher] = account + left + "cutover rollback web --release 1" + hooks + ranRolledBack
	}
	playHookStories(t, stories)
}

func TestARollbackRunsOnlyTheRolledBackHooks(t *testing.T) {
	t.Parallel()
	const hooks = " --hook before=migrate --hook healthy=smoke --hook live=announce --hook rolled-back=page\n"
	const released = hooks + "expect ran before:passed healthy:passed live:passed\n"
	const ranIt = "expect exit 0\nexpect ran rolled-back:passed\n"
	playHookStories(t, map[string]string{
		"to a kept group": deployWeb + "--keep-old 1h" + released + "cutover rollback web" + hooks + ranIt +
			`expect output "green web-v001 with ami-new and 0 addresses, blue web-old, cause ""rolled back from"`,
		"to a release": "image ami-newer\n" + deployWeb + "\ncutover deploy web --ami ami-newer --bake 0s\n" +
			"cutover rollback web --to 1" + hooks + ranIt,
		"in place": deployWeb + "--in-place" + released + "cutover rollback web" + hooks + ranIt +
			`expect output "green web-old with ami-new"`,
		"without them": deployWeb + released + `cutover rollback web
expect exit 0
expect output "Warning: the rolled-back hook was skipped"`,
	})
}

func TestNoHookIsLeftToTheLambda(t *testing.T) {
	t.Parallel()
	const refused = "\nexpect exit 2\nexpect calls writes 0\nexpect ran"
	playHookStories(t, map[string]string{
		"at once":     "stack\n" + deployWeb + "--detach --hook before=migrate" + refused,
		"a live hook": "stack\n" + deployWeb + "--detach=after-traffic --hook live=announce" + refused,
		"after the traffic": "stack\n" + deployWeb + `--detach=after-traffic --hook before=migrate --hook healthy=smoke
expect exit 0
expect ran before:passed healthy:passed
cutover follow web
expect exit 0`,
	})
}
