package iampolicy

import (
	"strings"

	"github.com/cutover/cutover/orchestrator"
)

// StackScope is what the stack's parameters and resources say.
type StackScope struct {
	Region, Account, Table, StateMachine string
	Roles, UserPools                     []string
	// Parameters and Topics hold ARNs. It may read AWS's public parameters and notify the account's topics without them.
	Parameters, Topics []string
	// InPlace names the groups that it may release in place. A * matches any text.
	InPlace []string
	// Metrics adds the secrets under SecretPrefix, and the account's Prometheus workspaces.
	Metrics bool
}

// StackRolePath is the IAM path of the function's role.
const StackRolePath = "/cutover-stack/"

// foreignWrites is what the removal of a group that cutover did not create takes.
const foreignWrites = "CompleteLifecycleAction DeleteAutoScalingGroup DeleteLifecycleHook DeleteWarmPool DetachTrafficSources " +
	"ResumeProcesses SetInstanceProtection SuspendProcesses UpdateAutoScalingGroup"

// ForStack returns the Lambda's policy. It is that of a command for any
// service, except that a tag, and not a name, admits a change to a group.
// Only a group that is released in place, and so never tagged, goes by its name.
func ForStack(stack StackScope) Policy {
	s := Scope{
		Needs:   orchestrator.Needs{Features: Features, Roles: stack.Roles, InPlace: stack.InPlace},
		Table:   stack.Table,
		Region:  stack.Region,
		Account: stack.Account,
	}
	policy := For(s)
	var statements []Statement
	for _, statement := range policy.Statement {
		switch statement.Sid {
		case "KeepRecords":
			statement.Action = without(statement.Action, "dynamodb:CreateTable", "dynamodb:UpdateContinuousBackups")
		case "Detach":
			statement.Resource = []string{stack.StateMachine}
		case "KeepSignIns":
			if statement.Resource = stack.UserPools; len(stack.UserPools) == 0 {
				continue
			}
		case "ChangeGroups":
			statements = append(statements, s.byTag(statement)...)
			continue
		}
		statements = append(statements, statement)
	}
	named := writer{Scope: s}
	named.allow("ReadParameters", stack.Parameters, nil, grant{always, "ssm", "GetParameters"})
	if len(stack.Topics) > 0 {
		named.allowTopics("Elsewhere", stack.Topics)
	}
	statements = append(statements, named.statements...)
	if stack.Metrics {
		statements = append(statements, stackMetrics(stack.Region, stack.Account)...)
	}
	serviceLinked := "arn:*:iam::" + stack.Account + ":role/aws-service-role/autoscaling.amazonaws.com/*"
	policy.Statement = append(
		statements,
		Statement{"PassServiceLinkedRole", "Allow", []string{"iam:PassRole"}, []string{serviceLinked},
			passedTo(autoScaling)},
		// Each of these says itself, in its trust policy, which stacks may.
		Statement{
			"RunFleetsInOtherStacks",
			"Allow",
			[]string{"sts:AssumeRole"},
			[]string{"arn:*:iam::*:role" + StackRolePath + "*"},
			nil,
		},
	)
	return policy
}

func (s Scope) byTag(byName Statement) []Statement {
	anyGroup := s.arns("autoscaling", "autoScalingGroup:*:autoScalingGroupName/*")
	has := func(key string) Condition { return Condition{"StringLike": {key: {"*"}}} }
	actions := func(names string) (prefixed []string) {
		for name := range strings.FieldsSeq(names) {
			prefixed = append(prefixed, "autoscaling:"+name)
		}
		return prefixed
	}
	const tag = "autoscaling:ResourceTag/cutover:"
	return []Statement{
		{
			"CreateGroups",
			"Allow",
			actions("CreateAutoScalingGroup CreateOrUpdateTags"),
			byName.Resource,
			has("aws:RequestTag/cutover:service"),
		},
		{
			"ChangeOwnGroups",
			"Allow",
			without(byName.Action, actions("CreateAutoScalingGroup DeleteTags")...),
			anyGroup,
			has(tag + "service"),
		},
		{
			"ChangeHandedOverGroups",
			"Allow",
			actions("AttachTrafficSources " + foreignWrites + " DeleteTags"),
			anyGroup,
			has(tag + "handed-over"),
		},
		{"RemoveFamilyGroups", "Allow", actions(foreignWrites), anyGroup, has(tag + "family")},
		{
			"DeleteRetiredGroups",
			"Allow",
			actions("CompleteLifecycleAction DeleteAutoScalingGroup"),
			anyGroup,
			has(tag + "retired"),
		},
	}
}
