package steps

import (
	"fmt"
	"slices"
	"strings"
)

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func overlap(a, b []string) bool { return len(union(a, b)) < len(a)+len(b) }

func within(part, whole []string) bool { return len(union(part, whole)) == len(union(whole)) }

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(unwanted, item) })
}

// inOrder drops repeats, and keeps the order, which may be a priority.
func inOrder(list []string) []string {
	var kept []string
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// some keeps a message short, however long the list.
func some(items []string) string {
	const most = 6
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func clip(text string, runes int) string {
	if all := []rune(text); len(all) > runes {
		return string(all[:runes]) + "..."
	}
	return text
}
