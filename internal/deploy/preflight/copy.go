package preflight

import (
	"context"
	"errors"
	"slices"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/deploy/describe"
	"github.com/cutover/cutover/internal/deploy/state"
)

// This file sees to it that the copy of a launch template loses nothing unsaid.

// usualRoots are the names that AWS reserves for root devices.
var usualRoots = []string{"/dev/sda1", "/dev/xvda", "/dev/sda"}

func diskAt(disks []cloud.Disk, device string) *cloud.Disk {
	if i := slices.IndexFunc(disks, func(d cloud.Disk) bool { return d.Device == device }); i >= 0 {
		return &disks[i]
	}
	return nil
}

// strandedRoot names the mapping that was for the root device, and that the new AMI would take for
// a second disk. With the earlier AMI gone, oldRoot is "", and the mappings' names have to tell.
func strandedRoot(disks []cloud.Disk, oldRoot, newRoot string) string {
	candidates := []string{oldRoot}
	if oldRoot == "" {
		if diskAt(disks, newRoot) != nil {
			return ""
		}
		candidates = usualRoots
	}
	for _, device := range candidates {
		if device != newRoot && diskAt(disks, device) != nil {
			return device
		}
	}
	return ""
}

func (c *Candidate) swapsImage() bool { return c.State.Copy != nil && c.Image() != c.Source.Image }

// rootChecks read the AMI that green's template names, if that is not blue's.
func (c *Candidate) rootChecks() []check {
	f, image := &c.Facts, c.Source.Image
	if image == c.Running.Image {
		f.sourceRoot = f.running.Image.RootDevice
	}
	isRead := image == c.Running.Image && image != c.Image()
	if !c.swapsImage() || isRead || image == "" || len(c.Source.Disks) == 0 {
		return nil
	}
	return []check{{"the root device of " + image, func(ctx context.Context) error {
		found, err := c.Cloud.Templates.Image(ctx, image)
		if f.sourceRoot = found.RootDevice; errors.Is(err, cloud.ErrNotFound) || errors.Is(err, cloud.ErrRejected) {
			return nil // it is gone
		}
		return err
	}}}
}

// judgeRootDevice has the copy's root mapping follow the new AMI. The owner's own version is only warned of.
func (c *Candidate) judgeRootDevice() {
	f, disks, root := &c.Facts, c.Source.Disks, c.Facts.image.RootDevice
	template := "launch template " + c.Source.Name + ":" + c.Source.Ref.Version
	// A copy with the template's own image keeps the snapshot that goes with it.
	resolvesImage := c.State.Copy != nil && c.Source.Parameter != ""
	copyHasOtherImage := c.swapsImage() || resolvesImage
	if copyHasOtherImage {
		c.State.Copy.RootDevice = root
	}
	if root == "" {
		return
	}
	atRoot := diskAt(disks, root)
	if !copyHasOtherImage {
		changesImage := c.Blue != nil && c.Running.Image != c.Image()
		former := strandedRoot(disks, f.running.Image.RootDevice, root)
		if changesImage && former != "" && atRoot == nil {
			c.Warn("%s maps %s, and the root device of %s is %s: the root disk will not have that mapping's "+
				"size or encryption. Rename the device in the template", template, former, c.Image(), root)
		}
		return
	}
	if resolvesImage {
		f.sourceRoot = "" // the mappings were written for an AMI that the parameter may no longer name
	}
	former := strandedRoot(disks, f.sourceRoot, root)
	displacesDisk := atRoot != nil && f.sourceRoot != "" && f.sourceRoot != root
	switch {
	case displacesDisk && atRoot.Snapshot != "":
		c.Refuse("%s has a disk from %s at %s, which is the root device of %s: give that disk another name",
			template, atRoot.Snapshot, root, c.Image())
	case displacesDisk:
		c.Warn("%s maps %s, which was a second disk and is the root device of %s: the root disk will have "+
			"that mapping's size and encryption", template, root, c.Image())
	case former != "":
		c.State.Copy.FormerRoot = former
		c.Note("The root disk's mapping moves from %s to %s, which is the root device of %s.", former, root, c.Image())
	}
}

func (c *Candidate) judgeTemplateTags() {
	if _, surplus := state.OwnersTags(c.Green()); c.State.Copy != nil && len(surplus) > 0 {
		c.Warn("the copy of launch template %s has no room for the tags %s beside cutover's own", c.Source.Name,
			describe.List(surplus))
	}
}
