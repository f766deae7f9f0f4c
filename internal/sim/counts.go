package sim

// Counts is what the account has, and how its requests have fared.
type Counts struct {
	Requests
	Failed       int      `json:"failed"`
	Groups       []string `json:"groups"`
	Instances    int      `json:"instances"`
	Templates    int      `json:"templates"`
	TargetGroups int      `json:"target_groups"`
	Alarms       int      `json:"alarms"`
}

// Counts counts them now.
func (w *World) Counts() Counts {
	counts := Counts{
		Requests:     w.Requests,
		Failed:       w.Requests.Failed(),
		Groups:       []string{},
		Templates:    len(w.Templates),
		Alarms:       len(w.Alarms),
		TargetGroups: len(w.TargetGroups),
	}
	for _, g := range w.Groups {
		counts.Groups = append(counts.Groups, g.Name)
		counts.Instances += len(g.Instances)
	}
	return counts
}

// Add counts another region in.
func (c *Counts) Add(other Counts) {
	c.Sent += other.Sent
	c.Cut += other.Cut
	c.Unrouted += other.Unrouted
	c.Errors += other.Errors
	c.Overloaded += other.Overloaded
	c.Failed += other.Failed
	c.Groups = append(c.Groups, other.Groups...)
	c.Instances += other.Instances
	c.Templates += other.Templates
	c.TargetGroups += other.TargetGroups
	c.Alarms += other.Alarms
}
