package regional

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// Each region numbers its own releases, so one number may stand for different releases.

// number is that of the latest release that matches, or 0.
func (r Region) number(matches func(*orchestrator.Release) bool) int {
	if release := r.latest(matches); release != nil {
		return release.Number
	}
	return 0
}

// mayGet reports whether n may be the next number. The first need not be 1, since it follows the groups' names.
func (r Region) mayGet(n int) bool { return len(r.Releases) == 0 || r.number(hasOwnNumber) == n-1 }

// Unreached is for a command on release n. It returns the last regions, if they are yet to get
// that number, and refuses if the regions' numbers differ in any other way.
func Unreached(service string, regions []Region, n int) (Left, error) {
	left, reached := Left{}, regions
	for len(reached) > 1 && reached[len(reached)-1].mayGet(n) {
		left[reached[len(reached)-1].Name] = fmt.Sprintf("release %d has not reached it", n)
		reached = reached[:len(reached)-1]
	}
	// A rollback of n has a number of its own, and only where n went live.
	isElsewhere := func(r Region) bool { return r.number(isDeploy) != n && r.number(hasOwnNumber) != n }
	if slices.ContainsFunc(reached, isElsewhere) {
		return nil, checkNumber(service, regions, n)
	}
	return left, checkTogether(service, regions, n)
}

// CheckWayBack is for a rollback to release n. Its own earlier attempts have used up
// numbers in some regions only, and must not keep it from being run again.
func CheckWayBack(service string, regions []Region, n int) error {
	isNoAttempt := func(r *orchestrator.Release) bool { return hasOwnNumber(r) && r.Plan.BackTo != n }
	if areLevel(regions, isNoAttempt) {
		return checkTogether(service, regions, n)
	}
	return checkNumber(service, regions, n)
}

// areLevel reports whether the latest release that matches has the same number in every region.
func areLevel(regions []Region, matches func(*orchestrator.Release) bool) bool {
	return !slices.ContainsFunc(regions, func(r Region) bool { return r.number(matches) != regions[0].number(matches) })
}

// checkNumber refuses unless n stands for the same release in every region.
func checkNumber(service string, regions []Region, n int) error {
	if areLevel(regions, hasOwnNumber) {
		return checkTogether(service, regions, n)
	}
	var numbers []string
	for _, region := range regions {
		if number := region.number(hasOwnNumber); number > 0 {
			numbers = append(numbers, fmt.Sprintf("%s is at release %d", region.Name, number))
		} else {
			numbers = append(numbers, region.Name+" has had none")
		}
	}
	return orchestrator.Refuse("the regions of %s number their releases differently: %s. Nothing was changed.\n"+
		"Add --region, with that region's own number: `cutover history %[1]s` lists them",
		service, strings.Join(numbers, ", "))
}

// checkTogether finds numbers that have come level by chance: one region had gone past n before another got there.
func checkTogether(service string, regions []Region, n int) error {
	for _, ahead := range regions {
		next := ahead.latest(func(r *orchestrator.Release) bool { return isDeploy(r) && r.Number == n+1 })
		for _, behind := range regions {
			own := behind.latest(func(r *orchestrator.Release) bool { return hasOwnNumber(r) && r.Number == n })
			if next != nil && own != nil && own.Started.After(next.Started) {
				return orchestrator.Refuse(
					"release %d of %s may not be the same in each region: %s was at release %d before %s had "+
						"its release %[1]d. Nothing was changed.\n"+
						"Add --region, with that region's own number: `cutover history %[2]s` lists them",
					n, service, ahead.Name, n+1, behind.Name)
			}
		}
	}
	return nil
}
