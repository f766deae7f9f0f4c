//go:build unix

package supervise

import (
	"io"
	"os"
	"os/signal"
	"syscall"
	"testing"
	"time"
)

// As a worker, this program hangs up on its front, and exits 3 if that abandons it.
func TestMain(m *testing.M) {
	if !IsWorker() {
		os.Exit(m.Run())
	}
	_ = syscall.Kill(os.Getppid(), syscall.SIGHUP)
	select {
	case <-Abandoned():
		os.Exit(3)
	case <-time.After(time.Second):
	}
}

func TestAHangUpInterruptsExceptUnderNohup(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // the tests may be under nohup themselves
	for _, want := range []int{3, 0} {
		if exit, err := Front(nil, io.Discard, io.Discard); exit != want || err != nil {
			t.Errorf("got exit %d, %v; want %d", exit, err, want)
		}
		signal.Ignore(syscall.SIGHUP)
	}
}
