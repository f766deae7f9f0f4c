package scenarios

import (
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/scenario"
	"github.com/cutover/cutover/orchestrator"
)

const (
	approvalAccount = `
image ami-old
image ami-new --boot 10s
image ami-newer --boot 10s
image ami-bad --broken
template web ami-old
target-group web --interval 5s --drain 5s
group web-old --template web:1 --target-groups web
gate errors
`
	deployQuickly = "cutover deploy web --from web-old --bake 5s --settle 5s --health-timeout 40s "
	deployAndWait = deployQuickly + "--ami ami-new --shift 10,100 --alarm errors --return-at-pause "
	pausedAtZero  = approvalAccount + deployAndWait + "--pause-at 0; expect exit 0; "
	pausedAtTen   = approvalAccount + deployAndWait + "--pause-at 10; expect exit 0; "
	firstIsLive   = approvalAccount + deployQuickly + "--ami ami-new; expect exit 0; "
	promoteFirst  = "cutover promote web --release 1; "
	changesNone   = "expect calls writes 0; "
	backOnBlue    = "expect exit 3; expect groups web-old; "
)

func TestACommandReturnsAtAPause(t *testing.T) {
	playStories(t, map[string]string{
		"and the next job does not wait for the lease": pausedAtZero + promoteFirst +
			`expect exit 0; expect output "is held by" --not; expect groups web-v001`,
		"again when it is repeated": pausedAtZero + "wait 1m; " + deployAndWait + "--pause-at 0; expect exit 0; " +
			`expect output "promote web --release 1"; expect took --under 10s; expect groups web-old web-v001`,
		"from a saved plan": approvalAccount + "cutover plan web --from web-old --ami ami-new --pause-at 100; " +
			`cutover apply --return-at-pause; expect exit 0; expect output "waits for approval"; ` +
			`cutover apply --return-at-pause; expect exit 0; expect output "waits for approval"; ` +
			"cutover abort web --release 1; expect exit 0; expect groups web-old",
		"when it resumes": approvalAccount + "when created green then kill; " + deployAndWait + "--pause-at 0; " +
			`cutover resume web --return-at-pause; expect exit 0; expect output "waits for approval"; ` +
			promoteFirst + "expect exit 0",
		"in place": approvalAccount + deployQuickly + "--ami ami-new --in-place --canary 1 --pause-at 0 " +
			`--return-at-pause; expect exit 0; expect output "after its canary"; wait 5m; ` + promoteFirst +
			"expect exit 0; expect group web-old --image ami-new",
		"but not at that of a release that it replaces": pausedAtZero + deployQuickly +
			`--ami ami-newer --pause-at 100 --return-at-pause; expect exit 0; expect output "promote web --release 2"; ` +
			"cutover abort web --release 2; expect exit 0",
		"before it would detach after the traffic": approvalAccount + "stack; wait 2m; " + deployAndWait +
			`--pause-at 100 --detach=after-traffic; expect exit 0; expect output "waits for approval"; wait 3m; ` +
			promoteFirst + "expect exit 0; expect groups web-v001",
		"but not with --detach": approvalAccount + "stack; wait 2m; " + deployAndWait + "--pause-at 0 --detach; " +
			"expect exit 2; " + changesNone,
	})
}

func TestALateApprovalSendsNoTraffic(t *testing.T) {
	const noShare = `expect output "send 10% of the traffic" --not; expect failed-requests 0`
	const staysAtTen = `expect output "send 100% of the traffic" --not; `
	const firedMeanwhile = "wait 1m; gate errors ALARM; wait 1m; gate errors OK; wait 1m; "
	playStories(t, map[string]string{
		"past the timeout": pausedAtZero + "wait 61m; " + promoteFirst + backOnBlue +
			`expect output "nobody promoted it"; ` + noShare,
		"to a green that has died": pausedAtZero + "break green; wait 1m; " + promoteFirst + backOnBlue + noShare,
		"while an alarm is firing": pausedAtZero + "gate errors ALARM; " + promoteFirst + backOnBlue + noShare,
		"after an alarm has fired": pausedAtTen + firedMeanwhile + promoteFirst + backOnBlue + staysAtTen +
			`expect output "while nothing watched the pause"`,
		"unless the alarm only lacked data": pausedAtTen + "gate errors INSUFFICIENT_DATA; wait 1m; gate errors OK; " +
			promoteFirst + "expect exit 0",
		"unless green had no traffic when it fired": pausedAtZero + firedMeanwhile + promoteFirst + "expect exit 0",
		"or the role may not read that": pausedAtTen + firedMeanwhile +
			"fail DescribeAlarmHistory AccessDenied --for 1h; " + promoteFirst +
			`expect exit 0; expect output "Allow cloudwatch:DescribeAlarmHistory"`,
		"or AWS rejects the question": pausedAtTen + "fail DescribeAlarmHistory ValidationError --for 1h; " +
			promoteFirst + `expect exit 0; expect output "Its history could not be read"`,
		"even if the history is slow to come": pausedAtTen + firedMeanwhile +
			"fail DescribeAlarmHistory Throttling --for 1m; " + promoteFirst + backOnBlue + staysAtTen,
	})
}

