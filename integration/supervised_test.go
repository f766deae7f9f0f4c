//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const supervised = "deploy web --supervised --ami ami-good --bake 5m --settle 3s --lease 10s --yes"

// workerLogs reads, from the first line of stderr, where the worker writes.
func workerLogs(p *process) string {
	line, _, _ := strings.Cut(p.stderr.String(), "\n")
	return line[strings.LastIndex(line, " ")+1:]
}

func TestASupervisedReleaseRollsBackWithoutItsFront(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		// shell, if set, runs between the test and the front, and takes the kill.
		shell string
		end   func(*process)
	}{
		"killed":                  {end: func(p *process) { p.signal(os.Kill) }},
		"killed with its group":   {end: func(p *process) { _ = syscall.Kill(-p.Process.Pid, syscall.SIGKILL) }},
		"under a shell that died": {shell: `"$0" "$@"; exit`, end: func(p *process) { p.signal(os.Kill) }},
	} {
		t.Run(name, func(t *testing.T) {
			aws := startSandbox(t)
			cmd := aws.command(t, binary, strings.Fields(supervised)...)
			if test.shell != "" {
				cmd = aws.command(t, "sh", append([]string{"-c", test.shell}, cmd.Args...)...)
			}
			cmd.Env, cmd.SysProcAttr = append(cmd.Env, "TMPDIR="+cmd.Dir), &syscall.SysProcAttr{Setpgid: true}
			p := launch(t, cmd)
			p.readUntil("2 of 2 healthy")
			test.end(p)
			p.exits(-1)
			await(t, "the worker's last words", func() bool {
				words, _ := os.ReadFile(filepath.Join(workerLogs(p), "errors.log"))
				return strings.Contains(string(words), "was rolled back")
			})
			aws.leaves(t, "web-v001", 1)
		})
	}
}

func TestASupervisedRetryWaitsForTheRollback(t *testing.T) {
	aws := startSandbox(t)
	cmd := aws.command(t, binary, strings.Fields(supervised)...)
	cmd.Env = append(cmd.Env, "TMPDIR="+cmd.Dir)
	p := launch(t, cmd)
	p.readUntil("2 of 2 healthy")
	aws.start(t, deployGood+" --supervised").exits(5) // this one is going forward
	p.signal(os.Kill)
	p.exits(-1)
	retry := aws.start(t, deployGood+" --supervised")
	says(t, retry.exits(0), "to end its release", "is live")
	aws.leaves(t, "web-v003", 2)
	if _, err := os.Stat(workerLogs(retry)); err == nil {
		t.Error("the logs of a worker that was heard to the end are left")
	}
}

func TestASupervisedReleasePassesOnItsEnding(t *testing.T) {
	aws := startSandbox(t)
	says(t, aws.start(t, "deploy web --supervised").exits(2), "add --yes")
	p := aws.start(t, supervised+" --json")
	p.readUntil("created web-v002")
	p.signal(syscall.SIGTERM)
	p.exits(3)
	for line := range strings.Lines(p.stdout.String()) {
		decode[struct{ Type string }](t, line)
	}
	says(t, p.stderr.String(), "was rolled back")
	aws.leaves(t, "web-v001", 1)
}
