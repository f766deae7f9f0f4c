package fleetfile

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/cli/command"
)

// The keys come from the same types as the flags, so a new flag is a new key, in the schema too.
type (
	serviceKeys struct {
		command.Settings
		command.Returning
		Region     []string `help:"The AWS region that the service is in, or several, which are released in that order."`
		AssumeRole string   `help:"A role to assume for it, by name or ARN."`
		ExternalID string   `help:"The external ID that the role asks for."`
		Account    string   `help:"Refuse to work on it in any other account."`
		Message    string   `help:"Why it is released, for its history. Only deploy, plan and terraform apply read it."`
		Wave       int      `help:"Waves go in rising order, from any number; 0 by default."`
		After      []string `help:"Services that must be live before this one begins."`
	}
	topKeys struct {
		command.Pacing
		Table   string   `help:"The DynamoDB table of records."`
		Regions []string `help:"The order of the regions within each wave. Default: the order in which the services name them."`
	}
)

// keys maps each key to its flag.
type keys map[string]*kong.Flag

var ofServices, ofTop = sync.OnceValue(keysOf[serviceKeys]), sync.OnceValue(keysOf[topKeys])

var ofMetrics = sync.OnceValue(keysOf[command.MetricKeys])

func keysOf[T any]() keys {
	found := keys{}
	for _, flag := range kong.Must(new(T), kong.NoDefaultHelp()).Model.Flags {
		found[strings.ReplaceAll(flag.Name, "-", "_")] = flag
	}
	return found
}

// IsServiceKey reports whether a service can have a key for the flag.
func IsServiceKey(flag string) bool { return ofServices()[strings.ReplaceAll(flag, "-", "_")] != nil }

func (k keys) names() []string { return slices.Sorted(maps.Keys(k)) }

// Values maps the names of flags, and wave, after and regions, to values of the flags' types.
type Values map[string]reflect.Value

// Get returns the zero value for a key that is not set.
func Get[T any](values Values, name string) (value T) {
	if set, has := values[name]; has {
		value, _ = reflect.TypeAssert[T](set)
	}
	return value
}
