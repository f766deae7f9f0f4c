package orchestrator

import (
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// AMISelector is a Spec's AMI when that is not an id. One of Name, TagKey and Parameter is set.
type AMISelector struct {
	// Name and TagValue may have EC2's wildcards, * and ?.
	Name, TagKey, TagValue string
	// Parameter is a Systems Manager parameter's name or ARN, with an optional :VERSION or :LABEL.
	Parameter string
}

// AMIChoice says how a Spec's AMI was found.
type AMIChoice struct {
	// Selector is the text that the id has taken the place of, such as name:web-*.
	Selector string    `json:"selector"`
	Name     string    `json:"name,omitempty"`
	Created  time.Time `json:"created,omitzero"`
	// Matches counts the AMIs that it was the newest of. It is 0 for a parameter.
	Matches int `json:"matches,omitempty"`
}

const (
	// longestFilter is EC2's limit on a filter's value.
	longestFilter = 255
	mostOwners    = 20
)

var (
	parameterReference = regexp.MustCompile(`^[A-Za-z0-9_./:-]+$`)
	// aws-marketplace is left out, since any seller can publish under it.
	amiOwner = regexp.MustCompile(`^([0-9]{12}|self|amazon)$`)
)

// longestParameter is Systems Manager's limit on a name, with its ARN.
const longestParameter = 2048

// ParseAMISelector reads name:PATTERN, tag:KEY=VALUE or resolve:ssm:NAME. It reports false for anything else.
func ParseAMISelector(text string) (AMISelector, bool) {
	if name, is := strings.CutPrefix(text, "name:"); is {
		name = strings.TrimSpace(name)
		return AMISelector{Name: name}, isFilterText(name)
	}
	if tag, is := strings.CutPrefix(text, "tag:"); is {
		key, value := splitTag(tag)
		return AMISelector{TagKey: key, TagValue: value}, isFilterText(key) && isFilterText(value)
	}
	name, is := strings.CutPrefix(text, "resolve:ssm:")
	name = strings.TrimSpace(name)
	return AMISelector{Parameter: name}, is && len(name) <= longestParameter && parameterReference.MatchString(name)
}

// IsAMIID reports whether the text has the form of an AMI's id.
func IsAMIID(text string) bool { return imageID.MatchString(text) }

func isFilterText(text string) bool { return text != "" && isPlainText(text, longestFilter) }

func isPlainText(text string, longest int) bool {
	fits := utf8.RuneCountInString(text) <= longest
	return fits && utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

func (s Spec) checkAMI(fault func(string, ...any)) {
	if _, selects := ParseAMISelector(s.AMI); s.AMI != "" && !selects && !IsAMIID(s.AMI) {
		fault("--ami %.300q is not an AMI ID: give one like ami-0123456789abcdef0, "+
			"or name:PATTERN, tag:KEY=VALUE or resolve:ssm:NAME", s.AMI)
	}
	if len(s.AMIOwners) > mostOwners {
		fault("--ami-owner takes %d values at most", mostOwners)
		return
	}
	for _, owner := range s.AMIOwners {
		if !amiOwner.MatchString(owner) {
			fault("--ami-owner has %.100q: give an account's 12 digits, self or amazon", owner)
		}
	}
}

// WithAMIOf returns s with the AMI that a plan has chosen, if s leaves a choice.
func (s Spec) WithAMIOf(resolved Spec) Spec {
	if _, selects := ParseAMISelector(s.AMI); selects {
		s.AMI, s.AMIChoice = resolved.AMI, resolved.AMIChoice
	}
	return s
}
