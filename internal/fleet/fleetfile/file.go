// Package fleetfile reads and writes cutover.yaml.
//
// It is part of the command line, and may import any package but the steps and cli itself.
package fleetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/cutover/cutover/internal/fleet"
	"github.com/cutover/cutover/internal/text/nearest"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

// The limits of a file.
const (
	Largest = 4 << 20
	Deepest = 16
	// MostValues counts an alias as all that it stands for.
	MostValues = 1_000_000
)

// File is a file without faults.
type File struct {
	// Top holds the keys beside defaults and services.
	Top, Defaults Values
	// Names are the services', in the file's order.
	Names    []string
	services map[string]*service
	// Metrics are those under metrics, which a service or --metric may name.
	Metrics []metric.Definition
}

type service struct {
	key    *yaml.Node
	values Values
	// after is where its list stands, which may be among the defaults.
	after *yaml.Node
}

// Of returns a service's values on top of the defaults. One that the file lacks gets just those.
func (f *File) Of(name string) Values {
	values := Values{}
	maps.Copy(values, f.Defaults)
	if s := f.services[name]; s != nil {
		maps.Copy(values, s.values)
	}
	return values
}

// Read refuses a file with all its faults, each with its line and column.
func Read(name string, in io.Reader) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(in, Largest+1))
	switch {
	case err != nil:
		return nil, orchestrator.Refuse("could not read %s: %w", name, err)
	case len(data) > Largest:
		return nil, orchestrator.Refuse(
			"%s is larger than the 4 MiB that it may be: split it, or move what the services share to defaults",
			name)
	}
	r := &reader{
		name:   name,
		file:   &File{Top: Values{}, Defaults: Values{}, services: map[string]*service{}},
		budget: MostValues,
	}
	if root := r.parse(data); root != nil && r.withinLimits(root, 0) {
		r.top(root)
	}
	if len(r.faults) == 0 {
		r.checkOrder()
		r.checkMetricNames()
	}
	if len(r.faults) > 0 {
		return nil, orchestrator.Refuse("%s", r.report())
	}
	return r.file, nil
}

type reader struct {
	name         string
	file         *File
	budget       int
	defaultAfter *yaml.Node
	metricLists  []metricList
	faults       []string
}

const mostFaults = 20

func (r *reader) fault(at *yaml.Node, format string, args ...any) {
	fault := fmt.Sprintf("%s:%d:%d: %s", r.name, at.Line, at.Column, fmt.Sprintf(format, args...))
	if !r.full() && !slices.Contains(r.faults, fault) {
		r.faults = append(r.faults, fault)
	}
}

func (r *reader) full() bool { return len(r.faults) >= mostFaults }

func (r *reader) report() string {
	switch {
	case len(r.faults) == 1:
		return r.faults[0]
	case r.full():
		return fmt.Sprintf("%s has these %d faults, and may have more:\n%s", r.name, len(r.faults),
			strings.Join(r.faults, "\n"))
	}
	return fmt.Sprintf("%s has %d faults:\n%s", r.name, len(r.faults), strings.Join(r.faults, "\n"))
}

// parse returns nil after a fault.
func (r *reader) parse(data []byte) (root *yaml.Node) {
	loader, err := yaml.NewLoader(bytes.NewReader(data),
		yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(Deepest))))
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			r.fault(document.Content[0],
				"a second document begins here: take out the --- and put all the services under one services")
			return nil
		}
		root = document.Content[0]
	}
	if errors.Is(err, io.EOF) {
		if root == nil {
			r.fault(&yaml.Node{Line: 1, Column: 1},
				"the file has nothing in it: delete it, or write it again with `cutover init`")
		}
		return root
	}
	at, message := yaml.Mark{Line: 1, Column: 1}, err.Error()
	if syntax, is := errors.AsType[*yaml.LoadError](err); is {
		at, message = syntax.Mark, syntax.Message
		if syntax.ContextMark.Line > 0 && syntax.ContextMark.Line != at.Line {
			message += fmt.Sprintf(", in what begins on line %d", syntax.ContextMark.Line)
		}
	}
	r.fault(
		&yaml.Node{Line: max(at.Line, 1), Column: max(at.Column, 1)},
		"this is not YAML or JSON (%s). Look here and just above for a tab, a no-break space, a ``` or a // comment, or text with any of :#{}[]*& that needs quotes",
		message,
	)
	return nil
}

