package fleet

// missedHooks follows a run's ending, whose counts do not show such a failure.
func (r *Run) missedHooks() string {
	var names []string
	for _, m := range r.Members {
		if m.HookMissed {
			names = append(names, m.Label())
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "\nWarning: a hook failed or was skipped for " + Some(names)
}
