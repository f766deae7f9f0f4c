package probe

import (
	"context"
	"os/exec"
	"strconv"
)

// runTethered ends the command's children with it. Nothing ends them if cutover itself is killed.
func runTethered(_ context.Context, cmd *exec.Cmd) error {
	cmd.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run()
	}
	return cmd.Run()
}
