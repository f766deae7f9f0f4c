package steps

import (
	"regexp"
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// deployCommand is a command that Same takes for this release.
func deployCommand(spec orchestrator.Spec) string {
	command := "cutover deploy " + spec.Service
	add := func(flag, value string) {
		if value != "" {
			command += " " + flag + " " + quote(value)
		}
	}
	add("--launch-template", spec.LaunchTemplate)
	add("--ami", spec.AMI)
	return command
}

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_./:,=@-]+$`)

// quote makes a name safe to paste into a POSIX shell.
func quote(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
