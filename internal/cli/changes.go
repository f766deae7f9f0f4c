package cli

import (
	"context"
	"net/url"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/notify"
	"github.com/cutover/cutover/orchestrator"
)

// This file has what the commands that move a release share.

type onService struct {
	Service string `arg:"" help:"The service's name."`
}

// team is the flags that say who is told. The addresses are secrets, so no release stores them.
type team struct {
	Slack   []string `sep:"none" placeholder:"URL" help:"A Slack incoming webhook to notify as the release goes on. Best given as CUTOVER_SLACK."`
	Webhook []string `sep:"none" placeholder:"URL" help:"A URL to post its events to, as JSON."`
}

func (t team) receivers() ([]orchestrator.Receiver, error) {
	var receivers []orchestrator.Receiver
	for i, address := range slices.Concat(t.Slack, t.Webhook) {
		flag, receiver := "--webhook", notify.Webhook
		if i < len(t.Slack) {
			flag, receiver = "--slack", notify.Slack
		}
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https"}, parsed.Scheme) {
			return nil, orchestrator.Refuse(
				"%s is not an address that starts with https://: correct it, or leave it out", flag)
		}
		receivers = append(receivers, receiver(address))
	}
	return receivers, nil
}

// goingOn is for a command that may take a release through its gates.
type goingOn struct {
	command.Checks
	command.Returning
	command.Hooks
	team
}

func change[Argument any](
	s *session,
	flags goingOn,
	do func(*cutover.Client, context.Context, Argument) (*cutover.Release, error),
	argument Argument,
) error {
	return s.attended(flags, func(ctx context.Context, config aws.Config, options cutover.Options) error {
		_, err := do(cutover.New(config, options), ctx, argument)
		return err
	})
}
