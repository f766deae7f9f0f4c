package cli

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/orchestrator"
)

type detaching struct{ command.Detaching }

func (d detaching) release(s *session, flags goingOn, spec cutover.Spec) error {
	return s.attended(
		flags,
		func(ctx context.Context, config aws.Config, options cutover.Options) error {
			options.Detach = orchestrator.Detach(d.Detach)
			release, err := cutover.New(config, options).Deploy(ctx, spec)
			detached := err == nil && release.Unfinished() && s.finished.Type != orchestrator.EventReturned
			if detached && len(options.Receivers) > 0 {
				s.view.Settle()
				s.narrate(
					"The URLs of --slack and --webhook are never stored, so only the Lambda's own will hear how it ends.",
				)
			}
			return err
		},
	)
}
