package preflight

import (
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/headroom"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
)

// keeper is nil for a release on its own, which is refused if it does not fit
// now. In a fleet it may wait its turn, so the keeper is only told what it needs.
func (c *Candidate) keeper() headroom.Keeper {
	keeper, _ := c.Cloud.Inventory.(headroom.Keeper)
	return keeper
}

func (c *Candidate) headroomNeeded() headroom.Need {
	st, pooled, looks := &c.State, c.pooled(), max(len(c.State.TargetGroups), 1)
	need := headroom.Need{Lasts: c.Blue == nil || c.Keeps()}
	if c.Blue != nil {
		need.Even = !need.Lasts && st.RequiredCapacity == c.Blue.Desired && c.Green().Type == c.Running.Type &&
			c.Source.Spot == c.Running.Spot &&
			len(c.Mix().Types) == 1 &&
			pooled == 0 &&
			slices.Equal(sets.Union(st.Subnets), sets.Union(c.Blue.Subnets))
	}
	for _, spot := range []bool{false, true} {
		need.Claims = append(
			need.Claims,
			c.vcpuClaims(c.demand(c.extra())[spot], c.demand(c.extra() + pooled)[spot], spot)...)
	}
	if subnets := sets.Union(st.Subnets, st.Fallback.Subnets); len(subnets) > 0 {
		claim := headroom.Claim{
			Resource: headroom.Resource{Kind: headroom.Addresses, ID: strings.Join(subnets, ",")},
			Least:    c.extra(),
			Most:     c.extra() + pooled,
		}
		types, guessed := c.likelyTypes()
		for _, t := range types {
			claim.Least = min(claim.Least, instancesFor(c.extra(), t))
		}
		if len(types) > 0 {
			claim.Most = instancesFor(c.extra(),
				slices.MinFunc(types, func(a, b cloud.WeightedType) int { return a.Units - b.Units })) + pooled
		}
		if guessed || len(types) == 0 {
			claim.Least = 1 // its types, and so its units, are not known
		}
		need.Claims = append(need.Claims, claim)
	}
	if c.makesGroup() {
		need.Claims = append(need.Claims,
			headroom.Claim{Resource: headroom.Resource{Kind: headroom.Groups}, Least: 1, Most: 1})
	}
	if shift := st.AnyShift(); shift != nil {
		looks = 2*len(shift.Pairs()) + len(shift.Balancers()) // both sides' target groups, and now and then the rules
		for _, rt := range shift.Routes {
			need.Claims = append(
				need.Claims,
				headroom.Claim{
					Resource: headroom.Resource{Kind: headroom.Rule, ID: rt.ID, Name: describe.Rule(rt.Rule)},
					Least:    1,
					Most:     1,
				},
			)
		}
	}
	need.Claims = append(need.Claims, headroom.Claim{Resource: headroom.Resource{Kind: headroom.Looks}, Most: looks})
	return need
}

// vcpuClaims has one claim for each quota that green may draw on.
func (c *Candidate) vcpuClaims(units, withPool int, spot bool) (claims []headroom.Claim) {
	types, guessed := c.likelyTypes()
	for _, t := range types {
		quota, vcpus := c.Cloud.Inventory.Quota(t.Name, spot), c.Facts.types[t.Name].VCPUs
		if quota.Code == "" || withPool*vcpus == 0 {
			continue
		}
		claim := headroom.Claim{
			Resource: headroom.Resource{Kind: headroom.VCPUs, ID: quota.Code, Name: quota.Name},
			Least:    instancesFor(units, t) * vcpus, Most: instancesFor(withPool, t) * vcpus,
		}
		if i := slices.IndexFunc(claims, func(c headroom.Claim) bool { return c.Resource == claim.Resource }); i >= 0 {
			claims[i].Least, claims[i].Most = min(claims[i].Least, claim.Least), max(claims[i].Most, claim.Most)
		} else {
			claims = append(claims, claim)
		}
	}
	for i := 0; (guessed || len(claims) > 1) && i < len(claims); i++ {
		claims[i].Least = 0 // it may do without any one of them, and nothing is refused on a guess
	}
	return claims
}
