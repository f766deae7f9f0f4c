// Package iampolicy writes the IAM policy that cutover needs. The scenarios run
// under it, so a call that it lacks fails a test.
//
// It is an adapter, and may import only orchestrator, cloud, other adapters and the packages that
// import nothing.
package iampolicy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/cutover/cutover/cloud"
	"github.com/cutover/cutover/internal/aws/tags"
	"github.com/cutover/cutover/orchestrator"
)

// The features that need permissions of their own.
const (
	Alarms        = "alarms"
	Classic       = "classic"
	Cognito       = "cognito"
	Compare       = "compare"
	FirstGroup    = "first-group"
	Hooks         = "hooks"
	Images        = "images"
	InPlace       = "in-place"
	KeepFailed    = "keep-failed"
	Metrics       = "metrics"
	Notifications = "notifications"
	Parameters    = "parameters"
	Policies      = "policies"
	Schedules     = "schedules"
	Shift         = "shift"
	Stack         = "stack"
	Topics        = "sns"
	Suspensions   = "suspensions"
	TargetGroups  = "target-groups"
	TestRules     = "test-header"
	WarmPools     = "warm-pools"
	Workers       = "workers"

	CloudWatchQueries = "cloudwatch-queries"
)

// Features lists them all.
var Features = []string{
	Alarms,
	Classic,
	CloudWatchQueries,
	Cognito,
	Compare,
	FirstGroup,
	Hooks,
	Images,
	InPlace,
	KeepFailed,
	Metrics,
	Notifications,
	Parameters,
	Policies,
	Schedules,
	Shift,
	Topics,
	Stack,
	Suspensions,
	TargetGroups,
	TestRules,
	WarmPools,
	Workers,
}

// Scope is what a policy is for. An empty Service, Region or Account means any.
type Scope struct {
	orchestrator.Needs
	Service, Table, Region, Account string
	// ReadOnly is enough for the commands that change nothing.
	ReadOnly bool
	// AlsoReplaces keeps the right to create and delete groups, which a scope with InPlace otherwise lacks.
	AlsoReplaces bool
	// Rules are the listener rules that forward to the Service. Complete finds them.
	Rules []cloud.Rule
}

// Policy is an IAM policy document.
type Policy struct {
	Version   string
	Statement []Statement
}

// Statement is a part of a Policy.
type Statement struct {
	Sid              string `json:",omitempty"`
	Effect           string
	Action, Resource []string
	Condition        Condition `json:",omitempty"`
}

// Condition maps an operator to keys, and those to values.
type Condition map[string]map[string][]string

// grant is actions with a shared prefix. always is the feature of those that every release needs.
type grant struct{ feature, service, actions string }

const always = ""

var reads = []grant{
	{
		always,
		"autoscaling",
		"DescribeAccountLimits DescribeAutoScalingGroups DescribeInstanceRefreshes DescribeLifecycleHooks DescribeNotificationConfigurations " +
			"DescribePolicies DescribeScalingActivities DescribeScheduledActions",
	},
	{always, "cloudwatch", "DescribeAlarm*"}, // states and history; the largest policies have no room for both names
	{
		always,
		"ec2",
		"DescribeImages DescribeInstanceTypeOfferings DescribeInstanceTypes DescribeInstances DescribeKeyPairs DescribeLaunchTemplateVersions " +
			"DescribeLaunchTemplates DescribeSecurityGroups DescribeSubnets",
	},
	{always, "elasticloadbalancing", "DescribeTargetGroups DescribeTargetHealth"},
	{always, "iam", "GetInstanceProfile ListInstanceProfiles"},
	{always, "servicequotas", "GetAWSDefaultServiceQuota GetServiceQuota"},
	{TargetGroups, "autoscaling", "DescribeTrafficSources"},
	{
		TargetGroups,
		"elasticloadbalancing",
		"DescribeListeners DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeRules " +
			"DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth",
	},
	{Classic, "autoscaling", "DescribeTrafficSources"},
	{Classic, "elasticloadbalancing", "DescribeInstanceHealth DescribeLoadBalancerAttributes DescribeLoadBalancers"},
	{Shift, "elasticloadbalancing", "DescribeTags"},
	{Compare, "cloudwatch", "GetMetricData"},
	{CloudWatchQueries, "cloudwatch", "GetMetricData"},
	{Workers, "ec2", "DescribeInstanceStatus"},
	{InPlace, "ec2", "DescribeInstanceStatus"},
	{InPlace, "cloudformation", "DescribeStacks"},
}

