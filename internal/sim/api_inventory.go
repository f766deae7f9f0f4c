package sim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// lookUp serves a call that describes all that exist, or those named, and fails for a name that does not.
func lookUp(
	namesField, code, noun, result string,
	existing func(*World) []string,
	describe func(*World, string) *node,
) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		names := orAll(in.strs(namesField), existing(w)...)
		for _, name := range names {
			if !slices.Contains(existing(w), name) {
				return nil, refuse(code, "The %s '%s' does not exist", noun, name)
			}
		}
		return []*node{list(result, names, func(name string) *node { return describe(w, name) })}, nil
	}
}

func fixed(names ...string) func(*World) []string { return func(*World) []string { return names } }

var inventoryActions = map[string]queryAction{
	"DescribeImages": describeImages,

	"DescribeSubnets": lookUp("SubnetId", "InvalidSubnetID.NotFound", "subnet ID", "subnetSet", (*World).subnetIDs,
		func(w *World, id string) *node {
			s := w.Subnet(id)
			return member(leaf("subnetId", id), leaf("availabilityZone", s.Zone), leaf("vpcId", vpc),
				leaf("cidrBlock", s.Range), leaf("availableIpAddressCount", w.freeAddresses(s)))
		}),

	"DescribeSecurityGroups": lookUp(
		"GroupId",
		"InvalidGroup.NotFound",
		"security group",
		"securityGroupInfo",
		fixed(openSecurityGroup, closedSecurityGroup),
		func(_ *World, id string) *node {
			rule := func(port int, from *node) *node {
				return member(leaf("ipProtocol", "tcp"), leaf("fromPort", port), leaf("toPort", port), from)
			}
			return member(
				leaf("groupId", id),
				leaf("vpcId", vpc),
				branch(
					"ipPermissions",
					rule(22, branch("ipRanges", member(leaf("cidrIp", "10.0.0.0/8")))),
					when(id == openSecurityGroup,
						rule(80, branch("groups", member(leaf("groupId", balancerSecurityGroup))))),
				),
			)
		},
	),

	"DescribeKeyPairs": filters{"key-name": "keyName"}.on(
		lookUp("KeyName", "InvalidKeyPair.NotFound", "key pair", "keySet", fixed(keyPair),
			func(_ *World, name string) *node { return member(leaf("keyName", name)) })),

	"DescribeInstanceTypes": typeFilters.on(
		lookUp("InstanceType", "InvalidInstanceType", "instance type", "instanceTypeSet",
			func(w *World) []string { return sortedKeys(w.Types) }, (*World).describeType)),

	"DescribeInstanceTypeOfferings": filters{"instance-type": "instanceType", "location": "location"}.on(
		describeOfferings),

	"RunInstances": dryRun,
}

var typeFilters = filters{
	"instance-type": "instanceType", "vcpu-info.default-vcpus": "vCpuInfo/defaultVCpus",
	"processor-info.supported-architecture": "processorInfo/supportedArchitectures/*",
}

func (w *World) describeType(name string) *node {
	return member(leaf("instanceType", name), branch("vCpuInfo", leaf("defaultVCpus", w.Types[name].VCPUs)),
		branch("processorInfo", branch("supportedArchitectures", textMember(w.Types[name].Architecture))))
}

// describeOfferings names the region, unless it is asked for zones.
func describeOfferings(w *World, in *node) ([]*node, *fault) {
	offerings := branch("instanceTypeOfferingSet")
	for _, name := range sortedKeys(w.Types) {
		letters := []string{""}
		if in.str("LocationType") == "availability-zone" {
			letters = strings.Split(w.Types[name].Zones, "")
		}
		for _, letter := range letters {
			offerings.children = append(offerings.children,
				member(leaf("instanceType", name), leaf("location", w.Region+letter)))
		}
	}
	return []*node{offerings}, nil
}

// dryRun succeeds with an error. It knows nothing of capacity or quotas.
func dryRun(w *World, in *node) ([]*node, *fault) {
	t, failed := w.visibleTemplate(in.str("LaunchTemplate", "LaunchTemplateId"), "")
	if failed != nil {
		return nil, failed
	}
	version := max(t.resolve(in.str("LaunchTemplate", "Version")), 1)
	data := t.data(version)
	switch image := cmp.Or(in.str("ImageId"), w.imageOf(t, version)); {
	case in.str("DryRun") != "true":
		return nil, unknownCall("InvalidAction", "RunInstances without DryRun")
	case w.launchable(image) == nil:
		return nil, refuse("InvalidAMIID.NotFound", "The image id '[%s]' does not exist", image)
	case in.get("SubnetId") != nil && data.get("NetworkInterface") != nil:
		return nil, refuse("InvalidParameterCombination",
			"Network interfaces and an instance-level subnet ID may not be specified on the same request")
	case fixedInterface(data) != "" && in.get("NetworkInterface", "1", "SubnetId") != nil:
		return nil, refuse("InvalidParameterCombination",
			"A network interface may not specify both a network interface ID and a subnet")
	case fixedInterface(data)+in.str("SubnetId")+in.str("NetworkInterface", "1", "SubnetId") == "":
		return nil, refuse("VPCIdNotSpecified", "No default VPC for this user")
	}
	return nil, cmp.Or(
		w.authorizeLaunch(data),
		w.checkNames(data),
		w.checkNotHeld(data), // AWS does not say that a dry run sees this, and a refusal is the harder answer
		&fault{
			http.StatusPreconditionFailed,
			"DryRunOperation",
			"Request would have succeeded, but DryRun flag is set.",
		},
	)
}

func describeProfile(name string) *node {
	return branch(name, leaf("InstanceProfileName", profile), branch("Roles", member(leaf("Arn", roleARN(profile)))))
}

var iamActions = map[string]queryAction{
	"GetInstanceProfile": func(_ *World, in *node) ([]*node, *fault) {
		if name := in.str("InstanceProfileName"); name != profile {
			return nil, &fault{http.StatusNotFound, "NoSuchEntity", "Instance Profile " + name + " cannot be found."}
		}
		return []*node{describeProfile("InstanceProfile")}, nil
	},
	"ListInstanceProfiles": func(*World, *node) ([]*node, *fault) {
		return []*node{branch("InstanceProfiles", describeProfile("member"))}, nil
	},
}

func (w *World) serveQuotas(action string, body []byte) (int, []byte) {
	if action != "GetServiceQuota" && action != "GetAWSDefaultServiceQuota" {
		return unknownCall("UnknownOperationException", action).asJSON()
	}
	var in struct{ QuotaCode string }
	_ = json.Unmarshal(body, &in) // what does not parse names no quota
	value, known := map[string]int{"L-1216C47A": w.Quotas.VCPUs, "L-34B43A08": w.Quotas.SpotVCPUs}[in.QuotaCode]
	failed := cmp.Or(
		w.interfere("servicequotas", "TooManyRequestsException", action, nil),
		w.authorize("servicequotas:"+action, "*", nil),
	)
	if failed == nil && (!known || w.Quotas.Unapplied && action != "GetAWSDefaultServiceQuota") {
		failed = refuse("NoSuchResourceException",
			"The request failed because the specified service quota does not exist.")
	}
	if failed != nil {
		return failed.asJSON()
	}
	reply, _ := json.Marshal(map[string]map[string]int{"Quota": {"Value": value}})
	return http.StatusOK, reply
}