// withinLimits walks the document as if its aliases were written out, so that nothing after it can run long.
func (r *reader) withinLimits(n *yaml.Node, depth int) bool {
	target := resolved(n)
	if r.budget--; r.budget < 0 {
		r.fault(n,
			"with its aliases written out, the file has more than %d values: move what the services share to defaults",
			MostValues)
		return false
	}
	if depth > Deepest {
		r.fault(n, "this is nested more than %d deep, or is an alias of something that holds it: flatten it", Deepest)
		return false
	}
	return !slices.ContainsFunc(target.Content, func(child *yaml.Node) bool { return !r.withinLimits(child, depth+1) })
}

func (r *reader) top(root *yaml.Node) {
	for key, value := range r.entries(root, "the file") {
		switch name := key.Value; {
		case name == "defaults":
			r.file.Defaults, r.defaultAfter = r.settings(value, "defaults")
		case name == "services":
			r.services(value)
		case name == "metrics":
			r.metrics(value)
		case name == "$schema", strings.HasPrefix(name, "x-"): // for editors, and for anchors
		case ofTop()[name] != nil:
			r.set(r.file.Top, key, value, ofTop()[name])
		case ofServices()[name] != nil:
			r.fault(key, "%s is a service's key: put it under defaults, or under a service", name)
		default:
			r.unknown(key, append(ofTop().names(), "defaults", "services", "metrics"), " Services go under services.")
		}
	}
}

func (r *reader) services(n *yaml.Node) {
	for key, value := range r.entries(n, "services") {
		if len(r.file.Names) == fleet.MostServices {
			r.fault(key, "this is one more than the %d services that a file may have: split it", fleet.MostServices)
			return
		}
		if !orchestrator.IsServiceName(key.Value) {
			r.fault(
				key,
				"%s cannot name a service: use up to 80 letters, digits, dots, hyphens and underscores, starting with a letter or digit",
				quoted(key.Value),
			)
		}
		s := &service{key: key}
		s.values, s.after = r.settings(value, "the service "+quoted(key.Value))
		r.file.Names, r.file.services[key.Value] = append(r.file.Names, key.Value), s
	}
}

func (r *reader) settings(n *yaml.Node, what string) (values Values, after *yaml.Node) {
	values = Values{}
	for key, value := range r.entries(n, what) {
		switch name := key.Value; {
		case name == "region":
			r.regions(values, key, value)
		case ofServices()[name] != nil:
			switch r.set(values, key, value, ofServices()[name]); name {
			case "after":
				after = value
			case "metric":
				r.metricLists = append(r.metricLists, metricList{value, Get[[]string](values, name)})
			}
		case name == "metrics":
			r.fault(key, "metrics defines them for the whole file: put it at the top, and name them here with metric")
		case ofTop()[name] != nil:
			r.fault(key, "%s is for the whole file: put it at the top, beside services", name)
		default:
			r.unknown(key, ofServices().names(), " `cutover init --schema` lists the keys.")
		}
	}
	return values, after
}

// otherWords are those that people try, and that no near miss would set right.
var otherWords = map[string]string{
	"role":       "assume_role",
	"role_arn":   "assume_role",
	"depends_on": "after",
	"needs":      "after",
	"image":      "ami",
	"template":   "launch_template",
	"group":      "from",
	"address":    "url",
	"token":      "token_env",
	"password":   "password_env",
}

func (r *reader) unknown(key *yaml.Node, known []string, otherwise string) {
	hint := nearest.Hint(key.Value, known)
	switch name := key.Value; {
	case name == "slack" || name == "webhook":
		hint = " Its address is a secret: set CUTOVER_" + strings.ToUpper(name) + " instead."
	case slices.Contains(known, otherWords[name]):
		hint = " Did you mean " + otherWords[name] + "?"
	case hint == "":
		hint = otherwise
	}
	r.fault(key, "%s is not a key here.%s", quoted(key.Value), hint)
}
