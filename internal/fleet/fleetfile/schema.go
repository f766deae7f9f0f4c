package fleetfile

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/metric"
)

// schema is the part of JSON Schema that the file needs.
type schema struct {
	Dialect     string            `json:"$schema,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Ref         string            `json:"$ref,omitempty"`
	Type        []string          `json:"type,omitempty"`
	Enum        []string          `json:"enum,omitempty"`
	Pattern     string            `json:"pattern,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	MinItems    int               `json:"minItems,omitempty"`
	MaxItems    int               `json:"maxItems,omitempty"`
	Unique      bool              `json:"uniqueItems,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	Patterned   map[string]schema `json:"patternProperties,omitempty"`
	Others      *bool             `json:"additionalProperties,omitempty"`
	Most        int               `json:"maxProperties,omitempty"`
	Definitions map[string]schema `json:"definitions,omitempty"`
}

// Schema returns the file's JSON Schema.
func Schema() []byte {
	settings := schema{Ref: "#/definitions/settings"}
	top := objectOf(ofTop())
	top.Dialect, top.Title = "http://json-schema.org/draft-07/schema#", "cutover.yaml"
	top.Definitions = map[string]schema{"settings": objectOf(ofServices())}
	top.Patterned = map[string]schema{`^(x-|\$schema$)`: {}}
	top.Properties["defaults"] = settings
	top.Properties["services"] = schema{
		Description: "Each service's name, and its settings on top of the defaults.",
		Type:        []string{"object", "null"},
		Most:        fleet.MostServices,
		Patterned:   map[string]schema{`^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$`: settings},
		Others:      new(false),
	}
	top.Properties["metrics"] = schema{
		Description: "Each metric's name and definition, for the metric key and --metric.",
		Type:        []string{"object", "null"},
		Most:        MostMetrics,
		Patterned:   map[string]schema{metric.NamePattern: objectOf(ofMetrics())},
		Others:      new(false),
	}
	data, _ := json.MarshalIndent(top, "", "  ") // plain data
	return append(data, '\n')
}

func objectOf(k keys) schema {
	object := schema{Type: []string{"object", "null"}, Properties: map[string]schema{}, Others: new(false)}
	for key, flag := range k {
		property := schemaOf(key, flag.Target.Type(), flag)
		if property.Description = flag.Help; flag.Default != "" && !strings.Contains(flag.Help, "by default") {
			property.Description += " Default: " + flag.Default + "."
		}
		if object.Properties[key] = property; flag.Required {
			object.Required = append(object.Required, key)
		}
	}
	return object
}

func schemaOf(key string, t reflect.Type, flag *kong.Flag) schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(key, t.Elem(), flag)
	case t == durationType:
		return schema{Type: []string{"string"}, Pattern: `^(0|([0-9]*\.?[0-9]+(ns|us|ms|s|m|h))+)$`}
	case t == healthTimeoutType:
		return schema{Type: []string{"string"}, Pattern: `^(auto|0|(auto:)?([0-9]*\.?[0-9]+(ns|us|ms|s|m|h))+)$`}
	case t.Kind() == reflect.Slice:
		item := schemaOf(key, t.Elem(), flag)
		list := schema{Type: []string{"array", "string"}, Items: &item}
		if t.Elem().Kind() == reflect.Int {
			list.Type = append(list.Type, "integer")
		}
		if key == "region" {
			list.MinItems, list.MaxItems, list.Unique = 1, fleet.MostRegions, true
			list.Pattern = item.Pattern + "|,"
		}
		return list
	case t.Kind() == reflect.Int:
		return schema{Type: []string{"integer"}}
	case t.Kind() == reflect.Float64:
		return schema{Type: []string{"number"}}
	case t.Kind() == reflect.Bool:
		return schema{Type: []string{"boolean"}}
	case flag.Enum != "":
		return schema{Enum: flag.EnumSlice()}
	}
	text := schema{Type: []string{"string"}}
	if shape, has := shapes[key]; has {
		text.Pattern = "^$|" + shape.String()
	}
	if key == "account" || shapes[key] == anAmount {
		text.Type = append(text.Type, "integer")
	}
	return text
}
