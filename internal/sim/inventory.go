package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Inventory is what launches draw on.
type Inventory struct {
	Region  string
	Quotas  Quotas
	Subnets []*Subnet
	Types   map[string]InstanceType
	// Full lists the zones, or ZONE/TYPE, that have no capacity.
	Full []string
}

// Quotas are the account's limits.
type Quotas struct {
	Groups    int `default:"500"`
	VCPUs     int `name:"vcpus" default:"10000" help:"On-Demand."`
	SpotVCPUs int `name:"spot-vcpus" default:"10000"`
	// Unapplied makes Service Quotas know the values only as defaults.
	Unapplied bool
}

// Subnet is a subnet of the one VPC.
type Subnet struct {
	ID, Zone, Range string
	// Addresses counts those that are free when no instance runs.
	Addresses int
}

const (
	vpc                   = "vpc-0000000a"
	balancerSecurityGroup = "sg-000000ff"
	// Of the two other security groups, one admits the balancers and one only SSH.
	openSecurityGroup, closedSecurityGroup = "sg-0000000a", "sg-0000000b"
	// The key pair and the instance profile that exist.
	keyPair, profile = "operators", "web-server"
)

// InstanceType is a kind of instance.
type InstanceType struct {
	VCPUs        int    `name:"vcpus" default:"2"`
	Architecture string `default:"x86_64"`
	Zones        string `default:"abcd" help:"The letters of the zones that offer it."`
}

var usualTypes = map[string]InstanceType{
	"t3.micro": {2, "x86_64", "abcd"}, "t3a.micro": {2, "x86_64", "abcd"}, "t4g.micro": {2, "arm64", "abcd"},
	"m7i.large": {2, "x86_64", "abcd"}, "m7i.xlarge": {4, "x86_64", "abcd"}, "c7i.large": {2, "x86_64", "a"},
}

func newInventory(region string) Inventory {
	quotas := Quotas{Groups: 500, VCPUs: 10000, SpotVCPUs: 10000}
	inventory := Inventory{Region: region, Quotas: quotas, Types: maps.Clone(usualTypes)}
	for _, letter := range []string{"a", "b", "c", "d"} {
		inventory.SetSubnet("subnet-0000000"+letter, letter)
	}
	return inventory
}

// SetSubnet puts a subnet in the zone with that letter, and adds it if need be.
func (i *Inventory) SetSubnet(id, letter string) {
	subnet := i.Subnet(id)
	if subnet == nil {
		subnet = &Subnet{ID: id, Range: fmt.Sprintf("10.%d.0.0/16", len(i.Subnets)%256), Addresses: 60000}
		i.Subnets = append(i.Subnets, subnet)
	}
	subnet.Zone = i.Region + letter
}

// Subnet returns the one with that id, or nil.
func (i *Inventory) Subnet(id string) *Subnet {
	return find(i.Subnets, func(s *Subnet) bool { return s.ID == id })
}

func (w *World) subnetIDs() []string {
	var ids []string
	for _, subnet := range w.Subnets {
		ids = append(ids, subnet.ID)
	}
	return ids
}

// Placement returns the ids of the group's subnets, and its own instance types.
func (g *Group) Placement() (subnets, types []string) {
	for _, override := range g.settings.get("MixedInstancesPolicy", "LaunchTemplate", "Overrides").items() {
		types = append(types, override.str("InstanceType"))
	}
	return strings.Split(g.settings.str("VPCZoneIdentifier"), ","), types
}

func (w *World) subnetsOf(g *Group) []*Subnet {
	if g.settings.str("VPCZoneIdentifier") == "" {
		return slices.DeleteFunc(
			slices.Clone(w.Subnets),
			func(s *Subnet) bool { return !slices.Contains(g.zones, s.Zone) },
		)
	}
	ids, _ := g.Placement()
	return slices.DeleteFunc(slices.Clone(w.Subnets), func(s *Subnet) bool { return !slices.Contains(ids, s.ID) })
}

// existing returns the instances of every group and warm pool, even those that are stopped or shutting down.
func (w *World) existing() []*Instance {
	all := slices.DeleteFunc(slices.Clone(w.Detached), func(i *Instance) bool { return i.Ended })
	for _, g := range w.Groups {
		all = append(append(all, g.Instances...), g.Pool...)
	}
	return all
}

func (w *World) running() []*Instance {
	return slices.DeleteFunc(w.existing(), func(i *Instance) bool { return i.Ended || i.restsInPool() })
}

func (w *World) freeAddresses(s *Subnet) int {
	return s.Addresses - len(
		slices.DeleteFunc(w.existing(), func(i *Instance) bool { return i.Ended || i.subnet != s }),
	)
}

func (w *World) admitsBalancers(i *Instance) bool {
	groups := securityGroupsOf(i.template.data(i.version))
	return slices.Contains(groups, openSecurityGroup) || slices.ContainsFunc(groups, w.admitsHTTP)
}

// checkNames is the part of a launch's validation that needs no subnet.
func (w *World) checkNames(data *node) *fault {
	for _, id := range securityGroupsOf(data) {
		if id != openSecurityGroup && id != closedSecurityGroup && w.part(id) == nil {
			return refuse("InvalidGroup.NotFound", "The security group '%s' does not exist", id)
		}
	}
	switch key, named, device := data.str("KeyName"), data.str("IamInstanceProfile", "Name"), data.str("BlockDeviceMapping", "1", "DeviceName"); {
	case key != "" && key != keyPair:
		return refuse("InvalidKeyPair.NotFound", "The key pair '%s' does not exist", key)
	case named != "" && named != profile:
		return refuse("InvalidParameterValue",
			"Value (%s) for parameter iamInstanceProfile.name is invalid. Invalid IAM Instance Profile name", named)
	case device != "" && !strings.HasPrefix(device, "/dev/"):
		return refuse("InvalidBlockDeviceMapping", "Invalid device name %s", device)
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
