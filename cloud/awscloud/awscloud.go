// Package awscloud implements package cloud with aws-sdk-go-v2.
//
// Of this module it may import only cloud and internal/aws/awscall: it knows nothing of releases.
package awscloud

import (
	"context"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancing"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/servicequotas"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
)

// New returns a Cloud for the account and region of config.
func New(config aws.Config) cloud.Cloud {
	config = awscall.Configure(config)
	scaling := autoscaling.NewFromConfig(config, func(o *autoscaling.Options) {
		o.Retryer = awscall.RetryRateExceeded(o.Retryer)
	})
	compute, balancing, watch := callsOf(ec2.NewFromConfig(config)), elb.NewFromConfig(
		config,
	), cloudwatch.NewFromConfig(config)
	classic := classic{elasticloadbalancing.NewFromConfig(config)}
	return cloud.Cloud{
		Groups:    groups{scaling},
		Fittings:  fittings{scaling, watch},
		Teardown:  teardown{scaling},
		Routing:   routing{scaling, balancing, classic},
		Templates: templates{compute},
		Images:    images{compute, ssm.NewFromConfig(config).GetParameters},
		Instances: instances{compute},
		Alarms:    alarms{watch},
		Listeners: listeners{balancing},
		Monitor:   monitor{watch},
		Lifecycle: lifecycle{scaling},
		Refreshes: refreshes{scaling},
		History:   groups{scaling},

		AlarmHistory:     monitor{watch},
		AlarmDefinitions: alarms{watch},
		TerminationHooks: terminationHooks{scaling},
		LoneInstances:    loneInstances{scaling, compute},

		Members:       members{scaling, compute},
		Upkeep:        upkeep{scaling, cloudformation.NewFromConfig(config).DescribeStacks},
		Applications:  instances{compute},
		Registrations: routing{scaling, balancing, classic},
		Inventory: inventory{
			region:    config.Region,
			scaling:   scaling,
			compute:   compute,
			balancing: balancing,
			classic:   classic,
			identity:  sts.NewFromConfig(config),
			iam:       iam.NewFromConfig(config),
			quotas:    servicequotas.NewFromConfig(config),
		},
	}
}

type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// all reads every page. A part of a list is never returned: what is missing
// from a list counts as deleted.
func all[Page, Options, Item any](
	ctx context.Context,
	pages paginator[Page, Options],
	itemsOf func(Page) []Item,
) ([]Item, error) {
	var items []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		items = append(items, itemsOf(page)...)
	}
	return items, nil
}

func convert[From, To any](from []From, each func(From) To) []To {
	var to []To
	for _, item := range from {
		to = append(to, each(item))
	}
	return to
}

func size(n *int) *int32 {
	if n == nil {
		return nil
	}
	return new(int32(*n))
}

func optional(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}

func count(n *int32) int { return int(aws.ToInt32(n)) }

func optionalCount(n *int32) *int {
	if n == nil {
		return nil
	}
	return new(int(*n))
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}
