package metrics

import (
	"regexp"
	"slices"
	"strings"
)

var (
	inTagList = regexp.MustCompile(`(?i)\sIN\s*\([^()]*$`)
	// Datadog stores a tag in lower case, with one underscore for each run of these.
	notInTags = regexp.MustCompile(`[^\p{L}\p{N}:./-]+`)
)

// write gives tag values as Datadog stores them. Nothing that means anything in a query survives that.
func (datadog) write(before string, v values) (string, error) {
	if v.several() && !inTagList.MatchString(before) {
		return "", malformed("%s is a list: write it as in {env:prod AND host IN (%[1]s)}", v)
	}
	if slices.ContainsFunc(v.all, func(value string) bool { return asTag(value) == "" }) {
		return "", malformed("the value of %s has nothing that a Datadog tag can hold: use {{instances}}", v)
	}
	return v.join(",", asTag), nil
}

func asTag(value string) string {
	return strings.TrimRight(notInTags.ReplaceAllString(strings.ToLower(value), "_"), "_")
}
