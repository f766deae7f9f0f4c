package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/cli/command"
	"github.com/cutover/cutover/internal/fleet/fleetfile"
	"github.com/cutover/cutover/metric"
	"github.com/cutover/cutover/orchestrator"
)

const (
	usualFile = "cutover.yaml"
	noFile    = "none"
)

// fileFlags puts the file's values into the flags that neither the command line nor a variable has set.
type fileFlags struct {
	// file is empty when there is none.
	file  *fleetfile.File
	found bool
	// metrics are those that the file defines.
	metrics []metric.Definition
	// service is the one that the command line names, if it names just one.
	service string
	// unset holds those flags, with their own defaults.
	unset map[*kong.Flag]reflect.Value
}

// readFile is for the commands that concern services. It sets the flags for
// the one that is named, or to the defaults; a fleet then sets them for each of its own.
func (s *session) readFile(line *kong.Context) error {
	var names []string
	concerned := slices.Contains([]string{"apply", "sweep", "report"}, line.Selected().Path())
	if apply, is := line.Selected().Target.Addr().Interface().(*terraformApplyCommand); is {
		concerned = apply.Releases
	}
	for _, argument := range line.Selected().Positional {
		if argument.Name == "service" {
			names, _ = reflect.TypeAssert[[]string](argument.Target)
			if argument.Target.Kind() == reflect.String && !argument.Target.IsZero() {
				names = []string{argument.Target.String()}
			}
			concerned = concerned || len(names) > 0 || line.Selected().Name != "iam"
		}
	}
	s.flags = fileFlags{file: &fleetfile.File{}, unset: map[*kong.Flag]reflect.Value{}}
	if len(names) == 1 {
		s.flags.service = names[0]
	}
	iam, isIAM := line.Selected().Target.Addr().Interface().(*iamCommand)
	namesMetrics := isIAM && len(iam.Metric) > 0
	if !concerned && !namesMetrics || s.File == noFile {
		return nil
	}
	file, err := os.Open(cmp.Or(s.File, usualFile))
	if s.File == "" && errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return orchestrator.Refuse("%w. Check -f, or write the file with `cutover init`", err)
	}
	defer func() { _ = file.Close() }()
	if s.flags.file, err = fleetfile.Read(file.Name(), file); err != nil {
		return orchestrator.Refuse("%w\nNothing was changed. To go ahead without the file, give -f %s", err, noFile)
	}
	s.flags.found, s.flags.metrics = true, s.flags.file.Metrics
	if !concerned {
		return nil // the file's settings would narrow a policy for any service
	}
	// A release's message would be the wrong reason for a rollback or a lock.
	releases := slices.Contains([]string{"deploy", "plan", "terraform apply"}, line.Selected().Path())
	for _, flag := range line.Flags() {
		if flag.Name == "message" && !releases {
			continue
		}
		if !slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag == flag }) {
			s.flags.unset[flag] = reflect.ValueOf(flag.Target.Interface())
		}
	}
	s.flags.setFor(s.flags.service)
	return nil
}

// spec is the release that the flags ask for, with the file's metrics.
func (s *session) spec(service string, settings command.Settings) (orchestrator.Spec, error) {
	return (&command.Deploy{Service: service, Settings: settings}).Spec(s.flags.metrics...)
}

// fromFile reports whether a flag was left to the file, which will set it next time too.
func (f fileFlags) fromFile(name string) bool {
	for flag := range f.unset {
		if flag.Name == name {
			return true
		}
	}
	return false
}

func (f fileFlags) setFor(service string) fleetfile.Values {
	values := f.file.Of(service)
	f.set(values)
	return values
}

func (f fileFlags) set(values fleetfile.Values) {
	for flag, value := range f.unset {
		for _, from := range []fleetfile.Values{f.file.Top, values} {
			// Another command may have a flag of the same name that means something else.
			if given := from[flag.Name]; given.IsValid() && given.Type() == value.Type() {
				value = given
			}
		}
		flag.Target.Set(value)
	}
}
