package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/internal/cli/spool"
	"github.com/cutover/cutover/orchestrator"
)

// output is where a command writes. At first it is the command's job: a write
// waits for its reader, and one that fails fails the command.
type output struct {
	stdout, stderr io.Writer
	direct         *checkedWriter
	// spooled and spooledErrors are set once writes no longer wait.
	spooled, spooledErrors *spool.Writer
	// incidental says that the command's ending does not depend on its output.
	incidental bool
	job        *job
}

func newOutput() *output {
	// Left alone, SIGPIPE would end the process at its first line after the reader has gone.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	direct := &checkedWriter{out: os.Stdout}
	return &output{stdout: direct, stderr: os.Stderr, direct: direct}
}

// checkedWriter keeps its first error, and writes nothing after the hole that it has left.
type checkedWriter struct {
	mu  sync.Mutex
	out io.Writer
	err error
}

func (w *checkedWriter) Write(data []byte) (n int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		n, w.err = w.out.Write(data)
	}
	return n, w.err
}

func (w *checkedWriter) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// neverWait is for a command that changes things, and must come before its view is opened.
func (s *session) neverWait() {
	s.spool()
	s.incidental = true
}

func (s *session) spool() {
	if s.spooled == nil {
		s.spooled, s.spooledErrors = spool.New(os.Stdout, s.gap), spool.New(os.Stderr, nil)
		s.stdout, s.stderr = s.spooled, s.spooledErrors
	}
}

// watching is for a command that only watches. The context ends at a signal, and when its output breaks.
func (s *session) watching() (context.Context, context.CancelFunc) {
	s.spool()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case <-s.spooled.Broken():
			stop()
		case <-ctx.Done():
		}
	}()
	return ctx, stop
}

func (s *session) gap(writes int) []byte {
	var line bytes.Buffer
	message := "left out " + display.Count(writes, "message") + ", since the output was not read in time"
	if s.JSON {
		display.JSON(&line, cutover.Event{Time: time.Now().UTC(), Type: orchestrator.EventNotice, Message: message})
	} else {
		display.Println(&line, "cutover: %s", message)
	}
	return line.Bytes()
}

// close calls lastWords, for stderr, once stdout has been written or given up on.
func (o *output) close(lastWords func(unwritten error)) {
	if o.spooled == nil {
		lastWords(o.direct.failure())
		return
	}
	// A signal ends only the waiting, so the exit code stays true.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	_ = spool.End(ctx, o.spooled, o.spooledErrors, lastWords) // a failure of stderr has nowhere to be told
}

func unwrittenError(cause error) error {
	if failed, is := errors.AsType[*fs.PathError](cause); is {
		cause = failed.Err
	}
	return fmt.Errorf(
		"could not write all of the output to stdout: %w. Check the file or the program that it goes to", cause)
}
