package command

import "github.com/cutover/cutover/orchestrator"

// RefuseBadHooks is for a command that makes no Spec, and would take a mistyped hook for one that it lacks.
func (h Hooks) RefuseBadHooks() error {
	for _, hook := range h.Hook {
		if err := orchestrator.CheckHook(hook); err != nil {
			return orchestrator.Refuse("--hook %w", err)
		}
	}
	return nil
}
