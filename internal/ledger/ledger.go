// Package ledger keeps what the stack knows, in the table of records, under a
// key that no service can have.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/cutover/cutover/internal/awscall"
	"github.com/cutover/cutover/orchestrator"
)

const (
	partition = "cutover:stack"
	format    = 1
)

// Ledger is the stack's part of a table.
type Ledger struct {
	api   *dynamodb.Client
	table string
}

// New makes no call.
func New(config aws.Config, table string) *Ledger {
	return &Ledger{api: dynamodb.NewFromConfig(awscall.Configure(config)), table: table}
}

// Entry is one document, as it was last read or written.
type Entry[T any] struct {
	Format   int   `json:"format"`
	Revision int64 `json:"revision"`
	Value    T     `json:"value"`

	ledger *Ledger
	name   string
}

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func (e *Entry[T]) key() map[string]types.AttributeValue {
	return map[string]types.AttributeValue{"service": text(partition), "entry": text(e.name)}
}

// Read returns an empty Entry if there is none, or no table.
func Read[T any](ctx context.Context, l *Ledger, name string) (*Entry[T], error) {
	entry := &Entry[T]{ledger: l, name: name}
	out, err := l.api.GetItem(ctx, &dynamodb.GetItemInput{TableName: &l.table, ConsistentRead: new(true), Key: entry.key()})
	if _, noTable := errors.AsType[*types.ResourceNotFoundException](err); noTable {
		return entry, nil
	} else if err != nil {
		return nil, awscall.Explain(err, "read the stack's entry %s from table %s", name, l.table)
	}
	if document, found := out.Item["document"].(*types.AttributeValueMemberS); found {
		if err := json.Unmarshal([]byte(document.Value), entry); err != nil || entry.Format != format {
			return nil, orchestrator.Refuse("the item %s, %s of table %s is damaged, or of a newer cutover: upgrade, or delete the item", partition, name, l.table)
		}
	}
	return entry, nil
}

// Write returns orchestrator.ErrConflict if the entry has changed since it was read.
func (e *Entry[T]) Write(ctx context.Context) error {
	next := *e
	next.Format, next.Revision = format, e.Revision+1
	document, _ := json.Marshal(next) // plain data
	input := &dynamodb.PutItemInput{
		TableName: &e.ledger.table, Item: e.key(),
		ConditionExpression: new("attribute_not_exists(#revision)"), ExpressionAttributeNames: map[string]string{"#revision": "revision"},
	}
	input.Item["document"], input.Item["revision"] = text(string(document)), number(next.Revision)
	if e.Revision > 0 {
		input.ConditionExpression, input.ExpressionAttributeValues = new("#revision = :read"), map[string]types.AttributeValue{":read": number(e.Revision)}
	}
	_, err := e.ledger.api.PutItem(ctx, input)
	if _, changed := errors.AsType[*types.ConditionalCheckFailedException](err); changed {
		return fmt.Errorf("the stack's entry %s: %w", e.name, orchestrator.ErrConflict)
	} else if err == nil {
		*e = next
	}
	return awscall.Explain(err, "write the stack's entry %s to table %s", e.name, e.ledger.table)
}
