package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Group is an Auto Scaling group.
type Group struct {
	Name, ARN         string
	Created           time.Time
	Min, Desired, Max int
	Template          *Template
	// Version is a number, $Latest or $Default.
	Version   string
	Tags      map[string]Tag
	Hooks     []Hook
	Instances []*Instance
	// Pool holds the instances of its warm pool, which are not among Instances.
	Pool      []*Instance
	Suspended []string
	// GaveUp says that AWS itself, and not a user, suspended Launch.
	GaveUp   bool
	Metrics  []string
	Schedule []*ScheduledAction
	// Refreshing says that an instance refresh is active. One that StartRefresh did not start never acts.
	Refreshing bool
	// RefreshesStarted counts the instance refreshes since the story began.
	RefreshesStarted int
	// LaunchConfiguration, if set, is described in place of the template.
	LaunchConfiguration string
	Deleting            bool
	// Cut is its part of the account's Requests.
	Cut int

	policies []*node
	// zones count only for a group without subnets.
	zones    []string
	topics   map[string][]string
	warmPool *warmPool
	// refresh is the latest that was started, and refreshes holds them all, the newest first.
	refresh   *refresh
	refreshes []*refresh
	balance   balance
	// failing holds the places that a launch has failed in since all were last tried.
	failing     []place
	attachments []*attachment
	// settings holds, as they were sent, the fields with no Go field above.
	settings   *node
	activities []*node
	nextLaunch time.Time
}

// Tag is the value of a group's tag.
type Tag struct {
	Value     string
	Propagate bool
}

// Hook is a lifecycle hook. A working instance completes it; a broken one
// lets it time out.
type Hook struct {
	Name     string
	OnLaunch bool
	Timeout  time.Duration
	// Continues is the default result: CONTINUE, as opposed to ABANDON.
	Continues bool

	// Target is the ARN that it notifies, through Role.
	Target, Role, Metadata string
}

type attachment struct {
	targetGroup *TargetGroup
	removing    bool
}

// Group returns the group of that name, or nil.
func (w *World) Group(name string) *Group {
	return find(w.Groups, func(g *Group) bool { return g.Name == name })
}

// AddGroup adds a group that has been running for a day. It takes the name,
// sizes, template, tags, hooks and the like from g. A setting is named by its
// key in CreateAutoScalingGroup.
func (w *World) AddGroup(g *Group, settings map[string]string, targetGroups ...*TargetGroup) *Group {
	form := map[string]string{"VPCZoneIdentifier": "subnet-0000000a,subnet-0000000b"}
	maps.Copy(form, settings)
	w.insertGroup(g, parseForm(form), targetGroups)
	g.Created = w.now.Add(-24 * time.Hour)
	// It has a past, so that no reader gets by with taking any refresh for an active one.
	g.refreshes = []*refresh{
		{id: "earlier", status: refreshSuccessful, percent: 100, started: g.Created, ended: g.Created},
	}
	for g.capacity() < g.Desired {
		places := w.places(g)
		if len(places) == 0 {
			break
		}
		instance := w.newInstance(g, places[0])
		instance.Lifecycle, instance.inService, instance.appStarts = inService, g.Created, g.Created
		w.planRetirement(instance)
		for _, tg := range targetGroups {
			t := w.register(tg, instance)
			for range max(tg.UnhealthyThreshold, tg.HealthyThreshold) {
				w.checkTarget(tg, t)
			}
			t.rampEnds = time.Time{}
		}
	}
	return g
}

func (w *World) insertGroup(g *Group, settings *node, targetGroups []*TargetGroup) {
	g.Created = w.now
	g.ARN = fmt.Sprintf("arn:aws:autoscaling:%s:%s:autoScalingGroup:%s:autoScalingGroupName/%s", w.Region, Account,
		w.newID(""), g.Name)
	g.settings = branch(
		"",
		leaf("DefaultCooldown", 300),
		leaf("HealthCheckType", "EC2"),
		leaf("HealthCheckGracePeriod", 0),
		leaf("NewInstancesProtectedFromScaleIn", false),
		branch("TerminationPolicies", leaf("1", "Default")),
		leaf("DeletionProtection", "none"),
		leaf("ServiceLinkedRoleARN",
			roleARN("aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling")),
	)
	g.topics, g.zones = map[string][]string{}, settings.strs("AvailabilityZones")
	g.keepSettings(settings)
	if g.Tags == nil {
		g.Tags = map[string]Tag{}
	}
	for _, tg := range targetGroups {
		g.attachments = append(g.attachments, &attachment{targetGroup: tg})
	}
	w.Groups = append(w.Groups, g)
}

var keptAsSent = []string{
	"AvailabilityZoneDistribution",
	"AvailabilityZoneImpairmentPolicy",
	"CapacityRebalance",
	"CapacityReservationSpecification",
	"Context",
	"DefaultCooldown",
	"DefaultInstanceWarmup",
	"DeletionProtection",
	"DesiredCapacityType",
	"HealthCheckGracePeriod",
	"HealthCheckType",
	"InstanceLifecyclePolicy",
	"InstanceMaintenancePolicy",
	"MaxInstanceLifetime",
	"MixedInstancesPolicy",
	"NewInstancesProtectedFromScaleIn",
	"Operator",
	"PlacementGroup",
	"ServiceLinkedRoleARN",
	"TerminationPolicies",
	"VPCZoneIdentifier",
}

