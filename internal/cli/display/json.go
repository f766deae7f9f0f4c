package display

import (
	"encoding/json"
	"io"
	"sync"
	"time"

	"github.com/cutover/cutover/internal/cli/spool"
	"github.com/cutover/cutover/orchestrator"
)

// NewJSON returns a View that writes one event a line.
func NewJSON(out io.Writer) View { return &jsonLines{out: out} }

type jsonLines struct {
	mu  sync.Mutex
	out io.Writer
}

func (j *jsonLines) Event(event orchestrator.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	out := j.out
	if spooled, is := out.(*spool.Writer); is && isMinor(event) {
		out = spooled.Minor()
	}
	JSON(out, event)
}

// isMinor reports whether a later event makes up for the loss of this one.
func isMinor(event orchestrator.Event) bool {
	switch event.Type {
	case orchestrator.EventProgress, orchestrator.EventInstance, orchestrator.EventReading:
		return true
	default:
		return false
	}
}

func (*jsonLines) Tick(time.Time) {}
func (*jsonLines) Settle()        {}

// JSON writes a value on one line.
func JSON[T any](out io.Writer, value T) { _ = json.NewEncoder(out).Encode(value) }
