package sim

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
)

// partKinds has EC2's words for each kind of networkPart.
var partKinds = map[string]struct{ prefix, idField, notFound, set string }{
	kindVPC:           {"vpc-", "VpcId", "InvalidVpcID.NotFound", "vpcSet"},
	kindSubnet:        {"subnet-", "SubnetId", "InvalidSubnetID.NotFound", "subnetSet"},
	kindGateway:       {"igw-", "InternetGatewayId", "InvalidInternetGatewayID.NotFound", "internetGatewaySet"},
	kindRouteTable:    {"rtb-", "RouteTableId", "InvalidRouteTableID.NotFound", "routeTableSet"},
	kindSecurityGroup: {"sg-", "GroupId", "InvalidGroup.NotFound", "securityGroupInfo"},
}

var (
	inVPC                = filters{"vpc-id": "vpcId"}.tagged()
	gatewayFilters       = filters{"attachment.vpc-id": "attachmentSet/*/vpcId"}.tagged()
	securityGroupFilters = filters{"vpc-id": "vpcId", "group-id": "groupId"}.tagged()
	subnetFilters        = filters{
		"vpc-id": "vpcId", "subnet-id": "subnetId", "availability-zone": "availabilityZone", "cidr-block": "cidrBlock",
	}.tagged()
)

var networkActions = map[string]queryAction{
	"DescribeVpcs":             inVPC.on(describeVPCs),
	"DescribeInternetGateways": gatewayFilters.on(describeParts(kindGateway)),
	"DescribeRouteTables":      inVPC.on(describeParts(kindRouteTable)),
	"DescribeSubnets":          subnetFilters.on(builtOrGiven(kindSubnet, "DescribeSubnets")),
	"DescribeSecurityGroups":   securityGroupFilters.on(builtOrGiven(kindSecurityGroup, "DescribeSecurityGroups")),

	"DeleteVpc":             onPart(kindVPC, deletePart),
	"DeleteSubnet":          onPart(kindSubnet, deletePart),
	"DeleteInternetGateway": onPart(kindGateway, deletePart),
	"DeleteSecurityGroup":   onPart(kindSecurityGroup, deletePart),

	"CreateVpc":                     createVPC,
	"CreateSubnet":                  onPart(kindVPC, createSubnet),
	"CreateSecurityGroup":           onPart(kindVPC, createSecurityGroup),
	"AuthorizeSecurityGroupIngress": onPart(kindSecurityGroup, authorizeIngress),
	"AttachInternetGateway":         onPart(kindGateway, attachGateway),
	"DetachInternetGateway":         onPart(kindGateway, detachGateway),
	"CreateRoute":                   onPart(kindRouteTable, createRoute),

	"CreateInternetGateway": func(w *World, in *node) ([]*node, *fault) {
		return []*node{w.describePart("internetGateway", w.addPart(kindGateway, "", in))}, nil
	},

	"StopInstances": func(w *World, in *node) ([]*node, *fault) {
		for _, id := range in.strs("InstanceId") {
			instance := find(w.running(), func(i *Instance) bool { return i.ID == id })
			if instance == nil {
				return nil, noInstance(id)
			}
			w.TakeAway(instance, "stopped")
		}
		return nil, nil
	},
}

func (w *World) addPart(kind, vpc string, in *node) *networkPart {
	p := &networkPart{
		id: w.newID(partKinds[kind].prefix), kind: kind, vpc: vpc,
		tags: map[string]string{}, created: w.now, request: in,
	}
	for _, specification := range in.get("TagSpecification").items() {
		for _, tag := range specification.get("Tag").items() {
			if specification.str("ResourceType") == kind {
				p.tags[tag.str("Key")] = tag.str("Value")
			}
		}
	}
	w.built.parts = append(w.built.parts, p)
	return p
}

// visible hides a new part from every call, for as long as reads are stale.
func (w *World) visible(p *networkPart) bool { return w.now.Sub(p.created) >= w.Timing.Stale }

func (w *World) visiblePart(kind, id string) (*networkPart, *fault) {
	if p := w.part(id); p != nil && p.kind == kind && w.visible(p) {
		return p, nil
	}
	return nil, refuse(partKinds[kind].notFound, "The %s ID '%s' does not exist", kind, id)
}

