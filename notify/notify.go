// Package notify has receivers that tell a team how releases go.
//
// It is an adapter, and may import only orchestrator, cloud, other adapters and the packages that
// import nothing.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sns/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/awscall"
	"github.com/cutover/cutover/internal/text/printable"
	"github.com/cutover/cutover/orchestrator"
)

// Webhook posts each event as JSON.
func Webhook(address string) orchestrator.Receiver {
	return func(ctx context.Context, event orchestrator.Event) error {
		return post(ctx, "the webhook", address, event)
	}
}

// Slack posts each event's words to an incoming webhook.
func Slack(address string) orchestrator.Receiver {
	type message struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
		// Parse keeps Slack from making a link of whatever looks like an address.
		Parse string `json:"parse,omitempty"`
	}
	return func(ctx context.Context, event orchestrator.Event) error {
		body := message{Text: inSlack.Replace(words(event))}
		if who := whoInSlack(event); who != "" {
			body.Text, body.Parse = body.Text+who, "none"
		}
		return post(ctx, "Slack", address, body)
	}
}

// These three are how Slack makes links and mentions.
var inSlack = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// whoInSlack is the lines that say who is behind an event. Only a job's address is a link.
func whoInSlack(event orchestrator.Event) (text string) {
	add := func(done string, actor orchestrator.Actor) {
		link := actor.Link()
		if actor.Job = ""; actor == (orchestrator.Actor{}) && link == "" {
			return
		}
		text += "\n" + inSlack.Replace(printable.Text(strings.Join(actor.Lines(done), "\n")))
		if link != "" {
			text += "\n  Job: <" + inSlack.Replace(link) + ">"
		}
	}
	if event.Actor != nil {
		add("Started", *event.Actor)
	}
	if event.Decision != nil {
		add(event.Decision.Title(), event.Decision.Actor)
	}
	return text
}

func words(event orchestrator.Event) string {
	text := "cutover: " + event.Message
	if event.Region != "" {
		text = "cutover, in " + event.Region + ": " + event.Message
	}
	if event.Plan != nil && event.Plan.Version != "" {
		text += ": " + event.Plan.Version
		if event.Plan.InPlace {
			text += ", in place in " + event.Plan.Green
		}
	}
	for _, advice := range event.Advice {
		text += fmt.Sprintf("\nTo %s: %s", advice.To, advice.Command)
	}
	return text
}

// A redirect would turn the POST into a GET, and its success into a lie.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post keeps the address out of its errors: it is the receiver's only secret.
func post[T any](ctx context.Context, name, address string, value T) error {
	body, _ := json.Marshal(value) // plain data
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("the address of %s is not a URL", name)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := client.Do(request)
	if err != nil {
		if withAddress, is := errors.AsType[*url.Error](err); is {
			err = withAddress.Err
		}
		return fmt.Errorf("could not reach %s: %w", name, err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s answered %d: check its address", name, response.StatusCode)
	}
	return nil
}

// Topic publishes each event as JSON to an SNS topic, given by its ARN or, in
// the caller's account and region, its name.
func Topic(config aws.Config, topic string) orchestrator.Receiver {
	return func(ctx context.Context, event orchestrator.Event) error {
		parsed, err := arn.Parse(topic)
		if err != nil {
			caller, err := sts.NewFromConfig(config).GetCallerIdentity(ctx, nil)
			if err != nil {
				return awscall.Explain(err, "find the account of topic %s", topic)
			}
			parsed, _ = arn.Parse(aws.ToString(caller.Arn)) // SNS will refuse what is not one
			parsed.Service, parsed.Region, parsed.Resource = "sns", config.Region, topic
		}
		body, _ := json.Marshal(event) // plain data
		subject := fmt.Sprintf("cutover: %.60s %s", event.Service,
			strings.TrimSpace(string(event.Type)+" "+string(event.State)))
		input := &sns.PublishInput{TopicArn: new(parsed.String()), Subject: &subject, Message: new(string(body))}
		if strings.HasSuffix(topic, ".fifo") {
			// Each service's events stay in order, and a repeated call is not a second message.
			input.MessageGroupId = new(cmp.Or(event.Service, "cutover"))
			input.MessageDeduplicationId = new(fmt.Sprintf("%x", sha256.Sum256(body)))
		}
		_, err = sns.NewFromConfig(config, func(o *sns.Options) { o.Region = parsed.Region }).Publish(ctx, input)
		return explainPublish(err, topic)
	}
}

func explainPublish(err error, topic string) error {
	explained := awscall.Explain(err, "publish to topic %s", topic)
	if _, byKey := errors.AsType[*types.KMSAccessDeniedException](err); byKey {
		return fmt.Errorf("%w. The topic is encrypted: the role and the key's policy must allow "+
			"kms:GenerateDataKey* and kms:Decrypt, as `cutover iam --sns %s` does", explained, topic)
	}
	if errors.Is(explained, cloud.ErrDenied) {
		return fmt.Errorf("%w. `cutover iam --sns %s` allows it, and for the Lambda its stack's OtherTopics. "+
			"A topic in another account must allow it too", explained, topic)
	}
	return explained
}
