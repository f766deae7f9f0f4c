package ami

import (
	"cmp"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
)

// choice is the newest of the matches that can be used.
type choice struct {
	image cloud.Image
	// among counts those that could have been used.
	among int
	// passedOver has the newer matches, the newest first.
	passedOver []unfit
	// twin is another that could have been used, and was created at the same moment.
	twin *cloud.Image
}

// unfit is a match that cannot be used. Why follows "is", as in "is pending".
type unfit struct {
	image cloud.Image
	why   string
}

// choose prefers the architectures given. If no match has one, preflight refuses the newest and says why.
func choose(matches []cloud.Image, architectures []string, now time.Time) choice {
	var c choice
	for _, image := range slices.SortedFunc(slices.Values(matches), newestFirst) {
		switch why := whyUnfit(image, architectures, now); {
		case why != "" && c.among == 0:
			c.passedOver = append(c.passedOver, unfit{image, why})
		case why != "":
		case c.among == 0:
			c.image, c.among = image, 1
		default:
			if c.among++; c.twin == nil && image.Created.Equal(c.image.Created) {
				c.twin = &image
			}
		}
	}
	if c.among == 0 && len(architectures) > 0 {
		return choose(matches, nil, now)
	}
	return c
}

// newestFirst breaks a tie by the name, which unlike the id is the same in every region.
func newestFirst(a, b cloud.Image) int {
	return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.Name, a.Name), cmp.Compare(b.ID, a.ID))
}

func whyUnfit(image cloud.Image, architectures []string, now time.Time) string {
	switch {
	case image.State == "failed":
		return "in the state failed"
	case image.State != cloud.ImageAvailable:
		return image.State
	case !image.Deprecated.IsZero() && !image.Deprecated.After(now):
		return "deprecated"
	case len(architectures) > 0 && !slices.Contains(architectures, image.Architecture):
		return "for " + image.Architecture
	}
	return ""
}
