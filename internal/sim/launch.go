package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// place is one way to launch an instance.
type place struct {
	subnet       *Subnet
	instanceType string
	units        int
	spot         bool
}

// places lists them as Auto Scaling prefers: the emptiest zone, and there the first type.
func (w *World) places(g *Group) []place {
	inZone, onDemand := g.spread()
	subnets := w.subnetsOf(g)
	slices.SortStableFunc(subnets, func(a, b *Subnet) int { return inZone[a.Zone] - inZone[b.Zone] })
	if g.settings.str("AvailabilityZoneDistribution", "CapacityDistributionStrategy") == "balanced-only" {
		subnets = subnets[:1]
	}
	spot := g.settings.get("MixedInstancesPolicy") != nil && onDemand >= g.onDemandShare()
	overrides := g.settings.get("MixedInstancesPolicy", "LaunchTemplate", "Overrides").items()
	if len(overrides) == 0 {
		overrides = []*node{g.launchData()}
	}
	var places []place
	for _, subnet := range subnets {
		for _, override := range overrides {
			if wanted := override.get("InstanceRequirements"); wanted != nil {
				places = append(places, w.placeByAttributes(g, wanted, place{subnet: subnet, units: 1, spot: spot}))
			} else {
				places = append(places,
					place{subnet, override.str("InstanceType"), override.number("WeightedCapacity", 1), spot})
			}
		}
	}
	return places
}

// placeByAttributes takes the first type, by name, that the zone offers, has enough vCPUs and runs the image.
func (w *World) placeByAttributes(g *Group, wanted *node, at place) place {
	image := w.Images[w.LaunchesImage(g)]
	for _, name := range slices.Sorted(maps.Keys(w.Types)) {
		kind := w.Types[name]
		offered := strings.Contains(kind.Zones, strings.TrimPrefix(at.subnet.Zone, w.Region))
		if offered && kind.VCPUs >= wanted.get("VCpuCount").number("Min", 0) &&
			(image == nil || image.Architecture == kind.Architecture) {
			if at.instanceType = name; g.settings.str("DesiredCapacityType") == "vcpu" {
				at.units = kind.VCPUs
			}
			break
		}
	}
	return at
}

// Launches returns the template and the version that the group would launch now.
func (g *Group) Launches() (*Template, int) {
	template, version := g.Template, g.Version
	if g.refreshesTo() {
		template, version = g.refresh.Template, g.refresh.Version
	}
	return template, template.resolve(version)
}

func (g *Group) launchData() *node {
	template, version := g.Launches()
	return template.data(version)
}

// launchable returns nil for an image that does not exist, or no longer does.
func (w *World) launchable(id string) *Image {
	if image := w.Images[id]; image != nil && !image.Deleted {
		return image
	}
	return nil
}

func (w *World) newInstance(g *Group, at place) *Instance {
	instance := w.makeInstance(g, at)
	g.Instances = append(g.Instances, instance)
	return instance
}

// makeInstance resolves the version and the image now, as each launch does.
func (w *World) makeInstance(g *Group, at place) *Instance {
	template, version := g.Launches()
	id := w.LaunchesImage(g)
	image := w.Images[id]
	instance := &Instance{
		ID: w.newID("i-"), Group: g, Image: id, Lifecycle: pending, Broken: image.Broken, failsIn: image.FailsIn,
		place: at, template: template, version: version, appStarts: w.now.Add(image.Boot),
		Protected:            g.ProtectsNewInstances(),
		TerminationProtected: template.data(version).str("DisableApiTermination") == "true",
	}
	w.consoles[instance.ID] = instance
	return instance
}

func (w *World) launch(g *Group) {
	if w.launchFromPool(g) {
		return
	}
	places := w.places(g)
	untried := slices.DeleteFunc(slices.Clone(places), func(p place) bool { return slices.Contains(g.failing, p) })
	if len(untried) == 0 {
		g.failing, untried = nil, places
	}
	at, image := untried[0], w.launchable(w.LaunchesImage(g))
	failure := w.obstacle(g, image, at)
	late := failure == "" && image.LaunchError != ""
	if late {
		failure = image.LaunchError
		if image.Times--; image.Times == 0 {
			image.LaunchError = ""
		}
		late = image.Late
	}
	if failure != "" && !late {
		w.recordLaunch(g, nil, "Failed", failure+" Launching EC2 instance failed.")
		g.failing, g.nextLaunch = append(g.failing, at), w.now.Add(4*time.Second)
		if len(untried) == 1 {
			g.nextLaunch = w.now.Add(30 * time.Second)
		}
		return
	}
	w.start(w.newInstance(g, at), failure)
}

