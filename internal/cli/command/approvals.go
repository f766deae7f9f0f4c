package command

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
)

// Returning is the flag that ends a command at a pause.
type Returning struct {
	ReturnAtPause bool `help:"Exit 0 once the release is paused, and leave it for promote or abort. Only an installed Lambda watches it meanwhile."`
}

// Returns is the flag, for whatever command embeds it.
func (r Returning) Returns() bool { return r.ReturnAtPause }

// Numbered is the flag that keeps a command to one release.
type Numbered struct {
	Release ReleaseNumber `placeholder:"N" noblank:"" help:"Act on this release only, whatever has happened since. Default: the latest."`
}

// Approving is the flags that say which pause a promote is for.
type Approving struct {
	Numbered
	At *Percent `placeholder:"PERCENT" noblank:"" help:"With --release, approve only its pause at this traffic weight, so that a repeat cannot approve the next."`
}

// ReleaseNumber is 0 only if it was not given.
type ReleaseNumber int

// Decode is for kong.
func (n *ReleaseNumber) Decode(ctx *kong.DecodeContext) error {
	number, err := popNumber(ctx, "the number of a release, from 1 up, as `cutover history` lists it", 1, 1<<31-1)
	*n = ReleaseNumber(number)
	return err
}

// Percent is a traffic weight.
type Percent int

// Decode is for kong.
func (p *Percent) Decode(ctx *kong.DecodeContext) error {
	number, err := popNumber(ctx, "one of the release's --pause-at, from 0 to 100", 0, 100)
	*p = Percent(number)
	return err
}

// popNumber reads a decimal number. Kong's own would take 010 for 8.
func popNumber(ctx *kong.DecodeContext, wanted string, least, most int) (int, error) {
	text := ""
	if token := ctx.Scan.Pop(); !token.IsEOL() {
		text = strings.TrimSpace(fmt.Sprint(token.Value))
	}
	if text == "" {
		return 0, errors.New("it is empty, perhaps from a variable that is not set: give " + wanted)
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < least || number > most {
		return 0, fmt.Errorf("it is %.40q: give %s", text, wanted)
	}
	return number, nil
}

// RefusesBlankVariable reports whether the flag's variable is an error when it is set to nothing.
// Without the flag the command would do more, so that must not count as leaving it out.
func RefusesBlankVariable(flag *kong.Flag) bool { return flag.Tag.Has("noblank") }
