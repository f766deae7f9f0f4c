package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb/types"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/awscall"
	"github.com/cutover/cutover/orchestrator"
)

// NewDynamoDB returns a store on the named table. The first Save creates the
// table if it is missing, with on-demand billing.
func NewDynamoDB(config aws.Config, table string) orchestrator.Store {
	return &dynamo{api: dynamodb.NewFromConfig(awscall.Configure(config)), table: table}
}

type dynamo struct {
	api   *dynamodb.Client
	table string
}

// A service has one item for its record and one for each past release.
const (
	serviceKey   = "service"
	entryKey     = "entry"
	documentAttr = "document"
	revisionAttr = "revision"
	writeAttr    = "write_id"
	recordEntry  = "record"
)

type item = map[string]types.AttributeValue

func text(s string) types.AttributeValue { return &types.AttributeValueMemberS{Value: s} }

func number(n int64) types.AttributeValue {
	return &types.AttributeValueMemberN{Value: strconv.FormatInt(n, 10)}
}

func textOf(it item, name string) string {
	if s, ok := it[name].(*types.AttributeValueMemberS); ok {
		return s.Value
	}
	return ""
}

// noTable also covers a table that is still being created.
func noTable(err error) bool {
	var missing *types.ResourceNotFoundException
	return errors.As(err, &missing)
}

func (d *dynamo) explain(err error, doing string) error {
	err = awscall.Explain(err, "%s table %s", doing, d.table)
	if errors.Is(err, cloud.ErrRejected) {
		return fmt.Errorf("%w (if the table is not cutover's, name another with --table)", err)
	}
	return err
}

func (d *dynamo) Load(ctx context.Context, service string) (*orchestrator.Record, error) {
	out, err := d.api.GetItem(ctx, &dynamodb.GetItemInput{
		TableName: &d.table, ConsistentRead: new(true), Key: item{serviceKey: text(service), entryKey: text(recordEntry)},
	})
	if noTable(err) || err == nil && len(out.Item) == 0 {
		return &orchestrator.Record{Service: service}, nil
	}
	if err != nil {
		return nil, d.explain(err, "read the record of "+service+" from")
	}
	return decodeRecord(service, textOf(out.Item, documentAttr))
}

func (d *dynamo) Save(ctx context.Context, record *orchestrator.Record) error {
	document, err := encodeNext(record)
	if err != nil {
		return err
	}
	// The id lets a retry pass the condition when the first try landed and
	// only its reply was lost.
	write := text(rand.Text())
	input := &dynamodb.PutItemInput{
		TableName: &d.table,
		Item: item{
			serviceKey: text(record.Service), entryKey: text(recordEntry),
			documentAttr: text(document), revisionAttr: number(record.Revision + 1), writeAttr: write,
		},
		ConditionExpression:       new("attribute_not_exists(#revision) OR #write = :write"),
		ExpressionAttributeNames:  map[string]string{"#revision": revisionAttr, "#write": writeAttr},
		ExpressionAttributeValues: item{":write": write},
	}
	if record.Revision > 0 {
		input.ConditionExpression = new("#revision = :revision OR #write = :write")
		input.ExpressionAttributeValues[":revision"] = number(record.Revision)
	}
	_, err = d.api.PutItem(ctx, input)
	var failed *types.ConditionalCheckFailedException
	switch {
	case err == nil:
		record.Revision++
		return nil
	case errors.As(err, &failed), noTable(err) && record.Revision > 0:
		return orchestrator.ErrConflict
	case noTable(err):
		return d.createTable(ctx)
	default:
		return d.explain(err, "save the record of "+record.Service+" in")
	}
}

func (d *dynamo) createTable(ctx context.Context) error {
	_, err := d.api.CreateTable(ctx, &dynamodb.CreateTableInput{
		TableName:   &d.table,
		BillingMode: types.BillingModePayPerRequest,
		KeySchema: []types.KeySchemaElement{
			{AttributeName: new(serviceKey), KeyType: types.KeyTypeHash},
			{AttributeName: new(entryKey), KeyType: types.KeyTypeRange},
		},
		AttributeDefinitions: []types.AttributeDefinition{
			{AttributeName: new(serviceKey), AttributeType: types.ScalarAttributeTypeS},
			{AttributeName: new(entryKey), AttributeType: types.ScalarAttributeTypeS},
		},
	})
	var underWay *types.ResourceInUseException
	if err != nil && !errors.As(err, &underWay) {
		return awscall.Explain(err, "create table %s", d.table)
	}
	return fmt.Errorf("DynamoDB table %s is %w", d.table, orchestrator.ErrPreparing)
}

func (d *dynamo) Archive(ctx context.Context, release *orchestrator.Release) error {
	document, err := encodePast(release)
	if err != nil {
		return err
	}
	_, err = d.api.PutItem(ctx, &dynamodb.PutItemInput{
		TableName: &d.table,
		Item:      item{serviceKey: text(release.Spec.Service), entryKey: text(pastKey(release)), documentAttr: text(document)},
	})
	return d.explain(err, "archive release "+release.ID+" in")
}

func (d *dynamo) Archived(ctx context.Context, service string) ([]*orchestrator.Release, error) {
	var releases []*orchestrator.Release
	pages := dynamodb.NewQueryPaginator(d.api, &dynamodb.QueryInput{
		TableName: &d.table, ConsistentRead: new(true), ScanIndexForward: new(false),
		KeyConditionExpression:    new("#service = :service AND begins_with(#entry, :past)"),
		ExpressionAttributeNames:  map[string]string{"#service": serviceKey, "#entry": entryKey},
		ExpressionAttributeValues: item{":service": text(service), ":past": text(pastPrefix)},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if noTable(err) {
			return nil, nil
		}
		if err != nil {
			return nil, d.explain(err, "read the history of "+service+" from")
		}
		for _, it := range page.Items {
			release, err := decodePast(service, textOf(it, documentAttr))
			if err != nil {
				return nil, err
			}
			releases = append(releases, release)
		}
	}
	return releases, nil
}

func (d *dynamo) Services(ctx context.Context) ([]string, error) {
	var services []string
	pages := dynamodb.NewScanPaginator(d.api, &dynamodb.ScanInput{
		TableName: &d.table, ConsistentRead: new(true),
		ProjectionExpression:     new("#service"),
		ExpressionAttributeNames: map[string]string{"#service": serviceKey},
	})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if noTable(err) {
			return nil, nil
		}
		if err != nil {
			return nil, d.explain(err, "list the services in")
		}
		for _, it := range page.Items {
			services = append(services, textOf(it, serviceKey))
		}
	}
	slices.Sort(services)
	return slices.Compact(services), nil
}
