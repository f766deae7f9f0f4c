package probe

import (
	"strings"

	"github.com/cutover/cutover/internal/text/redact"
)

// longestLine is in bytes. The rest of a longer line is dropped.
const longestLine = 4 << 10

// lineWriter shows each line that it is given, without colours or what looks like a secret.
type lineWriter struct {
	show   func(line string)
	line   []byte
	hidden redact.Stream
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for _, b := range data {
		if b == '\n' || b == '\r' {
			w.flush()
		} else if len(w.line) < longestLine {
			w.line = append(w.line, b)
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	line := w.hidden.Line(string(w.line))
	if w.line = w.line[:0]; strings.TrimSpace(line) != "" && w.show != nil {
		w.show(line)
	}
}
