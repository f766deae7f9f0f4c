package sim

import (
	"cmp"
	"encoding/json"
	"hash/crc32"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"
)

type attribute struct {
	S *string `json:",omitempty"`
	N *string `json:",omitempty"`
}

func (a attribute) text() string {
	switch {
	case a.S != nil:
		return "S" + *a.S
	case a.N != nil:
		return "N" + *a.N
	default:
		return ""
	}
}

type item map[string]attribute

type table struct {
	keys   []string
	active time.Time
	// before holds what each item replaced, for reads that are not consistent.
	items, before map[string]item
	lastPut       item
	// replies holds the encoded answer to a consistent read of an item, until it is replaced.
	replies map[string][]byte
	TableFacts
}

// dynamoRequest has the fields of every call that the simulator serves.
type dynamoRequest struct {
	TableName, BillingMode                                            string
	KeySchema                                                         []struct{ AttributeName string }
	Key, Item, ExclusiveStartKey, ExpressionAttributeValues           item
	ConditionExpression, KeyConditionExpression, ProjectionExpression string
	ExpressionAttributeNames                                          map[string]string
	ConsistentRead                                                    bool
	ScanIndexForward                                                  *bool
	Limit                                                             int
	DeletionProtectionEnabled                                         bool
	PointInTimeRecoverySpecification                                  struct{ PointInTimeRecoveryEnabled bool }
}

type dynamoReply struct {
	Item             item   `json:",omitempty"`
	Items            []item `json:",omitempty"`
	LastEvaluatedKey item   `json:",omitempty"`
	Type             string `json:"__type,omitempty"`
	Message          string `json:"message,omitempty"`
	// encoded, if set, is the whole reply.
	encoded []byte
}

const largestItem = 400 << 10

// Stored returns every string in every table, for a checker to read.
func (w *World) Stored() []string {
	var texts []string
	for _, t := range w.tables {
		for _, key := range slices.Sorted(maps.Keys(t.items)) {
			for _, value := range t.items[key] {
				if value.S != nil {
					texts = append(texts, *value.S)
				}
			}
		}
	}
	return texts
}

// LastPut returns a string attribute of the item that a table took last.
func (w *World) LastPut(table, attribute string) string {
	if t := w.tables[table]; t != nil && t.lastPut[attribute].S != nil {
		return *t.lastPut[attribute].S
	}
	return ""
}

func newTable(keys []string) *table {
	return &table{keys: keys, items: map[string]item{}, before: map[string]item{}, replies: map[string][]byte{}}
}

// AddTable makes a table with these keys, unless it exists.
func (w *World) AddTable(name string, keys ...string) {
	if w.tables[name] == nil {
		w.tables[name] = newTable(keys)
	}
}

// DropTables deletes every table.
func (w *World) DropTables() { clear(w.tables) }

func (w *World) serveDynamoDB(action string, body []byte) (int, []byte) {
	var in dynamoRequest
	var reply dynamoReply
	failed := w.interfere("dynamodb", "ThrottlingException", action, nil)
	if err := json.Unmarshal(body, &in); err != nil {
		failed = refuse("SerializationException", "%v", err)
	}
	if failed == nil {
		failed = w.authorizeWith("dynamodb:"+action, w.arnOf("dynamodb", "table/"+in.TableName),
			conditionKeys{"dynamodb:LeadingKeys": w.leadingKeys(&in)})
	}
	if failed == nil {
		reply, failed = w.dynamoAction(action, &in, len(body))
	}
	status := http.StatusOK
	if failed != nil {
		status, reply = failed.status, dynamoReply{
			Type:    "com.amazonaws.dynamodb.v20120810#" + failed.code,
			Message: failed.message,
		}
	}
	return status, reply.encode()
}

// leadingKeys is the partition key that a call names. A scan has none.
func (w *World) leadingKeys(in *dynamoRequest) []string {
	t := w.tables[in.TableName]
	if t == nil || len(t.keys) == 0 {
		return nil
	}
	candidates := []attribute{in.Key[t.keys[0]], in.Item[t.keys[0]]}
	if operands := placeholder.FindAllString(in.KeyConditionExpression, 2); len(operands) == 2 {
		candidates = append(candidates, in.ExpressionAttributeValues[operands[1]])
	}
	for _, value := range candidates {
		if value.S != nil {
			return []string{*value.S}
		}
	}
	return nil
}

func (r dynamoReply) encode() []byte {
	if r.encoded != nil {
		return r.encoded
	}
	data, _ := json.Marshal(r) // plain data
	return data
}

var tableName = regexp.MustCompile(`^[a-zA-Z0-9_.-]{3,255}$`)

var dynamoActions = append(
	[]string{"GetItem", "PutItem", "Query", "Scan", "CreateTable", "UpdateContinuousBackups"}, tableActions...)

func (w *World) dynamoAction(action string, in *dynamoRequest, size int) (dynamoReply, *fault) {
	t := w.tables[in.TableName]
	switch {
	case action == "ListTables":
		encoded, _ := json.Marshal(map[string][]string{"TableNames": append([]string{}, sortedKeys(w.tables)...)})
		return dynamoReply{encoded: encoded}, nil
	case !slices.Contains(dynamoActions, action):
		return dynamoReply{}, unknownCall("UnknownOperationException", action)
	case !tableName.MatchString(in.TableName):
		return dynamoReply{}, refuse("ValidationException",
			"TableName must be 3 to 255 letters, digits, underscores, hyphens or dots")
	case action == "CreateTable":
		return dynamoReply{}, w.createTable(in)
	case t != nil && slices.Contains(tableActions, action):
		return w.manageTable(action, t, in)
	case action == "UpdateContinuousBackups":
		return dynamoReply{}, w.updateContinuousBackups(t, in)
	case t == nil || w.now.Before(t.active):
		return dynamoReply{}, refuse("ResourceNotFoundException", "Requested resource not found")
	}
	if failed := in.checkPlaceholders(); failed != nil {
		return dynamoReply{}, failed
	}
	switch action {
	case "GetItem":
		key, failed := t.key(in.Key)
		t.billRead(t.read(key, in))
		return t.get(key, in), failed
	case "PutItem":
		return dynamoReply{}, t.put(in, size)
	default:
		return t.list(in, w.Timing.PageSize), nil
	}
}

