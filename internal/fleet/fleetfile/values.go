package fleetfile

import (
	"fmt"
	"iter"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v4"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/text/nearest"
)

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func quoted(text string) string { return fmt.Sprintf("%.60q", text) }

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	default:
		return quoted(n.Value)
	}
}

// entries yields a mapping's own keys and then those that << merges in.
func (r *reader) entries(n *yaml.Node, what string) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		mapping := resolved(n)
		if mapping.Kind != yaml.MappingNode {
			if !isNull(mapping) {
				r.fault(n, "%s is %s: give it lines of KEY: VALUE, with a space after each colon", what,
					describe(mapping))
			}
			return
		}
		seen := map[string]*yaml.Node{}
		var merged []*yaml.Node
		for pair := range slices.Chunk(mapping.Content, 2) {
			switch key, value := resolved(pair[0]), pair[1]; {
			case r.full():
				return
			case key.Kind != yaml.ScalarNode:
				r.fault(key, "a key is %s: give a name", describe(key))
			case key.ShortTag() == "!!merge" && resolved(value).Kind == yaml.SequenceNode:
				merged = append(merged, resolved(value).Content...)
			case key.ShortTag() == "!!merge":
				merged = append(merged, value)
			case seen[key.Value] != nil:
				r.fault(key, "%s stands twice in %s, first on line %d: keep one", quoted(key.Value), what,
					seen[key.Value].Line)
			default:
				if seen[key.Value] = key; !yield(key, value) {
					return
				}
			}
		}
		for _, other := range merged {
			for key, value := range r.entries(other, "what << merges into "+what) {
				if seen[key.Value] == nil {
					if seen[key.Value] = key; !yield(key, value) {
						return
					}
				}
			}
		}
	}
}

// set takes a list as a YAML list, or as the flag would take it.
func (r *reader) set(values Values, key, n *yaml.Node, flag *kong.Flag) {
	value, given := reflect.New(flag.Target.Type()).Elem(), resolved(n)
	switch {
	case isNull(given):
		r.fault(key, "%s has no value: give it one, or take it out", key.Value)
	case value.Kind() != reflect.Slice:
		r.scalar(value, key.Value, given, flag)
	default:
		items := []*yaml.Node{given}
		if given.Kind == yaml.SequenceNode {
			items = given.Content
		}
		for _, item := range items {
			for _, part := range parts(resolved(item), flag) {
				value.Set(reflect.Append(value, reflect.Zero(value.Type().Elem())))
				r.scalar(value.Index(value.Len()-1), key.Value, part, flag)
			}
		}
	}
	values[flag.Name] = value
}

func parts(n *yaml.Node, flag *kong.Flag) (parts []*yaml.Node) {
	if n.Kind != yaml.ScalarNode || flag.Tag.Sep != ',' || !strings.Contains(n.Value, ",") {
		return []*yaml.Node{n}
	}
	for text := range strings.SplitSeq(n.Value, ",") {
		if strings.TrimSpace(text) != "" {
			parts = append(parts,
				&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: n.Line, Column: n.Column})
		}
	}
	return parts
}

var durationType, healthTimeoutType = reflect.TypeFor[time.Duration](), reflect.TypeFor[command.HealthTimeout]()

func (r *reader) scalar(into reflect.Value, key string, n *yaml.Node, flag *kong.Flag) {
	text, isScalar := strings.TrimSpace(n.Value), n.Kind == yaml.ScalarNode && !isNull(n)
	wrong := func(give string) { r.fault(n, "%s has %s: give %s", key, describe(n), give) }
	switch {
	case into.Kind() == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		r.scalar(into.Elem(), key, n, flag)
	case (into.Type() == durationType || into.Type() == healthTimeoutType) && lacksUnit(text):
		r.fault(n, "%s is %.20s, which has no unit: write %.20[2]ss for seconds or %.20[2]sm for minutes", key, text)
	case into.Type() == healthTimeoutType:
		var timeout command.HealthTimeout
		if err := timeout.UnmarshalText([]byte(text)); err != nil || timeout.Limit < 0 {
			wrong("a duration such as 90s, 5m or 1h30m, or auto")
		}
		into.Set(reflect.ValueOf(timeout))
	case into.Type() == durationType:
		d, err := time.ParseDuration(text)
		if err != nil || d < 0 {
			wrong("a duration such as 90s, 5m or 1h30m")
		}
		into.SetInt(int64(d))
	case into.Kind() == reflect.Int:
		number, err := strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 32)
		if into.SetInt(number); err != nil {
			wrong("a whole number")
		}
	case into.Kind() == reflect.Float64:
		number, err := strconv.ParseFloat(text, 64)
		if into.SetFloat(number); err != nil {
			wrong("a number such as 0.01, with a point and no unit or %")
		}
	case into.Kind() == reflect.Bool:
		if !isScalar || n.Decode(into.Addr().Interface()) != nil {
			wrong("true or false, without quotes")
		}
	case !isScalar && flag != nil && strings.Contains(flag.PlaceHolder, "="):
		wrong("text of the form " + flag.PlaceHolder + ", with = and not a colon")
	case !isScalar:
		wrong("one piece of text")
	case n.ShortTag() != "!!str" && !slices.Contains([]string{"account", "after", "ami_owner", "capacity", "surge", "canary"}, key):
		wrong("text, in quotes if it looks like something else")
	default:
		into.SetString(text)
		r.checkText(key, n, text, flag)
	}
}

func lacksUnit(duration string) bool {
	_, notDuration := time.ParseDuration(duration)
	_, notNumber := strconv.ParseFloat(duration, 64)
	return notDuration != nil && notNumber == nil
}

type shape struct {
	*regexp.Regexp
	give string
}

var (
	aRegion  = shape{regexp.MustCompile(`^[a-z]+(-[a-z]+)+-[0-9]+$`), "a region such as us-east-1"}
	anAmount = shape{regexp.MustCompile(`^[0-9]+%?$`), "a whole number such as 2, or a percentage such as 25%"}
	shapes   = map[string]shape{
		"region": aRegion, "regions": aRegion, "surge": anAmount, "canary": anAmount,
		"account": {regexp.MustCompile(`^[0-9]{12}$`), "an account's 12 digits"},
		"ami": {
			regexp.MustCompile(`^(ami-|name:.|tag:.+=.|resolve:ssm:.)`),
			"an AMI ID, such as ami-0123456789abcdef0, or name:PATTERN, tag:KEY=VALUE or resolve:ssm:NAME",
		},
		"ami_owner": {regexp.MustCompile(`^([0-9]{12}|self|amazon)$`), "an account's 12 digits, self or amazon"},
	}
)

// checkText lets "" through, which takes a default back.
func (r *reader) checkText(key string, n *yaml.Node, text string, flag *kong.Flag) {
	switch shape, has := shapes[key]; {
	case flag.Enum != "" && !slices.Contains(flag.EnumSlice(), text):
		r.fault(n, "%s has %s: give one of %s.%s", key, quoted(text), strings.Join(flag.EnumSlice(), ", "),
			nearest.Hint(text, flag.EnumSlice()))
	case text == "":
	case has && !shape.MatchString(text):
		r.fault(n, "%s has %s: give %s", key, quoted(text), shape.give)
	default:
		if err := command.CheckText(flag.Name, text); err != nil {
			r.fault(n, "%s %.200s", key, err)
		}
	}
}
