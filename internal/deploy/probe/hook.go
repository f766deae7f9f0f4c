package probe

import (
	"context"
	"errors"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/cutover/cutover/internal/text/redact"
	"github.com/cutover/cutover/orchestrator"
)

// hookGrace is how long a hook has between SIGTERM and SIGKILL.
const hookGrace = 3 * time.Second

// RunHook runs a hook's command in the shell, and shows each line as it comes. Its errors never repeat the command.
func RunHook(ctx context.Context, command string, hook orchestrator.Hook) error {
	cmd, end, lines := shellCommand(ctx, command), &tail{}, &lineWriter{show: hook.Show}
	cmd.Env = append(Environment(), HookVariables(hook)...)
	output := io.MultiWriter(end, lines)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, hookGrace
	err := runTethered(ctx, cmd)
	lines.flush()
	if leftOutputOpen := errors.Is(err, exec.ErrWaitDelay); err == nil || leftOutputOpen {
		return nil
	}
	return withOutput(err, redact.Tail(end.String(), shownLines))
}

// HookVariables is Variables for a hook.
func HookVariables(hook orchestrator.Hook) []string {
	return append(Variables(hook.Subject),
		"CUTOVER_GREEN_REGION="+hook.Region,
		"CUTOVER_HOOK_STAGE="+string(hook.Stage),
		"CUTOVER_HOOK_CAUSE="+strings.ReplaceAll(hook.Cause, "\x00", ""),
	)
}
