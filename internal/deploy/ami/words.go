package ami

import (
	"fmt"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/orchestrator"
)

// Describe is as in "ami-1 (web-1.3, created 2026-03-01 09:30 UTC)".
func Describe(image cloud.Image) string {
	var facts []string
	if image.Name != "" {
		facts = append(facts, image.Name)
	}
	if !image.Created.IsZero() {
		facts = append(facts, "created "+image.Created.UTC().Format("2006-01-02 15:04 MST"))
	}
	if len(facts) == 0 {
		return image.ID
	}
	return image.ID + " (" + strings.Join(facts, ", ") + ")"
}

// Explain says which AMI a resolved spec has, and what it was chosen from.
func Explain(spec orchestrator.Spec) string {
	c := spec.AMIChoice
	chosen := c.Selector + " is " + Describe(cloud.Image{ID: spec.AMI, Name: c.Name, Created: c.Created})
	switch c.Matches {
	case 0:
		return chosen + "."
	case 1:
		return fmt.Sprintf("%s, the only available match owned by %s.", chosen, describeOwners(spec))
	default:
		return fmt.Sprintf("%s, the newest of %d matches owned by %s.", chosen, c.Matches, describeOwners(spec))
	}
}

func describeOwners(spec orchestrator.Spec) string {
	return strings.ReplaceAll(strings.Join(ownersOf(spec), " or "), "self", "this account")
}

func (c choice) warnings(selector string) (warnings []string) {
	if len(c.passedOver) > 0 {
		warnings = append(warnings,
			fmt.Sprintf("%s has a newer match than %s, but %s", selector, c.image.ID, describeUnfit(c.passedOver)))
	}
	if c.twin != nil {
		warnings = append(warnings, fmt.Sprintf(
			"%s also matches %s, which is just as new. The last by name was taken: give --ami an ID to have the other",
			selector, Describe(*c.twin)))
	}
	return warnings
}

func describeUnfit(matches []unfit) string {
	text := Describe(matches[0].image) + " is " + matches[0].why
	if others := len(matches) - 1; others > 0 {
		text += fmt.Sprintf(", and %d more cannot be used either", others)
	}
	return text
}

func noMatch(spec orchestrator.Spec, selector orchestrator.AMISelector, where string, matches []unfit) error {
	finding := fmt.Sprintf(
		"--ami %q matches no available AMI owned by %s, for %s",
		spec.AMI,
		describeOwners(spec),
		where,
	)
	switch {
	case len(matches) > 0:
		return orchestrator.Refuse("%s: %s. Wait for one that is pending, or give another pattern or an ID",
			finding, describeUnfit(matches))
	case selector.TagKey != "":
		return orchestrator.Refuse("%s: check the tag and --ami-owner. "+
			"An AMI that is copied or shared does not bring its tags along by itself", finding)
	default:
		return orchestrator.Refuse("%s: check the name, which must match as a whole unless it has a *. "+
			"For another account's AMI, add --ami-owner ID", finding)
	}
}
