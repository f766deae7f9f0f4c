package preflight

import (
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/sets"
)

// This file checks a launch template that names something which only one instance can hold.

// HeldByBlue lists what green's template names, and an instance of blue has.
func (c *Candidate) HeldByBlue() []string {
	if c.Blue != nil && len(c.Blue.Instances)+c.Blue.Pooled == 0 {
		return nil
	}
	return sets.Without(c.Source.Exclusive, sets.Without(c.Source.Exclusive, c.Running.Exclusive))
}

func (c *Candidate) judgeExclusive() {
	if len(c.Source.Exclusive) == 0 {
		return
	}
	st, template := &c.State, "launch template "+c.Source.Name+":"+c.Source.Ref.Version
	fitsOneInstance := st.RequiredCapacity <= 1 || c.Mix().ByAttributes ||
		slices.ContainsFunc(c.Mix().Types, func(t cloud.WeightedType) bool { return t.Units >= st.RequiredCapacity })
	if !fitsOneInstance {
		c.Refuse("%s names %s, which only one instance can hold, and the capacity is %d: "+
			"take that out of the template, or lower the capacity to 1",
			template, describeExclusive(c.Source.Exclusive), st.RequiredCapacity)
		return
	}
	held := c.HeldByBlue()
	if len(held) == 0 {
		return
	}
	holder, advice := "the old group", "Leave the group in its place, and apply with --in-place --surge 0"
	if c.Blue != nil {
		holder, advice = c.Blue.Name, "Release with --in-place --surge 0"
	}
	if len(c.Spec.Shift) > 0 {
		advice += " and without --shift"
	}
	endsOldFirst := st.InPlace != nil && st.Surge(c.Spec) == 0 && st.Trial == nil
	launchesNone := st.InPlace != nil && len(st.Blue.Part.Instances) == 0
	if !endsOldFirst && !launchesNone {
		c.Refuse("%s names %s, which %s holds, so no new instance can launch beside the old one. "+
			"%s: the service is then down until the new instance is healthy",
			template, describeExclusive(held), holder, advice)
	}
}

func describeExclusive(names []string) string {
	var described []string
	for _, name := range names {
		switch {
		case strings.HasPrefix(name, "eni-"):
			described = append(described, "the network interface "+name)
		case strings.Contains(name, "/"):
			described = append(described, "the prefix "+name)
		default:
			described = append(described, "the address "+name)
		}
	}
	return describe.List(described)
}

// isInUse goes by EC2's error codes, such as InvalidNetworkInterface.InUse.
func isInUse(err error) bool { return strings.HasSuffix(errorCode(err), ".InUse") }
