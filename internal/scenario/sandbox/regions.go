package sandbox

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/cutover/cutover/internal/sim"
)

// MostRegions keeps the sandbox small.
const MostRegions = 8

func (a *Account) serveAWS(out http.ResponseWriter, r *http.Request) {
	scope := sim.ScopeOf(r)
	if world := a.worldFor(scope); world != nil {
		world.ServeHTTP(out, r)
		return
	}
	var regions []string
	for _, world := range a.worlds {
		regions = append(regions, world.Region)
	}
	sim.Refuse(out, r, "OptInRequired", fmt.Sprintf("The sandbox has only %s. To add %s, start it with --regions %s.",
		strings.Join(regions, ", "), scope.Region, strings.Join(append(regions, scope.Region), ",")))
}

// worldFor returns nil for a region that the account lacks.
func (a *Account) worldFor(scope sim.Scope) *sim.World {
	isGlobal := scope.Service == "iam" || scope.Service == "sts"
	if a.everyRegion || isGlobal || scope.Region == "" {
		return a.home()
	}
	for _, world := range a.worlds {
		if world.Region == scope.Region {
			return world
		}
	}
	return nil
}
