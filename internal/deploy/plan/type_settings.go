package plan

import (
	"regexp"

	"github.com/cutover/cutover/cloud"
)

var burstableType = regexp.MustCompile(`^t[0-9]`)

// misfits describes the settings that a template has for its own instance type, and that a copy with another keeps.
func misfits(template cloud.Template, instanceType string) (found []string) {
	if instanceType == "" || instanceType == template.Type {
		return nil
	}
	if template.Fields["CreditSpecification"] != "" && !burstableType.MatchString(instanceType) {
		found = append(found, "CPU credits, which EC2 may refuse for "+instanceType+" since that is not burstable")
	}
	if template.Fields["CpuOptions"] != "" {
		found = append(found, "CPU options, which may leave cores of "+instanceType+" unused, or fail its launch")
	}
	return found
}