var groupWrites = []grant{
	{
		always,
		"autoscaling",
		"CreateAutoScalingGroup CreateOrUpdateTags DeleteAutoScalingGroup SetInstanceProtection UpdateAutoScalingGroup",
	},
	{TargetGroups, "autoscaling", "AttachTrafficSources DetachTrafficSources"},
	{Classic, "autoscaling", "AttachTrafficSources DetachTrafficSources"},
	{Hooks, "autoscaling", "DeleteLifecycleHook PutLifecycleHook"},
	{Metrics, "autoscaling", "EnableMetricsCollection"},
	detaches,
	{Notifications, "autoscaling", "PutNotificationConfiguration"},
	{Policies, "autoscaling", "PutScalingPolicy"},
	{Schedules, "autoscaling", "PutScheduledUpdateGroupAction SuspendProcesses"},
	{Stack, "autoscaling", "CompleteLifecycleAction DeleteTags"},
	{Suspensions, "autoscaling", "ResumeProcesses SuspendProcesses"},
	{WarmPools, "autoscaling", "DeleteWarmPool PutWarmPool"},
}

// inPlaceWrites is all that may be done to an owner's group.
var inPlaceWrites = grant{
	always,
	"autoscaling",
	"CompleteLifecycleAction DeleteWarmPool EnterStandby ExitStandby PutWarmPool ResumeProcesses " +
		"SetInstanceProtection SuspendProcesses TerminateInstanceInAutoScalingGroup UpdateAutoScalingGroup",
}

// For returns the least policy for a scope.
func For(s Scope) Policy {
	w := writer{Scope: s}
	w.allowReads()
	w.allowMetrics()
	if !s.ReadOnly {
		w.allowRecords()
		w.allowGroups()
		w.allowFailedInstances()
		w.allowTargetGroups()
		w.allowRules()
		w.allowLaunches()
		w.allowMessages()
	}
	return Policy{Version: "2012-10-17", Statement: w.statements}
}

type writer struct {
	Scope
	statements []Statement
}

var anything = []string{"*"}

// allow adds a statement with the grants of the scope's features, if there are any, and resources for them.
func (w *writer) allow(sid string, resources []string, condition Condition, grants ...grant) {
	var actions []string
	for _, g := range grants {
		if g.feature == always || w.has(g.feature) {
			for action := range strings.FieldsSeq(g.actions) {
				actions = append(actions, g.service+":"+action)
			}
		}
	}
	if len(actions) > 0 && len(resources) > 0 {
		w.statements = append(w.statements, Statement{sid, "Allow", distinct(actions), distinct(resources), condition})
	}
}