func (w *World) createTable(in *dynamoRequest) *fault {
	switch {
	case w.tables[in.TableName] != nil:
		return refuse("ResourceInUseException", "Table already exists: %s", in.TableName)
	case in.BillingMode != "PAY_PER_REQUEST":
		return refuse("ValidationException", "No provisioned throughput specified for the table")
	}
	t := newTable(nil)
	t.DeletionProtection = in.DeletionProtectionEnabled
	t.active = w.now.Add(w.Timing.TableCreation)
	for _, element := range in.KeySchema {
		t.keys = append(t.keys, element.AttributeName)
	}
	w.tables[in.TableName] = t
	return nil
}

func (t *table) key(it item) (string, *fault) {
	key := ""
	for _, name := range t.keys {
		if len(it[name].text()) < 2 {
			return "", refuse("ValidationException", "The provided key element does not match the schema")
		}
		key += it[name].text() + "\x00"
	}
	return key, nil
}

func (t *table) read(key string, in *dynamoRequest) item {
	if in.ConsistentRead {
		return t.items[key]
	}
	return t.before[key]
}

func (t *table) get(key string, in *dynamoRequest) dynamoReply {
	reply := dynamoReply{Item: t.read(key, in)}
	if in.ConsistentRead && reply.Item != nil {
		if t.replies[key] == nil {
			t.replies[key] = reply.encode()
		}
		reply.encoded = t.replies[key]
	}
	return reply
}

func (t *table) put(in *dynamoRequest, size int) *fault {
	key, failed := t.key(in.Item)
	t.billWrite(t.items[key], in.Item)
	switch {
	case failed != nil:
		return failed
	case size > largestItem:
		return refuse("ValidationException", "Item size has exceeded the maximum allowed size")
	case !in.holds(in.ConditionExpression, t.items[key]):
		return refuse("ConditionalCheckFailedException", "The conditional request failed")
	}
	t.before[key], t.items[key] = t.items[key], in.Item
	t.lastPut = in.Item
	delete(t.replies, key)
	return nil
}

func (t *table) list(in *dynamoRequest, pageSize int) dynamoReply {
	order := storedOrder
	if in.ScanIndexForward != nil && !*in.ScanIndexForward {
		order = func(a, b string) int { return storedOrder(b, a) }
	}
	keys := slices.SortedFunc(maps.Keys(t.items), order)
	// No item needs to have that key.
	if start, failed := t.key(in.ExclusiveStartKey); failed == nil {
		keys = slices.DeleteFunc(keys, func(key string) bool { return order(key, start) <= 0 })
	}
	var reply dynamoReply
	for _, key := range keys {
		it := t.read(key, in)
		if it == nil || !in.holds(in.KeyConditionExpression, it) {
			continue
		}
		if reply.Items = append(reply.Items, it); len(reply.Items) == pageSize || len(reply.Items) == in.Limit {
			reply.LastEvaluatedKey = item{}
			for _, name := range t.keys {
				reply.LastEvaluatedKey[name] = it[name]
			}
			break
		}
	}
	t.billRead(reply.Items...)
	return reply
}

// storedOrder has partitions in the order of their hashes, and each one's items in that of their sort keys.
func storedOrder(a, b string) int {
	hash := func(key string) uint32 {
		partition, _, _ := strings.Cut(key, "\x00")
		return crc32.ChecksumIEEE([]byte(partition))
	}
	return cmp.Or(cmp.Compare(hash(a), hash(b)), strings.Compare(a, b))
}

var placeholder = regexp.MustCompile(`[#:]\w+`)

// checkPlaceholders refuses one that is undefined, and one that is unused.
func (in *dynamoRequest) checkPlaceholders() *fault {
	used := placeholder.FindAllString(
		in.ConditionExpression+" "+in.KeyConditionExpression+" "+in.ProjectionExpression, -1)
	defined := slices.AppendSeq(slices.Collect(maps.Keys(in.ExpressionAttributeNames)),
		maps.Keys(in.ExpressionAttributeValues))
	slices.Sort(used)
	slices.Sort(defined)
	if !slices.Equal(slices.Compact(used), defined) {
		return refuse("ValidationException", "The expressions use %v, and the request defines %v", used, defined)
	}
	return nil
}

// holds evaluates comparisons joined by AND and OR, without parentheses.
func (in *dynamoRequest) holds(expression string, it item) bool {
	clauseHolds := func(clause string) bool {
		operands := append(placeholder.FindAllString(clause, 2), "", "")
		stored, given := it[in.ExpressionAttributeNames[operands[0]]].text(), in.ExpressionAttributeValues[operands[1]].text()
		switch {
		case strings.HasPrefix(clause, "attribute_not_exists("):
			return stored == ""
		case strings.HasPrefix(clause, "begins_with("):
			return strings.HasPrefix(stored, given)
		default:
			return strings.Contains(clause, " = ") && stored != "" && stored == given
		}
	}
	return expression == "" || slices.ContainsFunc(strings.Split(expression, " OR "), func(alternative string) bool {
		return !slices.ContainsFunc(strings.Split(alternative, " AND "), func(clause string) bool {
			return !clauseHolds(clause)
		})
	})
}
