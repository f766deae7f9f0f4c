package iampolicy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the Lambda's policy into template.yaml")

const (
	template      = "../../../template.yaml"
	generatedFrom = "written by: go test ./internal/aws/iampolicy -update\n"
	generatedTo   = "\nOutputs:\n"
)

func TestTheTemplateHasThePolicyThatTheScenariosRunUnder(t *testing.T) {
	text, err := os.ReadFile(template)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(text), generatedFrom)
	got, after, found := strings.Cut(rest, generatedTo)
	if !found {
		t.Fatal("the template has lost the comment that starts the policy, or its Outputs")
	}
	if !strings.Contains(before, "Path: "+StackRolePath+"\n") {
		t.Errorf("the function's role must have the path %s, or no other stack may assume it", StackRolePath)
	}
	want := asTemplate(inlinePart(StackScope{
		Region: "${AWS::Region}", Account: "${AWS::AccountId}", Table: "${TableName}",
		Roles: []string{"!Ref PassableRoles"}, UserPools: []string{"!Ref UserPools"},
		Parameters: []string{"!Ref ImageParameters"}, Topics: []string{"!Ref OtherTopics"},
		StateMachine: "arn:*:states:${AWS::Region}:${AWS::AccountId}:stateMachine:cutover-${TableName}",
	}))
	if *update {
		if err := os.WriteFile(template, []byte(before+generatedFrom+want+generatedTo+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("run this test with -update (-want +got):\n%s", diff)
	}
}

// isForFailed marks the statements that the template has in a policy of their own, since the role's is nearly full.
func isForFailed(s Statement) bool { return strings.HasSuffix(s.Sid, "Failed") }

func inlinePart(scope StackScope) Policy {
	policy := ForStack(scope)
	policy.Statement = slices.DeleteFunc(policy.Statement, isForFailed)
	return policy
}

func TestTheTemplateAllowsOnFailedInstancesWhatTheScenariosRunUnder(t *testing.T) {
	text, err := os.ReadFile(template)
	if err != nil {
		t.Fatal(err)
	}
	policy := ForStack(StackScope{Region: "${AWS::Region}", Account: "${AWS::AccountId}"})
	policy.Statement = slices.DeleteFunc(policy.Statement, func(s Statement) bool { return !isForFailed(s) })
	want := regexp.MustCompile(`(?m)^    `).ReplaceAllString(asTemplate(policy), "")
	if want == "" || !strings.Contains(string(text), "Statement:\n"+want+"\n") {
		t.Errorf("give FailedInstancesPolicy in the template these statements:\n%s", want)
	}
	if !strings.Contains(string(text), "- !Ref FailedInstancesPolicy\n") {
		t.Error("the function's role lacks FailedInstancesPolicy")
	}
}

// The template builds these statements' resources from a parameter, so they are written by hand.
func TestTheTemplateAllowsInPlaceWhatTheScenariosRunUnder(t *testing.T) {
	text, err := os.ReadFile(template)
	if err != nil {
		t.Fatal(err)
	}
	_, rest, _ := strings.Cut(string(text), "  InPlacePolicy:\n")
	policy, _, _ := strings.Cut(rest, "  FunctionRole:\n")
	var got, want []string
	for _, match := range regexp.MustCompile(`(?m)- (?:Sid: (\w+)|(\w+:\w+))$`).FindAllStringSubmatch(policy, -1) {
		got = append(got, match[1]+match[2])
	}
	for _, statement := range ForStack(StackScope{InPlace: []string{"web"}}).Statement {
		if strings.HasSuffix(statement.Sid, "InPlace") {
			want = append(append(want, statement.Sid), statement.Action...)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(want) == 0 {
		t.Errorf("change InPlacePolicy in the template (-want +got):\n%s", diff)
	}
}

// optionalStatements are left out while the stack's parameter is none.
var optionalStatements = map[string]string{
	"KeepSignIns": "UserPools", "ReadParameters": "ImageParameters",
	"NotifyElsewhere": "OtherTopics", "EncryptNotificationsElsewhere": "OtherTopics",
}

var (
	wholeParameter = regexp.MustCompile(`\["(!Ref \w+)"\]`)
	arnInCondition = regexp.MustCompile(`"arn:\*(:[^"]+)"`)
)

func conditionAsTemplate(condition Condition) string {
	data, _ := json.Marshal(condition)
	text := strings.NewReplacer(`":`, `": `, `",`, `", `).Replace(string(data))
	text = wholeParameter.ReplaceAllString(text, "$1")
	return arnInCondition.ReplaceAllString(text, `!Sub "arn:$${AWS::Partition}$1"`)
}

func asTemplate(policy Policy) string {
	var out strings.Builder
	for _, statement := range policy.Statement {
		indent := strings.Repeat(" ", 14)
		line := func(format string, values ...any) { fmt.Fprintf(&out, indent+format+"\n", values...) }
		parameter, optional := optionalStatements[statement.Sid]
		if optional {
			line("- !If")
			indent += "  "
			line("- Has%s", parameter)
		}
		line("- Sid: %s", statement.Sid)
		line("  Effect: %s", statement.Effect)
		line("  Action:")
		for _, action := range statement.Action {
			line("    - %s", action)
		}
		if strings.HasPrefix(statement.Resource[0], "!Ref") {
			line("  Resource: %s", statement.Resource[0])
		} else {
			line("  Resource:")
			for _, resource := range statement.Resource {
				if strings.HasPrefix(resource, "arn:") {
					line("    - !Sub %s", strings.Replace(resource, "arn:*:", "arn:${AWS::Partition}:", 1))
				} else {
					line("    - %q", resource)
				}
			}
		}
		if len(statement.Condition) > 0 {
			line("  Condition: %s", conditionAsTemplate(statement.Condition))
		}
		if optional {
			line("- !Ref AWS::NoValue")
		}
	}
	return out.String()
}

func TestTheLambdasPolicyFitsARole(t *testing.T) {
	// IAM's limit is for all of a role's inline policies, and does not count white space.
	const limit, otherPolicy = 10240, 700
	scope := StackScope{Region: "ap-southeast-2", Account: "111122223333", Table: strings.Repeat("t", 72)}
	scope.StateMachine = "arn:aws:states:ap-southeast-2:111122223333:stateMachine:cutover-" + scope.Table
	scope.UserPools = []string{"arn:aws:cognito-idp:ap-southeast-2:111122223333:userpool/ap-southeast-2_AbCdEfGhI"}
	scope.Parameters = []string{"arn:aws:ssm:ap-southeast-2:111122223333:parameter/images/*"}
	scope.Topics = []string{"arn:aws:sns:ap-southeast-2:444455556666:releases"}
	for range 20 {
		scope.Roles = append(scope.Roles, "arn:aws:iam::111122223333:role/"+strings.Repeat("r", 40))
	}
	document, _ := json.Marshal(inlinePart(scope))
	if size := len(strings.ReplaceAll(string(document), "arn:*:", "arn:aws:")); size > limit-otherPolicy {
		t.Errorf("with 20 roles it has %d characters, and there is room for %d", size, limit-otherPolicy)
	}
}
