package scenarios

import (
	"maps"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/scenario"
)

// A pipeline rolls back the number that its deploy gives it, so that must never be another's.
func TestADeployMarksTheEventsOfAReleaseThatIsNotItsOwn(t *testing.T) {
	for story, want := range map[string]map[int]bool{
		pausedAtZero + deployQuickly + "--ami ami-newer": {1: true, 2: false},
		pausedAtZero + deployAndWait + "--pause-at 0":    {1: false},
	} {
		parsed := parse(t, "story", strings.ReplaceAll(story, "; ", "\n"))
		got := map[int]bool{}
		for _, event := range parsed.Play(t.Context(), scenario.Options{}).Events {
			if event.Release > 0 {
				got[event.Release] = event.Earlier
			}
		}
		if !maps.Equal(got, want) {
			t.Errorf("the last events were marked %v, want %v, in:\n%s", got, want, story)
		}
	}
}
