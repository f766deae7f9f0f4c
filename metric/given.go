package metric

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// This file keeps a record from redirecting a secret. Whoever can write a record or a saved
// plan can put any address in it, so a definition that was read from JSON is not trusted with one.

// UnmarshalJSON marks the definition as not Given.
func (d *Definition) UnmarshalJSON(data []byte) error {
	type plain Definition
	d.stored = true
	return json.Unmarshal(data, (*plain)(d))
}

// Given reports whether the definition is this process's own, or one of its own has vouched for it.
func (d Definition) Given() bool { return !d.stored }

// Vouch returns the definitions, of which those that share a Source with a trusted one are now Given.
func Vouch(definitions, trusted []Definition) []Definition {
	vouched := slices.Clone(definitions)
	for i, d := range vouched {
		vouched[i].stored = d.stored && !d.IsAmong(trusted)
	}
	return vouched
}

// OnlyGiven leaves out the definitions that are not Given.
func OnlyGiven(definitions []Definition) []Definition {
	return slices.DeleteFunc(slices.Clone(definitions), func(d Definition) bool { return d.stored })
}

// IsAmong reports whether one of the definitions has just this source.
func (s Source) IsAmong(definitions []Definition) bool {
	return slices.ContainsFunc(definitions, func(d Definition) bool { return d.Source == s })
}

// NeedsVouching reports whether the source can be read only by a process that was itself given it.
func (s Source) NeedsVouching() bool { return s.UsesEnvironment() || s.SigV4 && !s.AtWorkspace() }

// A region's name has no digit before its end. That keeps out aps-workspaces.s3-us-west-2, which is anybody's bucket.
var workspace = regexp.MustCompile(`^https://aps-workspaces(?:-fips)?\.[a-z]{2,4}(?:-[a-z]+)+-\d+\.` +
	`(?:amazonaws\.com|amazonaws\.com\.cn|api\.aws)(?::443)?/workspaces/[\w-]+/*$`)

// AtWorkspace reports whether only Amazon Managed Service for Prometheus can be at the source's address.
func (s Source) AtWorkspace() bool { return workspace.MatchString(strings.ToLower(s.URL)) }

// UsesEnvironment reports whether the source's credentials are in environment variables.
func (s Source) UsesEnvironment() bool {
	return s.TokenEnv != "" || s.PasswordEnv != "" || s.Provider == Datadog && s.Secret == ""
}

// Equal compares what two definitions say, wherever they came from.
func (d Definition) Equal(other Definition) bool {
	mine, _ := json.Marshal(d) // plain data, once it has been checked
	theirs, _ := json.Marshal(other)
	return string(mine) == string(theirs)
}
