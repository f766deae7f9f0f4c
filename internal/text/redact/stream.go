package redact

import "regexp"

var keyEdge = regexp.MustCompile(`-----(BEGIN|END) [A-Z ]*PRIVATE KEY-----`)

// Stream is Tail for output that is shown as it comes.
type Stream struct{ inKey bool }

// Line is the next line as it may be shown, or "".
func (s *Stream) Line(line string) string {
	wasInKey := s.inKey
	for _, edge := range keyEdge.FindAllStringSubmatch(line, -1) {
		s.inKey = edge[1] == "BEGIN"
	}
	if wasInKey {
		return ""
	}
	return Tail(line, 1)
}
