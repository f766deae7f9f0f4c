package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
	"github.com/cutover/cutover/orchestrator"
)

// This file has --health-timeout auto.

const (
	shortestBootLimit = time.Minute
	// bootMargin is the multiple of a good boot that is given. It is one more for each boot short of enoughBoots.
	bootMargin, enoughBoots = 3, 3
)

// bootLimit is how long an image gets to boot, and why. A target that has failed
// a check needs recheck to pass, which a lucky boot never shows.
func bootLimit(boots []time.Duration, recheck, usual time.Duration) (limit time.Duration, why string) {
	slowest, margin := slices.Max(boots), bootMargin+max(enoughBoots-len(boots), 0)
	limit, why = time.Duration(margin)*slowest, fmt.Sprintf("%d times that", margin)
	if limit > usual {
		limit, why = usual, "as with no boots"
	}
	if unlucky := 2*slowest + recheck; limit < unlucky {
		limit, why = unlucky, "twice that"
		if recheck > 0 {
			why += fmt.Sprintf(", and %s for the health checks to pass", describe.Duration(recheck))
		}
	}
	if limit < shortestBootLimit {
		return shortestBootLimit, "the least that it gives"
	}
	return limit, why
}

// bootSetup changes with what may make a good image boot slower than the last.
func (p *planner) bootSetup() string {
	hooks := sets.Union(p.config.Names(cloud.Hook))
	return describe.Digest(fmt.Sprint(p.Green().Type, hooks, len(p.State.Green.TargetGroups)))
}

// planFirstBoot has every deploy timed, so that auto has boots to go by when it is first asked for.
func (p *planner) planFirstBoot() {
	boot, deploys := &p.State.Boot, p.Plan.Kind == orchestrator.KindDeploy
	if deploys {
		boot.Setup = p.bootSetup()
	}
	if !p.Spec.AutoHealthTimeout {
		return
	}
	var boots []time.Duration
	for _, earlier := range p.Record.GoodBoots() {
		if earlier.Setup == boot.Setup || !deploys {
			boots = append(boots, earlier.Took)
		}
	}
	usual := p.Spec.HealthTimeout
	if len(boots) == 0 {
		p.noteNoBoots()
		return
	}
	limit, why := bootLimit(boots, p.longestRecheck(), usual)
	boot.Limit, boot.Unproven = limit, deploys && limit < usual
	p.Spec.HealthTimeout = max(limit, usual)
	took := fmt.Sprintf("The last %d good boots took up to %s", len(boots), describe.Duration(slices.Max(boots)))
	if len(boots) == 1 {
		took = "The last good boot took " + describe.Duration(boots[0])
	}
	switch {
	case boot.Unproven:
		p.Note("%s, so --health-timeout auto gives running instances %s for the first to be healthy: %s. "+
			"All else gets %s.", took, describe.Duration(limit), why, describe.Duration(usual))
	case limit >= usual:
		p.Note("%s, so --health-timeout auto is %s: %s.", took, describe.Duration(limit), why)
	default:
		p.Note("--health-timeout auto is %s, since a rollback is not hurried.", describe.Duration(usual))
	}
}

func (p *planner) noteNoBoots() {
	why := "no good boot of " + p.Spec.Service + " is on record yet"
	if len(p.Record.GoodBoots()) > 0 {
		why = "the boots on record had another instance type, other lifecycle hooks or other target groups"
	}
	p.Note("--health-timeout auto is %s, since %s.", describe.Duration(p.Spec.HealthTimeout), why)
}

func (p *planner) longestRecheck() (longest time.Duration) {
	for _, tg := range p.TargetGroups {
		longest = max(longest, time.Duration(tg.Passes)*tg.Interval)
	}
	return longest
}