func onPart(kind string, act func(*World, *networkPart, *node) ([]*node, *fault)) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		p, failed := w.visiblePart(kind, in.str(partKinds[kind].idField))
		if failed != nil {
			return nil, failed
		}
		return act(w, p, in)
	}
}

// builtOrGiven leaves to the inventory the calls that ask for neither a tag nor a part that was built.
func builtOrGiven(kind, action string) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		if w.part(in.str(partKinds[kind].idField, "1")) != nil || w.part(in.str("Filter", "1", "Value", "1")) != nil ||
			strings.HasPrefix(in.str("Filter", "1", "Name"), "tag") {
			return describeParts(kind)(w, in)
		}
		return inventoryActions[action](w, in)
	}
}

// describeVPCs has the one that every account is given, and those that were built.
func describeVPCs(w *World, in *node) ([]*node, *fault) {
	given := member(leaf("vpcId", vpc), leaf("state", "available"), leaf("cidrBlock", "10.0.0.0/8"))
	if slices.Equal(in.strs("VpcId"), []string{vpc}) {
		return []*node{branch("vpcSet", given)}, nil
	}
	reply, failed := describeParts(kindVPC)(w, in)
	if failed == nil && in.get("VpcId") == nil {
		reply[0].children = append(reply[0].children, given)
	}
	return reply, failed
}

func describeParts(kind string) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		ids := in.strs(partKinds[kind].idField)
		for _, id := range ids {
			if _, failed := w.visiblePart(kind, id); failed != nil {
				return nil, failed
			}
		}
		found := branch(partKinds[kind].set)
		for _, p := range w.built.parts {
			if p.kind == kind && w.visible(p) && slices.Contains(orAll(ids, p.id), p.id) {
				found.children = append(found.children, w.describePart("member", p))
			}
		}
		return []*node{found}, nil
	}
}

func (w *World) describePart(name string, p *networkPart) *node {
	described := branch(name, asResponse(leaf(partKinds[p.kind].idField, p.id)),
		list("tagSet", sortedKeys(p.tags), func(key string) *node {
			return member(leaf("key", key), leaf("value", p.tags[key]))
		}))
	if p.kind == kindGateway {
		described.put(branch("attachmentSet", when(p.vpc != "", member(leaf("vpcId", p.vpc)))))
	} else if p.vpc != "" {
		described.put(leaf("vpcId", p.vpc))
	}
	switch p.kind {
	case kindSubnet:
		s := w.Subnet(p.id)
		described.children = append(described.children, leaf("availabilityZone", s.Zone),
			leaf("cidrBlock", s.Range), leaf("availableIpAddressCount", w.freeAddresses(s)))
	case kindSecurityGroup:
		described.put(list("ipPermissions", p.ingress, func(rule *node) *node {
			return member(leaf("ipProtocol", rule.str("IpProtocol")),
				leaf("fromPort", rule.str("FromPort")), leaf("toPort", rule.str("ToPort")),
				list("ipRanges", rule.get("IpRanges").items(), func(from *node) *node {
					return member(leaf("cidrIp", from.str("CidrIp")))
				}))
		}))
	}
	return described
}

func addressRange(in *node) (netip.Prefix, *fault) {
	addresses, err := netip.ParsePrefix(in.str("CidrBlock"))
	if err != nil || addresses.Bits() < 16 || addresses.Bits() > 28 {
		return addresses, refuse("InvalidParameterValue", "The CIDR '%s' is invalid.", in.str("CidrBlock"))
	}
	return addresses, nil
}

func createVPC(w *World, in *node) ([]*node, *fault) {
	if _, failed := addressRange(in); failed != nil {
		return nil, failed
	}
	made := w.addPart(kindVPC, "", in)
	w.addPart(kindRouteTable, made.id, nil)
	return []*node{w.describePart("vpc", made)}, nil
}

