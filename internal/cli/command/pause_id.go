package command

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/alecthomas/kong"
)

// PauseID names one pause of a run. It is empty only if it was not given.
type PauseID string

var pauseID = regexp.MustCompile(`^[0-9a-f]{8}$`)

// Decode is for kong.
func (p *PauseID) Decode(ctx *kong.DecodeContext) error {
	const wanted = "give the id that the run printed when it paused, which `cutover status` shows too"
	text := ""
	if token := ctx.Scan.Pop(); !token.IsEOL() {
		text = strings.ToLower(strings.TrimSpace(fmt.Sprint(token.Value)))
	}
	switch {
	case text == "":
		return errors.New("it is empty, perhaps from a variable that is not set: " + wanted)
	case !pauseID.MatchString(text):
		return fmt.Errorf("it is %.40q: %s", text, wanted)
	}
	*p = PauseID(text)
	return nil
}
