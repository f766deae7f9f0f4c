package sim

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var groupActions = map[string]queryAction{
	"DescribeAutoScalingGroups": describeGroups,
	"DescribeTrafficSources":    describeTrafficSources,
	"DescribeScalingActivities": describeActivities,
	"DescribeInstanceRefreshes": reads(describeRefreshes),
	"DescribeAccountLimits":     describeLimits,

	"CreateAutoScalingGroup":  createGroup,
	"UpdateAutoScalingGroup":  writes(updateGroup),
	"DeleteAutoScalingGroup":  writes(deleteGroup),
	"AttachTrafficSources":    writes(attachSources),
	"DetachTrafficSources":    writes(detachSources),
	"SetInstanceProtection":   writes(setProtection),
	"CreateOrUpdateTags":      putTags,
	"DeleteTags":              deleteTags,
	"CompleteLifecycleAction": reads(completeAction),
	"StartInstanceRefresh":    reads(startRefresh),
	"CancelInstanceRefresh":   reads(cancelRefresh),

	// The older calls for traffic sources, which Terraform's provider makes.
	"AttachLoadBalancerTargetGroups":   writes(attachSources),
	"DetachLoadBalancerTargetGroups":   writes(detachSources),
	"DescribeLoadBalancerTargetGroups": describeAttachedTargetGroups,
	"AttachLoadBalancers":              writes(attachSources),
	"DetachLoadBalancers":              writes(detachSources),
	"DescribeLoadBalancers":            describeAttachedBalancers,

	"EnterStandby":                        enterStandby,
	"ExitStandby":                         exitStandby,
	"TerminateInstanceInAutoScalingGroup": terminateInstance,
	"DetachInstances":                     writes(detachInstances),
	"DescribeAutoScalingInstances":        describeMembers,
}

func noGroup(name string) *fault {
	return invalid("AutoScalingGroup name not found - AutoScalingGroup '%s' not found", name)
}

func reads(action func(*World, *Group, *node) ([]*node, *fault)) queryAction {
	return func(w *World, in *node) ([]*node, *fault) {
		g := w.Group(in.str("AutoScalingGroupName"))
		if g == nil {
			return nil, noGroup(in.str("AutoScalingGroupName"))
		}
		return action(w, g, in)
	}
}

// A change checks a request and returns what carries it out, so that a
// refused call changes nothing.
type change func(*World, *Group, *node) (func(), *fault)

func writes(check change) queryAction {
	return reads(func(w *World, g *Group, in *node) ([]*node, *fault) {
		if g.Deleting && in.str("Action") != "DeleteAutoScalingGroup" {
			return nil, invalid("AutoScalingGroup %s is pending delete.", g.Name)
		}
		apply, failed := check(w, g, in)
		if failed != nil {
			return nil, failed
		}
		var touched []*TargetGroup
		for _, a := range g.attachments {
			touched = append(touched, a.targetGroup)
		}
		w.beforeWrite(g.Name, touched)
		w.tell(Happening{Kind: GroupWritten, Group: g})
		apply()
		w.reconcile(g)
		return nil, nil
	})
}

var groupName = regexp.MustCompile(`^[!-9;-~]{1,255}$`)

func createGroup(w *World, in *node) ([]*node, *fault) {
	g := &Group{
		Name: in.str("AutoScalingGroupName"),
		Min:  in.number("MinSize", 0),
		Max:  in.number("MaxSize", 0),
		Tags: map[string]Tag{},
	}
	g.Desired = in.number("DesiredCapacity", g.Min)
	switch old := w.Group(g.Name); {
	case !groupName.MatchString(g.Name):
		return nil, invalid("AutoScalingGroupName is not valid")
	case old != nil && old.Deleting:
		return nil, refuse(
			"AlreadyExists",
			"AutoScalingGroup by this name already exists - A group with the name %s already exists and is pending delete",
			g.Name,
		)
	case old != nil:
		return nil, refuse("AlreadyExists",
			"AutoScalingGroup by this name already exists - A group with the name %s already exists", g.Name)
	case in.get("AvailabilityZones") != nil && in.get("AvailabilityZoneIds") != nil:
		return nil, invalid("AvailabilityZones and AvailabilityZoneIds cannot be specified together")
	case in.get("TargetGroupARNs") != nil && in.get("TrafficSources") != nil:
		return nil, invalid("TargetGroupARNs and TrafficSources cannot be specified together")
	case in.str("VPCZoneIdentifier") == "" && in.get("AvailabilityZones") == nil:
		return nil, invalid("At least one Availability Zone or VPC Subnet is required.")
	}
	if len(w.Groups) >= w.Quotas.Groups {
		return nil, refuse("LimitExceeded", "AutoScalingGroup limit exceeded")
	}
	targetGroups, failed := w.sources(in)
	if failed == nil {
		g.Template, g.Version, failed = w.launchSpec(in)
	}
	for _, failed := range []*fault{failed, checkSizes(g.Min, g.Desired, g.Max), checkTags(g, in), w.checkPlacement(in),
		checkZonalShift(nil, in, targetGroups),
	} {
		if failed != nil {
			return nil, failed
		}
	}
	for _, specification := range in.get("LifecycleHookSpecificationList").items() {
		add, failed := putHook(w, g, specification)
		if failed != nil {
			return nil, failed
		}
		add()
	}
	g.LaunchConfiguration = g.Template.configurationName()
	applyTags(g, in)
	w.beforeWrite(g.Name, targetGroups)
	w.insertGroup(g, in, targetGroups)
	w.tell(Happening{Kind: GroupCreated, Group: g})
	w.reconcile(g)
	return nil, nil
}

