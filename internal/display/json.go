package display

import (
	"encoding/json"
	"io"
	"sync"
	"time"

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
	JSON(j.out, event)
}

func (*jsonLines) Tick(time.Time) {}
func (*jsonLines) Settle()        {}

// JSON writes a value on one line.
func JSON[T any](out io.Writer, value T) { _ = json.NewEncoder(out).Encode(value) }
