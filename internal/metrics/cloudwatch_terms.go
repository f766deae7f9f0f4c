package metrics

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	isInsights   = regexp.MustCompile(`(?i)^\s*SELECT\s`)
	searchEscape = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `(`, `\(`, `)`, `\)`)
)

// write gives a string's inside in Metrics Insights. In a search it gives exact
// terms, since a term without double quotes matches whatever contains it.
func (cloudWatch) write(before string, v values) (string, error) {
	insights := isInsights.MatchString(before)
	inString, inTerm := openInExpression(before)
	cannotStand := func(r rune) bool { return r == '\'' || r == '\\' && insights || unicode.IsControl(r) }
	switch {
	case !inString && insights:
		return "", malformed("%s stands outside single quotes: write it as in WHERE Name = '%[1]s'", v)
	case !inString:
		return "", malformed("%s stands outside a search: write it as in SEARCH('Name=%[1]s', 'Sum', 60)", v)
	case slices.ContainsFunc(v.all, func(value string) bool { return strings.ContainsFunc(value, cannotStand) }):
		return "", malformed("the value of %s has a character that the query cannot hold: use {{instances}}", v)
	case v.several() && insights:
		return "", malformed("%s is a list, which Metrics Insights cannot match: use SEARCH", v)
	case v.several() && inTerm:
		return "", malformed("%s is a list: take away the double quotes around it", v)
	case insights:
		return v.all[0], nil
	case inTerm:
		return searchEscape.Replace(v.all[0]), nil
	}
	terms := v.join(" OR ", func(value string) string { return `"` + searchEscape.Replace(value) + `"` })
	if len(v.all) > 1 {
		terms = "(" + terms + ")"
	}
	return terms, nil
}

// openInExpression says whether the text ends inside single quotes, and inside double quotes within those.
func openInExpression(text string) (inString, inTerm bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '\'':
			inString, inTerm = !inString, false
		case '"':
			inTerm = inString && !inTerm
		}
	}
	return inString, inTerm
}