func (w *World) launchSpec(in *node) (*Template, string, *fault) {
	spec, mixed := in.get("LaunchTemplate"), in.get("MixedInstancesPolicy", "LaunchTemplate",
		"LaunchTemplateSpecification")
	configuration := in.get("LaunchConfigurationName")
	if len(branch("", spec, mixed, configuration).children) != 1 {
		return nil, "", invalid(
			"Valid requests must contain either LaunchTemplate, LaunchConfigurationName, InstanceId or MixedInstancesPolicy parameter.",
		)
	}
	if configuration != nil {
		t, failed := w.launchConfiguration(configuration.text)
		return t, "", failed
	}
	if spec == nil {
		spec = mixed
	}
	id, name := spec.str("LaunchTemplateId"), spec.str("LaunchTemplateName")
	if (id == "") == (name == "") {
		return nil, "", invalid("Valid requests must contain either launchTemplateId or LaunchTemplateName")
	}
	t, failed := w.visibleTemplate(id, name)
	if failed != nil {
		return nil, "", invalid("You must use a valid fully-formed launch template. %s", failed.message)
	}
	if !t.HasVersion(spec.str("Version")) {
		return nil, "", invalid(
			"You must use a valid fully-formed launch template. The specified launch template version does not exist.",
		)
	}
	data := t.data(t.resolve(spec.str("Version")))
	if w.authorizeLaunch(data) != nil {
		return nil, "", refuse("AccessDenied", "You are not authorized to use launch template: %s", t.ID)
	}
	if failed := w.checkNames(data); failed != nil {
		return nil, "", invalid("You must use a valid fully-formed launch template. %s", failed.message)
	}
	return t, spec.str("Version"), nil
}

// newLaunchSpec is launchSpec for a group that exists.
func (w *World) newLaunchSpec(g *Group, in *node) (*Template, string, *fault) {
	template, version, failed := w.launchSpec(in)
	if failed != nil {
		return nil, "", failed
	}
	if g.refreshesTo() {
		return nil, "", invalid("An active instance refresh with a desired configuration exists. " +
			"All configuration options derived from the desired configuration are not available for update.")
	}
	if image := w.imageOf(template, template.resolve(version)); w.launchable(image) == nil {
		return nil, "", invalid(
			"You must use a valid fully-formed launch template. The image id '[%s]' does not exist", image)
	}
	return template, version, nil
}

func (w *World) checkPlacement(in *node) *fault {
	for id := range strings.FieldsFuncSeq(in.str("VPCZoneIdentifier"), func(r rune) bool { return r == ',' }) {
		if w.Subnet(id) == nil {
			return invalid("The subnet ID '%s' does not exist", id)
		}
	}
	overrides := in.get("MixedInstancesPolicy", "LaunchTemplate", "Overrides").items()
	if slices.ContainsFunc(overrides, func(o *node) bool {
		return (o.get("WeightedCapacity") == nil) != (overrides[0].get("WeightedCapacity") == nil)
	}) {
		return invalid("You must specify a weighted capacity for all instance types or for none.")
	}
	return nil
}

func checkSizes(least, desired, most int) *fault {
	if least < 0 || least > desired || desired > most {
		return invalid("Desired capacity:%d must be between the specified min size:%d and max size:%d", desired,
			least, most)
	}
	return nil
}

func updateGroup(w *World, g *Group, in *node) (func(), *fault) {
	least, most := in.number("MinSize", g.Min), in.number("MaxSize", g.Max)
	desired := in.number("DesiredCapacity", min(max(g.Desired, least), most))
	template, version, failed := g.Template, g.Version, cmp.Or(checkSizes(least, desired, most), w.checkPlacement(in))
	single := cmp.Or(in.get("LaunchTemplate"), in.get("LaunchConfigurationName"))
	changesLaunch := single != nil || in.get("MixedInstancesPolicy") != nil
	failed = cmp.Or(failed, checkZonalShift(g.settings, in, g.TargetGroups()))
	if failed == nil && changesLaunch {
		template, version, failed = w.newLaunchSpec(g, in)
	}
	return func() {
		if most == 0 && g.Max > 0 {
			w.tell(Happening{Kind: GroupEmptying, Group: g})
		}
		if changesLaunch {
			g.LaunchConfiguration = template.configurationName()
		}
		if single != nil {
			g.settings.children = slices.DeleteFunc(slices.Clone(g.settings.children), func(n *node) bool {
				return n.name == "MixedInstancesPolicy"
			})
		}
		if in.get("VPCZoneIdentifier") != nil || in.get("MixedInstancesPolicy") != nil {
			g.nextLaunch = w.now
		}
		g.keepSettings(in)
		g.Min, g.Desired, g.Max, g.Template, g.Version = least, desired, most, template, version
	}, failed
}