func distinct(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func (s Scope) has(feature string) bool { return slices.Contains(s.Features, feature) }

func when(operator, key string, values ...string) Condition {
	return Condition{operator: {key: distinct(values)}}
}

func allOf(conditions ...Condition) Condition {
	all := Condition{}
	for _, condition := range conditions {
		for operator, keys := range condition {
			if all[operator] == nil {
				all[operator] = map[string][]string{}
			}
			maps.Copy(all[operator], keys)
		}
	}
	return all
}

// tagged asks for the service's tag, on the resource or in the request as the key says.
func (s Scope) tagged(key string) Condition {
	return when("StringLike", key+"/"+tags.Service, cmp.Or(s.Service, "*"))
}

func (w *writer) allowReads() {
	w.allow("Read", anything, nil, reads...)
	w.allow("FindFailed", anything, nil, grant{KeepFailed, "autoscaling", "DescribeAutoScalingInstances"})
	w.allow("ReadPublicParameters", []string{w.parameterARN(publicParameters + "*")}, nil,
		grant{Parameters, "ssm", "GetParameters"})
	w.allow("ReadParameters", w.parameterARNs(), nil, grant{always, "ssm", "GetParameters"})
	// Only the other services' records can tell that one of them depends on a group.
	w.allow("ReadRecords", w.arns("dynamodb", "table/"+w.Table), nil, grant{always, "dynamodb", "GetItem Query Scan"})
}

// journalPrefix and a group's name are the partition key of the journal that an apply in place keeps.
const journalPrefix = "terraform:"

func (w *writer) allowRecords() {
	var ownKeys Condition
	if w.Service != "" {
		// CreateTable has no keys, and so passes.
		ownKeys = when("ForAllValues:StringLike", "dynamodb:LeadingKeys",
			append(prefixed(journalPrefix, w.InPlace), w.Service)...)
	}
	w.allow("KeepRecords", w.arns("dynamodb", "table/"+w.Table), ownKeys,
		grant{always, "dynamodb", "CreateTable PutItem UpdateContinuousBackups"})
}

func (w *writer) allowGroups() {
	groups := w.HandedOver
	// Weights are shifted to a temporary group, even in place.
	createsGroups := len(w.InPlace) == 0 || w.AlsoReplaces || w.has(Shift)
	if createsGroups && !slices.Contains(groups, "*") {
		groups = slices.Concat(groups, w.numberedGroups())
	}
	w.allow("ChangeGroups", w.groupARNs(groups), w.onlyOwnGroups(), groupWrites...)
	w.allow("ReleaseInPlace", w.groupARNs(w.InPlace), nil, inPlaceWrites, detaches)
	consoles, read := w.arns("ec2", "instance/*"), grant{always, "ec2", "GetConsoleOutput"}
	if len(w.InPlace) > 0 {
		w.allow("ReadConsolesInPlace", consoles, when("StringLike", groupOfInstance, w.InPlace...), read)
	}
	w.allow("ReadConsoles", consoles, w.tagged("ec2:ResourceTag"), read)
	w.allow("CopyAlarms", w.alarmARNs(), nil, grant{Alarms, "cloudwatch", "DeleteAlarms PutMetricAlarm TagResource"})
	w.allow("FirstUseOfAutoScaling", anything, when("StringEquals", "iam:AWSServiceName", autoScaling),
		grant{FirstGroup, "iam", "CreateServiceLinkedRole"})
}

// groupOfInstance is the tag that Auto Scaling gives each instance.
const groupOfInstance = "ec2:ResourceTag/aws:autoscaling:groupName"

// onlyOwnGroups keeps a role from other services' groups, from giving them one, and from their traffic.
//
// It cannot insist on the tag: a role that may create a tagged group may also tag any other of such a name,
// since IAM cannot tell the two apart. So it is the names that keep a role from the groups of strangers.
func (s Scope) onlyOwnGroups() Condition {
	if s.Service == "" {
		return nil
	}
	const ifExists = "StringEqualsIfExists"
	conditions := []Condition{
		when(ifExists, "autoscaling:ResourceTag/"+tags.Service, s.Service),
		when(ifExists, "autoscaling:ResourceTag/"+tags.HandedOver, s.Service),
		when(ifExists, "aws:RequestTag/"+tags.Service, s.Service),
		// A request to take the tag off names it without a value.
		when(ifExists, "aws:RequestTag/"+tags.HandedOver, s.Service, ""),
	}
	targetGroups, classic := s.balancing()
	sources := slices.Concat(prefixed("*:", targetGroups), classic)
	if len(sources) == 0 {
		sources = []string{"*:targetgroup//*"} // matches none, and a condition needs a value
	}
	for _, key := range []string{"TrafficSourceIdentifiers", "TargetGroupARNs", "LoadBalancerNames"} {
		conditions = append(conditions, when("ForAllValues:StringLike", "autoscaling:"+key, sources...))
	}
	return allOf(conditions...)
}

func (w *writer) allowTargetGroups() {
	targetGroups, classic := w.balancing()
	copies := targetGroupsNamed(w.TargetGroupCopies...)
	if w.Service == "" {
		targetGroups, classic, copies = []string{"targetgroup/*"}, anything, targetGroupsNamed("*"+copySuffix)
	}
	w.allow("Deregister", w.arns(balancing, targetGroups...), nil, grant{TargetGroups, balancing, "DeregisterTargets"})
	w.allow("DeregisterFromClassic", w.arns(balancing, prefixed("loadbalancer/", classic)...), nil,
		grant{Classic, balancing, "DeregisterInstancesFromLoadBalancer"})
	w.allow("CopyTargetGroups", w.arns(balancing, copies...), nil,
		grant{Shift, balancing, "AddTags CreateTargetGroup DeleteTargetGroup ModifyTargetGroupAttributes"})
}

func (w *writer) allowRules() {
	var weighted, listeners []string
	for _, rule := range w.Rules {
		if listeners = append(listeners, rule.Listener); rule.Priority == 0 {
			weighted = append(weighted, rule.Listener)
		} else {
			weighted = append(weighted, rule.ID)
		}
	}
	anyRule := w.arns(balancing, "listener-rule/app/*")
	if w.Service == "" {
		listeners = w.arns(balancing, "listener/app/*")
		weighted = slices.Concat(listeners, anyRule)
	}
	w.allow("ShiftWeights", weighted, nil, grant{Shift, balancing, "ModifyListener ModifyRule"})
	w.allow("AddTestRules", listeners, w.tagged("aws:RequestTag"), grant{TestRules, balancing, "CreateRule"})
	// Only at its creation, or a role could tag any rule and then delete it.
	w.allow("TagTestRules", anything, when("StringEquals", balancing+":CreateAction", "CreateRule"),
		grant{TestRules, balancing, "AddTags"})
	w.allow("DeleteTestRules", anyRule, w.tagged("aws:ResourceTag"), grant{TestRules, balancing, "DeleteRule"})
	// A rule is sent back whole, and the balancer reads a Cognito action's client as the caller.
	w.allow("KeepSignIns", w.arns("cognito-idp", "userpool/*"), nil,
		grant{Cognito, "cognito-idp", "DescribeUserPoolClient"})
}

const (
	balancing   = "elasticloadbalancing"
	autoScaling = "autoscaling.amazonaws.com"
)

// passedTo has each service's name in China too, where AWS uses both.
func passedTo(services ...string) Condition {
	for _, service := range services {
		services = append(services, service+".cn")
	}
	return when("StringEquals", "iam:PassedToService", services...)
}

func (w *writer) allowLaunches() {
	// Auto Scaling tries a group's template with the caller's permissions, and preflight does too.
	w.allow("TryLaunches", anything, nil, grant{always, "ec2", "RunInstances"})
	w.allow("TagOnCreation", anything, when("StringEquals", "ec2:CreateAction", "CreateLaunchTemplate", "RunInstances"),
		grant{always, "ec2", "CreateTags"})
	w.allow("PassRoles", w.Roles, passedTo(autoScaling, "ec2.amazonaws.com"), grant{always, "iam", "PassRole"})
	templates := w.arns("ec2", "launch-template/*")
	w.allow("CopyTemplates", templates, w.tagged("aws:RequestTag"), grant{Images, "ec2", "CreateLaunchTemplate"})
	w.allow("DeleteOwnTemplates", templates, w.tagged("ec2:ResourceTag"), grant{Images, "ec2", "DeleteLaunchTemplate"})
}

// topicOfKey is in the encryption context of each call that SNS makes to KMS for a publisher.
const topicOfKey = "kms:EncryptionContext:aws:sns:topicArn"

func (w *writer) allowMessages() {
	w.allow("Detach", w.arns("states", "stateMachine:cutover*"), nil, grant{Stack, "states", "StartExecution"})
	w.allowTopics("", w.topicARNs())
}

func (w *writer) allowTopics(sidSuffix string, topics []string) {
	w.allow("Notify"+sidSuffix, topics, nil, grant{Topics, "sns", "Publish"})
	w.allow("EncryptNotifications"+sidSuffix, anything, when("StringLike", topicOfKey, topics...),
		grant{Topics, "kms", "Decrypt GenerateDataKey*"})
}