func TestAnApprovalIsForOneRelease(t *testing.T) {
	const secondIsPaused = deployQuickly + "--ami ami-newer --pause-at 100 --return-at-pause; expect exit 0; "
	const abortSecond = "cutover abort web --release 2; expect exit 0"
	const twoPauses = approvalAccount + deployAndWait + `--pause-at 0,10; expect output "web --release 1 --at 0"; `
	playStories(t, map[string]string{
		"that another has rolled back": pausedAtZero + secondIsPaused + promoteFirst + "expect exit 3; " + changesNone +
			`expect output "replaced by a different release"; cutover abort web --release 1; expect exit 0; ` +
			changesNone + abortSecond,
		"that another is replacing": firstIsLive + secondIsPaused + promoteFirst + "expect exit 2; " + changesNone +
			"cutover abort web --release 1; expect exit 2; " + changesNone + abortSecond,
		"that went live, and is no longer healthy": firstIsLive + "break live; wait 1m; " + promoteFirst +
			"expect exit 4",
		"that is live still, after another has failed": firstIsLive + deployQuickly + "--ami ami-bad; expect exit 3; " +
			promoteFirst + "expect exit 0",
		"that has not reached its pause": approvalAccount + "when created green then " + promoteFirst +
			deployAndWait + "--pause-at 0; expect exit 0; expect second-exit 2; cutover abort web; expect exit 0",
		"whose first promote was killed": pausedAtZero + "when shifted green then kill; " + promoteFirst +
			"expect exit 137; " + promoteFirst + "expect exit 0; expect groups web-v001",
		"and one of its pauses": twoPauses + "cutover promote web --release 1 --at 10; expect exit 2; " +
			"cutover promote web --release 1 --at 50; expect exit 2; " +
			`cutover promote web --release 1 --at 0; expect exit 0; expect output "web --release 1 --at 10"; ` +
			`cutover promote web --release 1 --at 0; expect exit 0; expect output "is paused at 10%"; ` +
			"expect groups web-old web-v001; " +
			"cutover promote web --release 1 --at 10; expect exit 0; expect groups web-v001",
	})
}

func TestTheLambdaWatchesAPauseThatWasLeft(t *testing.T) {
	const withLambda = approvalAccount + "stack; wait 2m; "
	const left = withLambda + deployAndWait + `--pause-at 10 --sns releases; expect output "The Lambda watches it"; `
	playStories(t, map[string]string{
		"for an alarm": left + "wait 2m; gate errors ALARM; wait 3m; expect groups web-old; " +
			promoteFirst + `expect exit 3; expect output "the alarm errors"`,
		"until promote takes it to its end": left + "wait 30m; " + promoteFirst +
			"expect exit 0; expect groups web-v001; expect told started share paused approved share finished:succeeded",
		"and leaves a check to promote": withLambda + deployAndWait + "--pause-at 0 --check smoke; wait 3m; " +
			promoteFirst + "expect exit 2; wait 3m; cutover promote web --release 1 --check smoke; expect exit 0; " +
			"expect groups web-v001",
		"unless it may not change the group": withLambda + deployQuickly + "--ami ami-new --in-place --pause-at 100 " +
			`--return-at-pause --sns releases; expect output "Nothing watches"; wait 30m; ` + promoteFirst +
			"expect exit 0; expect told started paused approved finished:succeeded",
		"as a sweep does, however late": pausedAtZero + "wait 5h; cutover sweep; expect groups web-old; " +
			`expect output "is stuck" --not`,
	})
}

func TestARollbackIsForOneRelease(t *testing.T) {
	const rollBackFirst = "cutover rollback web --release 1; "
	const secondFailed = firstIsLive + deployQuickly + "--ami ami-bad; expect exit 3; "
	playStories(t, map[string]string{
		"that has rolled itself back": secondFailed + "cutover rollback web --release 2; expect exit 0; " +
			changesNone + "expect groups web-v001",
		"that is unfinished": firstIsLive + deployQuickly + "--ami ami-newer --pause-at 100 --return-at-pause; " +
			rollBackFirst + "expect exit 2; " + changesNone +
			"cutover rollback web --release 2; expect exit 0; expect groups web-v001; " +
			"cutover rollback web --release 2; expect exit 0; " + changesNone +
			rollBackFirst + "expect exit 0; expect group live --image ami-old",
		"that is live": firstIsLive + rollBackFirst + "expect exit 0; expect group live --image ami-old; " +
			rollBackFirst + "expect exit 0; " + changesNone + "cutover rollback web --release 2; expect exit 2",
		"whose old group was kept and then deleted": approvalAccount + deployQuickly + "--ami ami-new --keep-old 1m; " +
			"wait 2m; cutover sweep; " + rollBackFirst + "expect exit 0; expect group live --image ami-old",
		"that was killed past the point of no return": approvalAccount + "when emptied blue then kill; " +
			deployQuickly + "--ami ami-new; " + rollBackFirst + "expect exit 0; expect group live --image ami-old",
		"whose first rollback was killed": firstIsLive + "when created green then kill; " + rollBackFirst +
			"expect exit 137; " + rollBackFirst + "expect exit 0; expect group live --image ami-old",
		"that another has replaced": firstIsLive + deployQuickly + "--ami ami-newer; " + rollBackFirst +
			`expect exit 2; expect output "release 2 of web has since replaced it"; ` + changesNone,
		"that never was": firstIsLive + "cutover rollback web --release 2; expect exit 2; " + changesNone,
	})
}

// A pipeline would roll that release back if a later job failed.
func TestADeployThatChangesNothingEndsWithNoNumber(t *testing.T) {
	story := firstIsLive + deployQuickly + "--ami ami-newer --pause-at 100 --return-at-pause; " +
		deployQuickly + `--ami ami-new; expect exit 0; expect output "nothing to do"`
	result := parse(t, "no-number", strings.ReplaceAll(story, "; ", "\n")).Play(t.Context(), scenario.Options{})
	if len(result.Problems) > 0 {
		t.Fatal(account(result))
	}
	if last := result.Events[len(result.Events)-1]; last.Type != orchestrator.EventFinished || last.Release != 0 {
		t.Errorf("its last event is %s, of release %d", last.Type, last.Release)
	}
}
