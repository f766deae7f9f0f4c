package cli

import (
	"context"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/cli/display"
	"github.com/cutover/cutover/orchestrator"
)

// This file has the command line's part of --return-at-pause and --release.

// act is a command for one service.
type act = func(*cutover.Client, context.Context, string) (*cutover.Release, error)

// onRelease is bare if no release was named, and otherwise numbered for that release.
func onRelease(
	number command.ReleaseNumber,
	bare act,
	numbered func(*cutover.Client, context.Context, string, int) (*cutover.Release, error),
) act {
	if number == 0 {
		return bare
	}
	return func(client *cutover.Client, ctx context.Context, service string) (*cutover.Release, error) {
		return numbered(client, ctx, service, int(number))
	}
}

// checkHasPause keeps a release that lost its --pause-at from going live with no approval.
// A key in the file is there for whichever releases pause.
func (s *session) checkHasPause(flags command.Returning, spec cutover.Spec) error {
	if !flags.ReturnAtPause || len(spec.PauseAt) > 0 || s.flags.fromFile("return-at-pause") {
		return nil
	}
	return orchestrator.Refuse("--return-at-pause is given, but this release of %s has no pause and would go live "+
		"without an approval: give it --pause-at, or leave the flag out", spec.Service)
}

// checkReturnIsSeen refuses to exit 0 at a pause where that would be taken for a finished release.
func (v supervision) checkReturnIsSeen(flags command.Returning) error {
	if !v.Supervised || !flags.ReturnAtPause {
		return nil
	}
	return orchestrator.Refuse(
		"--return-at-pause does not go with --supervised, which is how Terraform runs cutover: " +
			"it would record a paused release as done. Leave one out, and look for CUTOVER_RETURN_AT_PAUSE and return_at_pause",
	)
}

// lastWords are those of a command that exits 0.
func (s *session) lastWords() string {
	if s.finished.Type == orchestrator.EventReturned {
		return display.Ending(s.finished.Message, s.finished.Advice)
	}
	return s.finished.Message
}