// start takes a pending instance into service, unless its launch is to fail late.
func (w *World) start(instance *Instance, failure string) {
	g := instance.Group
	w.recordLaunch(g, instance, "Successful", "")
	w.tell(Happening{Kind: InstanceLaunched, Group: g, Instance: instance})
	w.After(w.Timing.Launch, func() {
		switch {
		case instance.Lifecycle != pending:
		case failure != "":
			w.recordLaunch(
				g,
				instance,
				"Cancelled",
				"Instance became unhealthy while waiting for instance to be in InService state. Termination Reason: "+failure,
			)
			w.leave(instance, failedToLaunch)
		default:
			w.runLaunchHooks(instance)
		}
	})
}

// obstacle is why a launch fails, in AWS's words, or "".
func (w *World) obstacle(g *Group, image *Image, at place) string {
	zone, kind, used, limit := at.subnet.Zone, w.Types[at.instanceType], w.vcpusInUse(at.spot), w.Quotas.VCPUs
	template, _ := g.Launches()
	missing, held := w.checkNames(g.launchData()), w.checkNotHeld(g.launchData())
	switch {
	case template.deleted:
		return fmt.Sprintf("The specified launch template, with template ID %s, does not exist.", template.ID)
	case image == nil:
		return fmt.Sprintf("The AMI ID %s does not exist.", w.LaunchesImage(g))
	case missing != nil:
		return missing.message + "."
	case image.Architecture != kind.Architecture:
		return fmt.Sprintf(
			"The architecture '%s' of the specified instance type does not match the architecture '%s' of the specified AMI.",
			kind.Architecture,
			image.Architecture,
		)
	case at.spot && used+kind.VCPUs > w.Quotas.SpotVCPUs:
		return "Max spot instance count exceeded."
	case !at.spot && used+kind.VCPUs > limit:
		return fmt.Sprintf(
			"You have requested more vCPU capacity than your current vCPU limit of %d allows for the instance bucket that the specified instance type belongs to.",
			limit,
		)
	case !strings.Contains(kind.Zones, strings.TrimPrefix(zone, w.Region)):
		return fmt.Sprintf(
			"Your requested instance type (%s) is not supported in your requested Availability Zone (%s).",
			at.instanceType, zone)
	case slices.Contains(w.Full, zone), slices.Contains(w.Full, zone+"/"+at.instanceType):
		return fmt.Sprintf(
			"We currently do not have sufficient %s capacity in the Availability Zone you requested (%s).",
			at.instanceType, zone)
	case held != nil:
		return held.message
	case w.freeAddresses(at.subnet) <= 0:
		return fmt.Sprintf(
			"There are not enough free addresses in subnet '%s' to satisfy the requested number of instances.",
			at.subnet.ID)
	}
	return ""
}

// vcpusInUse counts parked instances, and those that are shutting down.
func (w *World) vcpusInUse(spot bool) (used int) {
	for _, instance := range w.existing() {
		if instance.spot == spot && !instance.restsInPool() {
			used += w.Types[instance.instanceType].VCPUs
		}
	}
	return used
}

func fixedInterface(data *node) string {
	return data.str("NetworkInterface", "1", "NetworkInterfaceId")
}

func fixedAddress(data *node) string { return data.str("NetworkInterface", "1", "PrivateIpAddress") }

// checkNotHeld fails for an interface or an address that an instance has, even one that is shutting down.
func (w *World) checkNotHeld(data *node) *fault {
	isHeld := func(fixed func(*node) string) bool {
		return fixed(data) != "" && slices.ContainsFunc(w.existing(), func(i *Instance) bool {
			return fixed(i.template.data(i.version)) == fixed(data)
		})
	}
	switch {
	case isHeld(fixedInterface):
		return refuse("InvalidNetworkInterface.InUse", "Interface: [%s] in use.", fixedInterface(data))
	case isHeld(fixedAddress):
		return refuse("InvalidIPAddress.InUse", "Address %s is in use.", fixedAddress(data))
	}
	return nil
}
