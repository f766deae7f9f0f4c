//go:build unix

package probe

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cutover/cutover/orchestrator"
)

func TestAHookIsToldOfItsReleaseAndShowsNoSecret(t *testing.T) {
	t.Setenv("CUTOVER_HOOK", "before=again")
	var lines []string
	hook := orchestrator.Hook{Stage: orchestrator.HookRolledBack, Region: "eu-west-1", Cause: "$(false)\x00 fired"}
	hook.Service, hook.Show = "web", func(line string) { lines = append(lines, line) }
	err := RunHook(t.Context(), `echo "$CUTOVER_SERVICE $CUTOVER_GREEN_REGION $CUTOVER_HOOK_STAGE [$CUTOVER_HOOK]"
		echo "$CUTOVER_HOOK_CAUSE" >&2; printf '\033[31mpassword=s3cret\r\n'
		printf '%s\n' '-----BEGIN PRIVATE KEY-----' s3cret '-----END PRIVATE KEY-----'; printf last; exit 7`, hook)
	want := []string{
		"web eu-west-1 rolled-back []", "$(false) fired", "password=[hidden]",
		"-----BEGIN PRIVATE KEY-----[hidden]", "last",
	}
	if !slices.Equal(lines, want) {
		t.Errorf("it showed %q, want %q", lines, want)
	}
	if text := fmt.Sprint(err); !strings.HasPrefix(text, "exit status 7") || strings.Contains(text, "s3cret") {
		t.Errorf("its error is %q", text)
	}
}

// stubbornChild is a command whose child ignores SIGTERM. The reader ends once that child has.
func stubbornChild(t *testing.T) (command string, ended func()) {
	t.Helper()
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	closed := make(chan struct{})
	go func() {
		_, _ = os.ReadFile(pipe)
		close(closed)
	}()
	command = `trap 'echo tidied; exit 0' TERM; (exec 9>` + pipe + `; trap '' TERM; echo ready; sleep 40) & wait`
	return command, func() {
		select {
		case <-closed:
		case <-time.After(20 * time.Second):
			t.Error("the hook's child is still running")
		}
	}
}

func TestAHookThatIsEndedMayTidyUpButDoesNotPass(t *testing.T) {
	t.Parallel()
	command, ended := stubbornChild(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var lines []string
	var hook orchestrator.Hook
	hook.Show = func(line string) {
		lines = append(lines, line)
		cancel()
	}
	if err := RunHook(ctx, command, hook); err == nil || !slices.Contains(lines, "tidied") {
		t.Errorf("it returned %v, and showed %q", err, lines)
	}
	ended()
}

func TestAHookEndsWhenItsProcessIsKilled(t *testing.T) {
	const variable = "HOOK_TO_RUN"
	if command := os.Getenv(variable); command != "" {
		var hook orchestrator.Hook
		hook.Show = func(line string) { _, _ = io.WriteString(os.Stdout, line+"\n") }
		t.Fatal(RunHook(t.Context(), command, hook))
	}
	t.Parallel()
	command, ended := stubbornChild(t)
	victim := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	victim.Env = append(os.Environ(), variable+"="+command)
	output, _ := victim.StdoutPipe()
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	_ = victim.Process.Kill()
	_ = victim.Wait()
	if line != "ready\n" {
		t.Fatalf("it printed %q", line)
	}
	ended()
}
