package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cutover/cutover/internal/cli/command"
)

// errPartly stands in for a refusal that follows a change, since exit 2 promises that there was none.
var errPartly = errors.New("not done in every region")

// worst goes by the order that a fleet's exit code has.
func worst(errs []error) error {
	if len(errs) == 0 {
		return nil
	}
	order := []int{command.NeedsPerson, command.Resumable, command.Busy, command.RolledBack, command.Refused}
	return slices.MinFunc(errs, func(a, b error) int {
		return cmp.Compare(slices.Index(order, command.ExitCode(a)), slices.Index(order, command.ExitCode(b)))
	})
}

// regionsError speaks of several regions, and has the exit code of one.
type regionsError struct {
	decisive error
	message  string
}

func (e regionsError) Error() string { return e.message }
func (e regionsError) Unwrap() error { return e.decisive }
