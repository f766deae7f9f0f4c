//go:build unix

package probe

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// tether leads the command's process group. It ends that group if its input closes
// without a line, which is what happens when cutover is killed.
var tether = fmt.Sprintf(`trap '' TERM; read -r line || { kill -s TERM 0; sleep %.0f; kill -s KILL 0; }`,
	hookGrace.Seconds())

// runTethered runs a command that outlives neither its context nor this process, and nor do
// its children. Otherwise a migration could still be running when the next process starts it again.
func runTethered(ctx context.Context, cmd *exec.Cmd) error {
	leader := shellCommand(context.WithoutCancel(ctx), tether)
	input, err := leader.StdinPipe()
	if err != nil {
		return err
	}
	if err := leader.Start(); err != nil {
		return err
	}
	group := leader.Process.Pid
	cmd.SysProcAttr.Pgid = group
	cmd.Cancel = func() error { return syscall.Kill(-group, syscall.SIGTERM) }
	err = cmd.Run()
	if ctx.Err() != nil {
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
	_, _ = io.WriteString(input, "\n")
	_ = leader.Wait() // it has nothing to say of the command
	return err
}