func (g *Group) keepSettings(in *node) {
	for _, name := range keptAsSent {
		if n := in.get(name); n != nil {
			g.settings.put(n)
		}
	}
	if mixed := g.settings.get("MixedInstancesPolicy", "LaunchTemplate"); mixed != nil {
		// The template lives in Template and Version, and is described from there.
		mixed.children = slices.DeleteFunc(mixed.children, func(n *node) bool {
			return n.name == "LaunchTemplateSpecification"
		})
	}
}

// Set changes one of the settings that have no Go field.
func (g *Group) Set(name, value string) { g.keepSettings(branch("", leaf(name, value))) }

// TargetGroups returns those that the group is attached to and not leaving, by name.
func (g *Group) TargetGroups() []*TargetGroup {
	var attached []*TargetGroup
	for _, a := range g.attachments {
		if !a.removing {
			attached = append(attached, a.targetGroup)
		}
	}
	slices.SortFunc(attached, func(a, b *TargetGroup) int { return strings.Compare(a.Name, b.Name) })
	return attached
}

// Healthy is the capacity that is in service and healthy in all the target groups.
func (g *Group) Healthy(targetGroups []*TargetGroup) int {
	units := 0
	for _, instance := range g.Instances {
		if instance.healthyIn(targetGroups) {
			units += instance.units
		}
	}
	return units
}

// FailedLaunches returns AWS's words on each of the latest that failed.
func (g *Group) FailedLaunches() (messages []string) {
	for _, activity := range g.activities {
		if activity.str("StatusCode") == "Failed" {
			messages = append(messages, activity.str("StatusMessage"))
		}
	}
	return messages
}

// Scale sets the desired capacity as a scaling policy would: within the limits.
func (w *World) Scale(g *Group, desired int) {
	g.Desired = min(max(desired, g.Min), g.Max)
	w.reconcile(g)
}

// Attach attaches the group, as AttachTrafficSources does when nothing is in its way.
func (w *World) Attach(g *Group, tg *TargetGroup) {
	g.attachments = append(
		slices.DeleteFunc(g.attachments, func(a *attachment) bool { return a.targetGroup == tg }),
		&attachment{targetGroup: tg})
	for _, instance := range g.Instances {
		if instance.Lifecycle == inService {
			w.register(tg, instance)
		}
	}
}

func (w *World) detach(g *Group, a *attachment) {
	w.tell(Happening{Kind: GroupDetaching, Group: g, TargetGroup: a.targetGroup})
	a.removing = true
	deregister := func() {
		if !slices.Contains(g.attachments, a) {
			return // attached again meanwhile
		}
		for _, instance := range g.Instances {
			w.deregister(a.targetGroup, instance)
		}
		w.reconcile(g)
	}
	if w.Timing.DetachLag == 0 {
		deregister()
	} else {
		w.After(w.Timing.DetachLag, deregister)
	}
}

// ForceDelete deletes the group, its instances and its warm pool.
func (w *World) ForceDelete(g *Group) {
	w.tell(Happening{Kind: GroupDeleting, Group: g, Force: true})
	runsHooks := w.Unverified.ForceDeleteRunsHooks
	if g.Deleting = true; !runsHooks || g.hook(false) == nil {
		g.warmPool, g.Pool = nil, nil
	} else if g.warmPool.open() {
		w.emptyPool(g, true)
	}
	g.Min, g.Desired, g.Max = 0, 0, 0
	for _, instance := range g.Instances {
		if instance.Ended || runsHooks && instance.Lifecycle == terminatingWait {
			continue
		}
		w.leave(instance, scaledIn(g.capacity(), 0))
		instance.skipHooks = !runsHooks
		if !w.Unverified.ForceDeleteDrains {
			w.runTerminationHooks(instance)
		}
	}
	w.reconcile(g)
}

func (g *Group) suspends(process string) bool { return slices.Contains(g.Suspended, process) }

func (g *Group) capacity() int {
	units := 0
	for _, instance := range g.Instances {
		if instance.counts() {
			units += instance.units
		}
	}
	return units
}

// reconcile moves the group towards its desired capacity, and its instances
// and attachments on from whatever they were waiting for.
func (w *World) reconcile(g *Group) {
	for g.capacity() < g.wanted() && !w.now.Before(g.nextLaunch) && !g.suspends("Launch") {
		w.launch(g)
	}
	w.scaleIn(g)
	w.sizePool(g)
	for _, instance := range g.Instances {
		if instance.Lifecycle == enteringStandby && !w.awaitsDrain(instance) {
			instance.Lifecycle = standby
		}
		if instance.Lifecycle == terminating && !instance.Ended && !w.awaitsDrain(instance) {
			w.runTerminationHooks(instance)
		}
	}
	g.attachments = slices.DeleteFunc(g.attachments, func(a *attachment) bool {
		return a.removing &&
			!slices.ContainsFunc(g.Instances, func(i *Instance) bool { return a.targetGroup.target(i) != nil })
	})
	if g.Deleting && len(g.Instances)+len(g.Pool) == 0 && slices.Contains(w.Groups, g) {
		w.tell(Happening{Kind: GroupGone, Group: g})
		w.dropAlarmActions(g)
		w.Groups = slices.DeleteFunc(w.Groups, func(other *Group) bool { return other == g })
	}
}
