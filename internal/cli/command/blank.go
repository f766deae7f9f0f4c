package command

import (
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/orchestrator"
)

// This file is about flags that were given nothing, as an unset variable in a script leaves them.

// neverBlank are the flags whose absence means another release, or no guard.
var neverBlank = []string{"ami", "instance-type", "launch-template", "from", "account"}

// IsBlank reports whether a value is text or a list with nothing but space in it.
func IsBlank(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.String:
		return strings.TrimSpace(value.String()) == ""
	case reflect.Slice:
		for _, item := range value.Seq2() {
			if !IsBlank(item) {
				return false
			}
		}
		return true
	default:
		return false
	}
}

// RefuseBlanks refuses a command line that gives nothing to a flag that must have a value.
func RefuseBlanks(line *kong.Context) error {
	var faults []string
	for _, given := range line.Path {
		if flag := given.Flag; flag != nil && slices.Contains(neverBlank, flag.Name) && IsBlank(flag.Target) {
			faults = append(faults,
				"--"+flag.Name+" is empty, perhaps from a variable that is not set: give it a value, or leave it out")
		}
	}
	if len(faults) > 0 {
		return orchestrator.Refuse("%s", strings.Join(slices.Compact(faults), "\n"))
	}
	return nil
}

// AfterApply is for kong. It leaves the refusal to Spec, so that a scenario with such a line can be played.
func (s *Settings) AfterApply(line *kong.Context) error {
	s.refusal = RefuseBlanks(line)
	return nil
}