func createSubnet(w *World, parent *networkPart, in *node) ([]*node, *fault) {
	addresses, failed := addressRange(in)
	whole, _ := addressRange(parent.request) // checked when the VPC was made
	letter, inRegion := strings.CutPrefix(in.str("AvailabilityZone"), w.Region)
	switch {
	case failed != nil:
		return nil, failed
	case !inRegion || len(letter) != 1:
		return nil, refuse("InvalidParameterValue", "Value (%s) for parameter availabilityZone is invalid.",
			in.str("AvailabilityZone"))
	case !whole.Contains(addresses.Addr()):
		return nil, refuse("InvalidSubnet.Range", "The CIDR '%s' is invalid.", addresses)
	case slices.ContainsFunc(w.built.parts, func(p *networkPart) bool {
		taken, _ := addressRange(p.request) // only a subnet's is used
		return p.kind == kindSubnet && p.vpc == parent.id && taken.Overlaps(addresses)
	}):
		return nil, refuse("InvalidSubnet.Conflict", "The CIDR '%s' conflicts with another subnet", addresses)
	}
	const reserved = 5
	made := w.addPart(kindSubnet, parent.id, in)
	w.Subnets = append(w.Subnets, &Subnet{
		ID: made.id, Zone: w.Region + letter, Range: addresses.String(), Addresses: 1<<(32-addresses.Bits()) - reserved,
	})
	return []*node{w.describePart("subnet", made)}, nil
}

func createSecurityGroup(w *World, parent *networkPart, in *node) ([]*node, *fault) {
	switch name := in.str("GroupName"); {
	case name == "" || in.str("GroupDescription") == "":
		return nil, refuse("MissingParameter", "The request must contain a group name and a description")
	case slices.ContainsFunc(w.built.parts, func(p *networkPart) bool {
		return p.vpc == parent.id && p.request.str("GroupName") == name
	}):
		return nil, refuse("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'",
			name, parent.id)
	}
	return []*node{leaf("groupId", w.addPart(kindSecurityGroup, parent.id, in).id)}, nil
}

func authorizeIngress(_ *World, group *networkPart, in *node) ([]*node, *fault) {
	rules := in.get("IpPermissions").items()
	for _, rule := range rules {
		if slices.ContainsFunc(group.ingress, func(has *node) bool { return has.String() == rule.String() }) {
			return nil, refuse("InvalidPermission.Duplicate", "The specified rule already exists")
		}
	}
	group.ingress = append(group.ingress, rules...)
	return nil, nil
}

func attachGateway(w *World, gateway *networkPart, in *node) ([]*node, *fault) {
	to, failed := w.visiblePart(kindVPC, in.str("VpcId"))
	switch {
	case failed != nil:
		return nil, failed
	case gateway.vpc != "" || w.partIn(to.id, kindGateway) != nil:
		return nil, refuse("Resource.AlreadyAssociated", "resource %s is already attached", gateway.id)
	}
	gateway.vpc = to.id
	return nil, nil
}

func detachGateway(w *World, gateway *networkPart, in *node) ([]*node, *fault) {
	switch from := in.str("VpcId"); {
	case gateway.vpc != from:
		return nil, refuse("Gateway.NotAttached", "resource %s is not attached to network %s", gateway.id, from)
	case slices.ContainsFunc(w.built.balancers, func(b *builtBalancer) bool { return b.vpc == from && b.public }):
		return nil, refuse("DependencyViolation", "Network %s has some mapped public address(es). "+
			"Please unmap those public address(es) before detaching the gateway.", from)
	}
	gateway.vpc = ""
	return nil, nil
}

func createRoute(w *World, table *networkPart, in *node) ([]*node, *fault) {
	gateway, failed := w.visiblePart(kindGateway, in.str("GatewayId"))
	switch {
	case failed != nil:
		return nil, failed
	case gateway.vpc != table.vpc:
		return nil, refuse("InvalidParameterValue",
			"route table %s and network gateway %s belong to different networks", table.id, gateway.id)
	case in.str("DestinationCidrBlock") == "0.0.0.0/0":
		table.gateway = cmp.Or(table.gateway, gateway.id)
	}
	return nil, nil
}

// deletePart takes a VPC's main route table with it.
func deletePart(w *World, p *networkPart, _ *node) ([]*node, *fault) {
	if attached := p.kind == kindGateway && p.vpc != ""; attached || w.held(p) {
		return nil, refuse("DependencyViolation", "The %s '%s' has dependencies and cannot be deleted.", p.kind, p.id)
	}
	w.built.parts = slices.DeleteFunc(w.built.parts, func(other *networkPart) bool {
		return other == p || other.vpc == p.id
	})
	w.Subnets = slices.DeleteFunc(w.Subnets, func(s *Subnet) bool { return s.ID == p.id })
	return nil, nil
}
