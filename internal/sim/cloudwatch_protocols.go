package sim

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/aws/smithy-go/encoding/cbor"
)

// CloudWatch speaks three protocols. The Go SDK uses CBOR, a recent aws CLI uses JSON, and an older one Query.
// Its calls are written for CBOR's values, and this file translates.

const epochTag = 1

func (w *World) callCloudWatch(action string, in cbor.Map) (cbor.Map, *fault) {
	handle, known := alarmActions[action]
	if !known {
		return nil, unknownCall("InvalidAction", action)
	}
	if failed := w.interfere("cloudwatch", "Throttling", action, nil); failed != nil {
		return nil, failed
	}
	return handle(w, in)
}

func (w *World) serveCloudWatch(action string, body []byte) (int, []byte) {
	decoded, _ := cbor.Decode(body) // what does not parse has no fields
	reply, failed := w.callCloudWatch(action, mapIn(decoded))
	if failed != nil {
		return failed.asCBOR()
	}
	return http.StatusOK, cbor.Encode(reply)
}

func (w *World) serveCloudWatchJSON(action string, body []byte) (int, []byte) {
	var decoded any
	_ = json.Unmarshal(body, &decoded) // what does not parse has no fields
	reply, failed := w.callCloudWatch(action, mapIn(fromJSON("", decoded)))
	if failed != nil {
		return failed.asJSON()
	}
	encoded, _ := json.Marshal(toJSON(reply)) // plain data
	return http.StatusOK, encoded
}

func fromJSON(key string, value any) cbor.Value {
	switch v := value.(type) {
	case map[string]any:
		fields := cbor.Map{}
		for key, field := range v {
			fields[key] = fromJSON(key, field)
		}
		return fields
	case []any:
		items := cbor.List{}
		for _, item := range v {
			items = append(items, fromJSON("", item))
		}
		return items
	case string:
		return cbor.String(v)
	case bool:
		return cbor.Bool(v)
	case float64:
		return numberFor(key, v)
	default:
		return &cbor.Nil{}
	}
}

// numberFor goes by the field's name, since JSON has one kind of number and CBOR several.
func numberFor(key string, number float64) cbor.Value {
	switch {
	case strings.HasSuffix(key, "Time"):
		return &cbor.Tag{ID: epochTag, Value: cbor.Float64(number)}
	case key == "Threshold":
		return cbor.Float64(number)
	default:
		return cbor.Uint(number)
	}
}

func toJSON(value cbor.Value) any {
	switch v := value.(type) {
	case cbor.Map:
		fields := map[string]any{}
		for key, field := range v {
			fields[key] = toJSON(field)
		}
		return fields
	case cbor.List:
		items := []any{}
		for _, item := range v {
			items = append(items, toJSON(item))
		}
		return items
	case *cbor.Tag:
		return v.Value
	default:
		return v
	}
}

// byQuery is for the calls whose requests hold only text, since Query does not say what is a number.
func byQuery(action string) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		reply, failed := alarmActions[action](w, mapIn(fromQuery(in)))
		return toQuery("", reply).children, failed
	}
}

func fromQuery(n *node) cbor.Value {
	if len(n.children) == 0 {
		return cbor.String(n.text)
	}
	fields, items := cbor.Map{}, cbor.List{}
	for _, child := range n.children {
		fields[child.name] = fromQuery(child)
		items = append(items, fields[child.name])
	}
	if n.children[0].isItem() {
		return items
	}
	return fields
}

func toQuery(name string, value cbor.Value) *node {
	switch v := value.(type) {
	case cbor.Map:
		return list(name, sortedKeys(v), func(key string) *node { return toQuery(key, v[key]) })
	case cbor.List:
		return list(name, v, func(item cbor.Value) *node { return toQuery("member", item) })
	default:
		return leaf(name, v)
	}
}