func deleteGroup(w *World, g *Group, in *node) (func(), *fault) {
	force, protection := in.str("ForceDelete") == "true", g.settings.str("DeletionProtection")
	switch {
	case protection == "prevent-all-deletion", force && protection == "prevent-force-deletion":
		return nil, invalid("The Auto Scaling group has deletion protection set to %s.", protection)
	case force && g.retains():
		return nil, invalid(
			"You can't force delete a group whose instance lifecycle policy has TerminateHookAbandon set to retain.",
		)
	case force:
		return func() { w.ForceDelete(g) }, nil
	case slices.ContainsFunc(g.Instances, func(i *Instance) bool { return i.Lifecycle != inService && i.Lifecycle != standby }):
		return nil, refuse("ScalingActivityInProgress",
			"You cannot delete an AutoScalingGroup while there are scaling activities in progress for that group.")
	case len(g.Instances) > 0, g.warmPool != nil:
		return nil, refuse(
			"ResourceInUse",
			"You cannot delete an AutoScalingGroup while there are instances or pending Spot instance request(s) still in the group.",
		)
	}
	return func() {
		w.tell(Happening{Kind: GroupDeleting, Group: g})
		g.Deleting = true
	}, nil
}

func (w *World) sources(in *node) ([]*TargetGroup, *fault) {
	var targetGroups []*TargetGroup
	sources := slices.Clone(in.get("TrafficSources").items())
	for _, arn := range in.strs("TargetGroupARNs") {
		sources = append(sources, member(leaf("Identifier", arn), leaf("Type", "elbv2")))
	}
	for _, name := range in.strs("LoadBalancerNames") {
		sources = append(sources, member(leaf("Identifier", name), leaf("Type", "elb")))
	}
	for _, source := range sources {
		tg := w.TargetGroup(source.str("Identifier"))
		if tg == nil || tg.asSource()[0].text != source.str("Identifier") ||
			tg.asSource()[1].text != source.str("Type") {
			return nil, invalid("Provided Target Groups may not be valid. Please ensure they exist and try again.")
		}
		targetGroups = append(targetGroups, tg)
	}
	if len(targetGroups) > 10 && in.str("Action") != "CreateAutoScalingGroup" {
		return nil, invalid("Trying to update too many Load Balancers/Target Groups at once. The limit is 10")
	}
	return targetGroups, nil
}

func (g *Group) attachment(tg *TargetGroup) *attachment {
	return find(g.attachments, func(a *attachment) bool { return a.targetGroup == tg })
}

func attachSources(w *World, g *Group, in *node) (func(), *fault) {
	targetGroups, failed := w.sources(in)
	leaving := func(tg *TargetGroup) bool { return g.attachment(tg) != nil && g.attachment(tg).removing }
	if w.Unverified.Reattach == ReattachRefused && slices.ContainsFunc(targetGroups, leaving) {
		failed = invalid("The traffic source is being removed from the group.")
	}
	if in.str("Action") == "AttachTrafficSources" {
		failed = cmp.Or(failed, checkZonalShift(g.settings, in, targetGroups))
	}
	if g.Refreshing {
		failed = refreshInProgress()
	}
	return func() {
		for _, tg := range targetGroups {
			if g.attachment(tg) == nil || leaving(tg) && w.Unverified.Reattach == ReattachWorks {
				w.Attach(g, tg)
			}
		}
	}, failed
}

func detachSources(w *World, g *Group, in *node) (func(), *fault) {
	targetGroups, failed := w.sources(in)
	if slices.ContainsFunc(targetGroups, func(tg *TargetGroup) bool {
		return g.attachment(tg) == nil || g.attachment(tg).removing
	}) {
		failed = invalid("Trying to remove Target Groups that are not part of the group")
	}
	return func() {
		for _, tg := range targetGroups {
			w.detach(g, g.attachment(tg))
		}
	}, failed
}

func setProtection(w *World, g *Group, in *node) (func(), *fault) {
	ids := in.strs("InstanceIds")
	if len(ids) > 50 {
		return nil, invalid("The number of instance ids that may be passed in is limited to 50")
	}
	var instances []*Instance
	for _, id := range ids {
		instance := g.instance(id)
		if instance == nil {
			return nil, notAMember(id, g)
		}
		if instance.Lifecycle != inService && !instance.Parked() {
			return nil, invalid("The instance %s is not in InService or EnteringStandby or Standby.", id)
		}
		instances = append(instances, instance)
	}
	return func() {
		for _, instance := range instances {
			protect := in.str("ProtectedFromScaleIn") == "true"
			if instance.Protected && !protect {
				w.tell(Happening{Kind: InstanceUnprotecting, Group: g, Instance: instance})
			}
			instance.Protected = protect
		}
	}, nil
}
