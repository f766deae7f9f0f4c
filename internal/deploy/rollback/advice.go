package rollback

import (
	"github.com/cutover/cutover/internal/text/shell"
	"github.com/cutover/cutover/orchestrator"
)

// deployCommand is a command that Same takes for this release.
func deployCommand(spec orchestrator.Spec) string {
	command := "cutover deploy " + spec.Service
	add := func(flag, value string) {
		if value != "" {
			command += " " + flag + " " + shell.Quote(value)
		}
	}
	add("--launch-template", spec.LaunchTemplate)
	add("--ami", spec.AMI)
	add("--instance-type", spec.InstanceType)
	for _, tag := range spec.Tags {
		add("--tag", tag)
	}
	return command
}
