package scenario

// This file checks rollback --to by what the account showed when each release went live.

// noteVersion is called whenever a release that has succeeded is stored. Only the first time counts.
func (c *checker) noteVersion(number int, green string) {
	g := c.world.Group(green)
	if g == nil || c.ran[number] != "" {
		return
	}
	if c.ran == nil {
		c.ran = map[int]string{}
	}
	c.ran[number] = c.world.LaunchesImage(g)
}

// checkWentBackTo holds an exit 0 to the image of that release, if that is known.
func (c *checker) checkWentBackTo(number int) {
	image := c.ran[number]
	if image == "" || c.live == nil {
		return
	}
	wrong := c.world.LaunchesImage(c.live) != image
	for _, instance := range c.live.Instances {
		wrong = wrong || counts(instance) && instance.Image != image
	}
	if wrong {
		c.broken(8, "exit 0, and %s does not run %s, as release %d did", c.live.Name, image, number)
	}
}
