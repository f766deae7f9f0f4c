package probe

import (
	"os"
	"slices"
	"strings"
)

// aboutThisCommand are the variables that tell a cutover command which release it is for, when to return,
// and what to run. With the last, a hook that runs cutover would run itself.
var aboutThisCommand = []string{
	"CUTOVER_RELEASE", "CUTOVER_TO", "CUTOVER_AT", "CUTOVER_PAUSE", "CUTOVER_RETURN_AT_PAUSE", "CUTOVER_HOOK",
}

// Environment is this process's, without what would mislead a cutover command that is run from a check or a hook.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(aboutThisCommand, name)
	})
}
