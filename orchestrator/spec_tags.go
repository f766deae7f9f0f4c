package orchestrator

import "strings"

// AWS's limits on a tag, in characters.
const (
	longestTagKey   = 128
	longestTagValue = 256
)

// MostTags is how many tags one release can set. They must fit beside cutover's own in the call that creates a group.
const MostTags = 20

// TagValues is Tags by their keys.
func (s Spec) TagValues() map[string]string {
	values := map[string]string{}
	for _, tag := range s.Tags {
		key, value := splitTag(tag)
		values[key] = value
	}
	return values
}

func splitTag(tag string) (key, value string) {
	key, value, _ = strings.Cut(tag, "=")
	return strings.TrimSpace(key), strings.TrimSpace(value)
}

// tidyTags drops those that are blank, and the space around keys and values.
func tidyTags(tags []string) (tidy []string) {
	for _, tag := range tags {
		if key, value := splitTag(tag); strings.Contains(tag, "=") {
			tidy = append(tidy, key+"="+value)
		} else if key != "" {
			tidy = append(tidy, key)
		}
	}
	return tidy
}

func (s Spec) checkTags(fault func(string, ...any)) {
	if len(s.Tags) > MostTags {
		fault("--tag is given %d times: give %d tags at most", len(s.Tags), MostTags)
		return
	}
	values := s.TagValues()
	for _, tag := range s.Tags {
		switch key, value := splitTag(tag); {
		case key == "" || !strings.Contains(tag, "="):
			fault("--tag %.200q is not KEY=VALUE: give one like Team=checkout", tag)
		case !isPlainText(key, longestTagKey) || !isPlainText(value, longestTagValue):
			fault("--tag %.200q cannot be a tag: give a key of up to %d characters and a value of up to %d, "+
				"with no control characters", tag, longestTagKey, longestTagValue)
		case hasPrefixInAnyCase(key, "aws:") || hasPrefixInAnyCase(value, "aws:"):
			fault("--tag %q cannot be set: AWS reserves the keys and values that start with aws:", tag)
		case hasPrefixInAnyCase(key, "cutover:"):
			fault("--tag %q cannot be set: cutover knows its resources by the keys that start with cutover:", tag)
		case values[key] != value:
			fault("--tag gives %q two values: keep one", key)
		}
	}
}

func hasPrefixInAnyCase(text, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(text), prefix)
}
