package cli

import (
	"regexp"
	"strings"
	"testing"
)

var example = regexp.MustCompile(`(?m)^  (?:eval "\$\()?cutover ([^|>)\n]+)`)

var shellWord = regexp.MustCompile(`('[^']*'|\S)+`)

// wordsOf splits a line as a shell does, for single quotes.
func wordsOf(line string) (words []string) {
	for _, word := range shellWord.FindAllString(line, -1) {
		words = append(words, strings.ReplaceAll(word, "'", ""))
	}
	return words
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, command := range newParser(&grammar{}).Model.Leaves(true) {
		examples := example.FindAllStringSubmatch(command.Detail, -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", command.Path())
		}
		for _, match := range examples {
			if line, err := newParser(&grammar{}).Parse(wordsOf(match[1])); err != nil ||
				line.Selected().Path() != command.Path() {
				t.Errorf("%s has the example %q: %v", command.Path(), match[1], err)
			}
		}
	}
}
