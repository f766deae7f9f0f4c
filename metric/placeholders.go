package metric

import (
	"regexp"
	"slices"
)

// Placeholder is a name that a query may have between {{ and }}.
type Placeholder string

// The placeholders.
const (
	Group        Placeholder = "group"
	Instances    Placeholder = "instances"
	Addresses    Placeholder = "addresses"
	TargetGroup  Placeholder = "target_group"
	LoadBalancer Placeholder = "load_balancer"
)

var (
	placeholders = []Placeholder{Group, Instances, Addresses, TargetGroup, LoadBalancer}
	inBraces     = regexp.MustCompile(`\{\{\s*([^{}]*?)\s*\}\}`)
)

// Uses reports whether one of the definition's queries has the placeholder.
func (d Definition) Uses(p Placeholder) bool { return slices.Contains(d.placeholders(), p) }

func (d Definition) placeholders() (found []Placeholder) {
	for _, text := range []string{d.Query, d.Requests, d.Errors} {
		Fill(text, func(p Placeholder) string {
			found = append(found, p)
			return ""
		})
	}
	return found
}

// Fill replaces each placeholder in a query.
func Fill(text string, with func(Placeholder) string) string {
	return inBraces.ReplaceAllStringFunc(text, func(match string) string {
		return with(Placeholder(inBraces.FindStringSubmatch(match)[1]))
	})
}
