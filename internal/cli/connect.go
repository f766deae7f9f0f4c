package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/cutover/cutover/internal/aws/awscall"
	"github.com/cutover/cutover/internal/aws/login"
	"github.com/cutover/cutover/internal/fleet/fleetfile"
	"github.com/cutover/cutover/orchestrator"
)

// connect finds the region and the credentials, and checks the account.
// Whatever goes wrong here is a refusal, since nothing has been changed.
func (g Globals) connect(ctx context.Context) (aws.Config, error) {
	if err := g.checkIdentityFlags(); err != nil {
		return aws.Config{}, err
	}
	cfg, err := g.load(ctx)
	if err != nil {
		return cfg, err
	}
	cfg.Credentials, err = g.login.Credentials(ctx, cfg.Region)
	if err == nil && g.AssumeRole != "" {
		role := login.Role{
			Name:        g.AssumeRole,
			Account:     g.Account,
			ExternalID:  g.ExternalID,
			SessionName: g.sessionName(),
		}
		cfg.Credentials, err = role.Assume(ctx, cfg)
	}
	if err != nil {
		return cfg, orchestrator.Refuse("%w", err)
	}
	account, namedBy := g.Account, "--account, or the file,"
	if account == "" {
		account, namedBy = g.plannedAccount, "the plan"
	}
	if account == "" {
		return cfg, nil
	}
	caller, err := awscall.WhoAmI(ctx, cfg)
	switch {
	case err != nil:
		return cfg, orchestrator.Refuse("%w", err)
	case caller.AccountID != account:
		return cfg, orchestrator.Refuse(
			"the credentials are for account %s, and %s says %s: check --profile and --assume-role",
			caller.AccountID, namedBy, account)
	}
	return cfg, nil
}

func (g Globals) load(ctx context.Context) (aws.Config, error) {
	if regions := fleetfile.Regions(g.Region); len(regions) > 1 {
		return aws.Config{}, orchestrator.Refuse("this command works in one region at a time: give --region %s",
			strings.Join(regions, " or --region "))
	}
	cfg, err := g.login.Config(ctx, cmp.Or(g.Region, g.plannedRegion))
	switch {
	case err != nil:
		return cfg, orchestrator.Refuse(
			"could not load the AWS configuration: %w\nCheck --profile, AWS_PROFILE and the shared configuration files",
			err)
	case cfg.Region == "":
		return cfg, orchestrator.Refuse(
			"no AWS region is set: give --region, or set AWS_REGION. To try cutover with no account, run: cutover sandbox",
		)
	case !fleetfile.IsRegion(cfg.Region):
		return cfg, orchestrator.Refuse("%q is not an AWS region: give one like us-east-1 with --region", cfg.Region)
	}
	return cfg, nil
}

func (g Globals) usualRegion(ctx context.Context) (string, error) {
	cfg, err := g.load(ctx)
	return cfg.Region, err
}
