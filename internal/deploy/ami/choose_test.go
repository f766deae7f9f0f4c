package ami

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cutover/cutover/cloud"
)

func TestTheNewestMatchThatCanBeUsedIsChosen(t *testing.T) {
	now := time.Date(2030, time.January, 7, 9, 0, 0, 0, time.UTC)
	image := func(id, name string, daysOld int, change func(*cloud.Image)) cloud.Image {
		made := cloud.Image{
			ID:           id,
			Name:         name,
			State:        cloud.ImageAvailable,
			Architecture: "x86_64",
			Created:      now.AddDate(0, 0, -daysOld),
		}
		if change != nil {
			change(&made)
		}
		return made
	}
	old := image("ami-old", "web-9", 5, nil)
	beside := func(change func(*cloud.Image)) []cloud.Image {
		return []cloud.Image{old, image("ami-new", "web-10", 1, change)}
	}
	arm := func(i *cloud.Image) { i.Architecture = "arm64" }
	for name, test := range map[string]struct {
		matches       []cloud.Image
		want, warning string
	}{
		"by date, not by name":               {beside(nil), "ami-new", ""},
		"failed":                             {beside(func(i *cloud.Image) { i.State = "failed" }), "ami-old", "in the state failed"},
		"deprecated":                         {beside(func(i *cloud.Image) { i.Deprecated = now }), "ami-old", "is deprecated"},
		"to be deprecated":                   {beside(func(i *cloud.Image) { i.Deprecated = now.Add(time.Hour) }), "ami-new", ""},
		"another architecture":               {beside(arm), "ami-old", "is for arm64"},
		"only that, for preflight to refuse": {beside(arm)[1:], "ami-new", ""},
		"an older one that cannot be used":   {[]cloud.Image{old, image("ami-arm", "web-8", 6, arm)}, "ami-old", ""},
		"a tie":                              {[]cloud.Image{old, image("ami-z", "web-8", 5, nil)}, "ami-old", "also matches ami-z"},
		"none":                               {nil, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			for range 2 {
				slices.Reverse(test.matches)
				got := choose(test.matches, []string{"x86_64"}, now)
				warnings := strings.Join(got.warnings("name:web-*"), "\n")
				warnsAsWanted := strings.Contains(warnings, test.warning) && (warnings == "") == (test.warning == "")
				if got.image.ID != test.want || !warnsAsWanted {
					t.Errorf("got %q, with the warnings %q", got.image.ID, warnings)
				}
			}
		})
	}
}
