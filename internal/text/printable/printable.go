// Package printable keeps other people's text from acting on a terminal.
//
// Of this module it imports nothing.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Text makes names, tags and AWS's messages safe for a terminal or a log:
// what could move the cursor or reorder a line is spelled out instead.
func Text(s string) string {
	var out strings.Builder
	for _, r := range s {
		if r == '\n' || unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}
