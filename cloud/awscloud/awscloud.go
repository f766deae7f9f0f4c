// Package awscloud implements package cloud with aws-sdk-go-v2.
package awscloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/awscall"
)

// New returns a Cloud for the account and region of config.
func New(config aws.Config) cloud.Cloud {
	config = awscall.Configure(config)
	scaling := autoscaling.NewFromConfig(config, func(o *autoscaling.Options) {
		o.Retryer = awscall.RetryRateExceeded(o.Retryer)
	})
	return cloud.Cloud{
		Groups:    groups{scaling},
		Fittings:  fittings{scaling},
		Teardown:  teardown{scaling},
		Routing:   routing{scaling, elb.NewFromConfig(config)},
		Templates: templates{ec2.NewFromConfig(config)},
	}
}

type paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (Page, error)
}

// all reads every page. A part of a list is never returned: what is missing
// from a list counts as deleted.
func all[Page, Options, Item any](ctx context.Context, pages paginator[Page, Options], itemsOf func(Page) []Item) ([]Item, error) {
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
