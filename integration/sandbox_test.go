//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cutover/cutover/internal/sim"
)

const (
	deployGood   = "deploy web --ami ami-good --bake 2s --settle 3s --lease 3s --yes"
	deployBroken = "deploy web --ami ami-broken --health-timeout 10s --settle 3s --lease 3s --yes"
)

func startSandbox(t *testing.T, flags ...string) account {
	t.Parallel()
	p := nowhere.start(t, "sandbox --json "+strings.Join(flags, " "))
	t.Cleanup(func() { _ = p.Wait() })
	return decode[struct{ Endpoint account }](t, p.readUntil("endpoint")).Endpoint
}

func (a account) counts(t *testing.T) sim.Counts {
	t.Helper()
	response, err := http.Get(string(a) + "/counts")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return decode[sim.Counts](t, string(body))
}

// leaves checks that one group is left and that no request failed.
func (a account) leaves(t *testing.T, group string, templates int) {
	t.Helper()
	got := a.counts(t)
	if !slices.Equal(got.Groups, []string{group}) || got.Instances != 2 || got.Templates != templates ||
		got.Failed > 0 ||
		got.Sent == 0 {
		t.Errorf("got %+v, want %s alone with 2 instances, %d templates and no failed request", got, group, templates)
	}
}

func TestAGoodImageGoesLive(t *testing.T) {
	aws := startSandbox(t)
	p := aws.start(t, deployGood)
	peak := make(chan int, 1)
	go func() { peak <- peakMemory(p.Process.Pid) }()
	p.exits(0)
	aws.leaves(t, "web-v002", 2)
	if bytes := <-peak; runtime.GOOS == "linux" {
		if t.Logf("peak memory: %.1f MB", float64(bytes)/1e6); bytes == 0 || bytes > 60e6 {
			t.Error("want under 60 MB")
		}
	}
}

// peakMemory watches a process until it ends. The peak that wait4 reports would
// not do: it is never less than that of the parent, which the child began as.
func peakMemory(pid int) (bytes int) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, running := strings.Cut(string(status), "VmHWM:")
		if !running {
			return bytes
		}
		kilobytes, _ := strconv.Atoi(strings.Fields(rest)[0])
		bytes = kilobytes << 10
	}
}

func TestABrokenImageRemovesItself(t *testing.T) {
	aws := startSandbox(t)
	if output := aws.start(t, deployBroken).exits(3); !strings.Contains(output, "Target.ResponseCodeMismatch") {
		t.Errorf("no reason in:\n%s", output)
	}
	aws.leaves(t, "web-v001", 1)
	if output := aws.start(t, "history web").
		exits(0); !strings.Contains(output, "rolled back") ||
		!strings.Contains(output, "Target.ResponseCodeMismatch") {
		t.Errorf("no ending and reason in:\n%s", output)
	}
}

func TestAKilledReleaseReachesTheSameEnding(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		name, line, killAt, left string
		exit, templates          int
	}{
		{"good, while it boots", deployGood, "created web-v002", "web-v002", 0, 2},
		{"good, while blue drains", deployGood, "detached web-v001", "web-v002", 0, 2},
		{"broken, while it boots", deployBroken, "initial in web", "web-v001", 3, 1},
		{"broken, in the rollback", deployBroken, "detached web-v002", "web-v001", 3, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			aws := startSandbox(t)
			p := aws.start(t, test.line)
			p.readUntil(test.killAt)
			p.signal(os.Kill)
			p.exits(-1)
			aws.start(t, test.line).exits(test.exit)
			aws.leaves(t, test.left, test.templates)
		})
	}
}

func TestCtrlCRollsBack(t *testing.T) {
	aws := startSandbox(t)
	p := aws.start(t, deployGood)
	p.readUntil("created web-v002")
	p.signal(os.Interrupt)
	p.exits(3)
	aws.leaves(t, "web-v001", 1)
}

func TestASecondCtrlCLeavesTheRollbackForResume(t *testing.T) {
	aws := startSandbox(t)
	p := aws.start(t, deployGood)
	p.readUntil("2 of 2 healthy")
	p.signal(os.Interrupt)
	p.readUntil("rollback")
	p.signal(os.Interrupt)
	p.exits(1)
	aws.start(t, "resume web --yes").exits(3)
	aws.leaves(t, "web-v001", 1)
}

func TestSIGTERMLeavesTheReleaseForResume(t *testing.T) {
	aws := startSandbox(t)
	p := aws.start(t, deployGood)
	p.readUntil("created web-v002")
	aws.start(t, deployBroken).exits(5)
	p.signal(syscall.SIGTERM)
	p.exits(1)
	for line := range strings.Lines(aws.start(t, "resume web --yes --json").exits(0)) {
		if event := decode[struct{ Type, Message string }](t, line); event.Type == "" || event.Message == "" {
			t.Errorf("an event lacks its type or message: %s", line)
		}
	}
	aws.leaves(t, "web-v002", 2)
}

func TestACanaryIsPromotedKeptAndRolledBack(t *testing.T) {
	aws, told := startSandbox(t), make(chan string, 20)
	team := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var event struct{ Type string }
		_ = json.NewDecoder(r.Body).Decode(&event)
		told <- event.Type
	}))
	defer team.Close()
	p := aws.start(
		t,
		deployGood+" --shift 10 --pause-at 10 --check true --keep-old 1h --slack http://127.0.0.1:1/dead --webhook "+team.URL,
	)
	p.readUntil("cutover promote web")
	aws.start(t, "promote web --yes").exits(0)
	p.exits(0)
	close(told)
	var types []string
	for event := range told {
		types = append(types, event)
	}
	if got := strings.Join(types, " "); got != "started share paused approved share finished" {
		t.Errorf("the webhook got: %s", got)
	}
	if output := aws.start(t, "status web").exits(0); !strings.Contains(output, "kept  web-v001") {
		t.Errorf("nothing is kept:\n%s", output)
	}
	aws.start(t, "rollback web --yes").exits(0)
	aws.leaves(t, "web-v001", 1)
}

func TestASweepDeletesAKeptGroup(t *testing.T) {
	aws := startSandbox(t)
	aws.start(t, deployGood+" --check false").exits(3)
	aws.start(t, deployGood+" --keep-old 1ns").exits(0)
	aws.start(t, "sweep --wait").exits(0)
	aws.leaves(t, "web-v003", 2)
}
