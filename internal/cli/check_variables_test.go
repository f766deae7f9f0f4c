package cli

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/cutover/cutover/internal/deploy/probe"
	"github.com/cutover/cutover/orchestrator"
)

// A check may itself run cutover.
func TestNoVariableOfACheckSetsAFlag(t *testing.T) {
	given := map[string]bool{}
	for _, variable := range probe.Variables(orchestrator.Subject{}) {
		name, _, _ := strings.Cut(variable, "=")
		given[name] = true
	}
	_ = kong.Visit(newParser(&grammar{}).Model, func(node kong.Visitable, next kong.Next) error {
		if flag, is := node.(*kong.Flag); is && given[variableOf(flag.Name)] {
			t.Errorf("a check's %s would set --%s", variableOf(flag.Name), flag.Name)
		}
		return next(nil)
	})
}
