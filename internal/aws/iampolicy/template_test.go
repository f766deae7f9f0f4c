package iampolicy

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the Lambda's policy into template.yaml")

const (
	template  = "../../../template.yaml"
	writtenBy = ", written by: go test ./internal/aws/iampolicy -update\n"
)

func TestTheTemplateHasThePolicyThatTheScenariosRunUnder(t *testing.T) {
	data, err := os.ReadFile(template)
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	if !strings.Contains(text, "Path: "+StackRolePath+"\n") {
		t.Errorf("the function's role must have the path %s, or no other stack may assume it", StackRolePath)
	}
	if !strings.Contains(text, "- !Ref GroupsPolicy\n") {
		t.Error("the function's role lacks GroupsPolicy")
	}
	inline, managed := partsOf(StackScope{
		Region: "${AWS::Region}", Account: "${AWS::AccountId}", Table: "${TableName}",
		Roles: []string{"!Ref PassableRoles"}, UserPools: []string{"!Ref UserPools"},
		Parameters: []string{"!Ref ImageParameters"}, Topics: []string{"!Ref OtherTopics"},
		StateMachine: "arn:*:states:${AWS::Region}:${AWS::AccountId}:stateMachine:cutover-${TableName}",
	})
	want := withBlock(t, text, "# From here to Outputs", asTemplate(inline))
	want = withBlock(t, want, "# From here to the empty line", outerIndent.ReplaceAllString(asTemplate(managed), ""))
	if *update {
		if err := os.WriteFile(template, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, text); diff != "" {
		t.Errorf("run this test with -update (-want +got):\n%s", diff)
	}
}

// outerIndent is how much deeper the statements of an inline policy are than those of a managed one.
var outerIndent = regexp.MustCompile(`(?m)^    `)

// withBlock replaces the lines between a comment and the next empty line.
func withBlock(t *testing.T, text, comment, block string) string {
	t.Helper()
	before, rest, _ := strings.Cut(text, comment+writtenBy)
	_, after, found := strings.Cut(rest, "\n\n")
	if !found {
		t.Fatalf("the template has lost the comment %q", comment)
	}
	return before + comment + writtenBy + block + "\n" + after
}

// managedStatements are in GroupsPolicy. None of them grows with a parameter.
var managedStatements = regexp.MustCompile(`^Read$|(Create|Own|HandedOver|Family|Retired)Groups$|Failed$`)

func partsOf(scope StackScope) (inline, managed Policy) {
	whole := ForStack(scope)
	inline.Version, managed.Version = whole.Version, whole.Version
	for _, statement := range whole.Statement {
		if managedStatements.MatchString(statement.Sid) {
			managed.Statement = append(managed.Statement, statement)
		} else {
			inline.Statement = append(inline.Statement, statement)
		}
	}
	return inline, managed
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

// The partition, the region and the table have the longest names there are.
func TestTheLambdasPolicyFitsARole(t *testing.T) {
	// IAM's limit is for all of a role's inline policies, and does not count white space.
	const limit, otherPolicy, roles = 10240, 900, 30
	const partition, region, account = "arn:aws-us-gov:", "ap-southeast-2", "111122223333"
	const here = ":" + region + ":" + account + ":"
	scope := StackScope{Region: region, Account: account, Table: strings.Repeat("t", 72)}
	scope.StateMachine = partition + "states" + here + "stateMachine:cutover-" + scope.Table
	// Each name differs, since a policy leaves out repeats.
	for i := range 2 {
		scope.UserPools = append(scope.UserPools,
			fmt.Sprintf("%scognito-idp%suserpool/%s_%09d", partition, here, region, i))
		scope.Parameters = append(scope.Parameters, fmt.Sprintf("%sssm%sparameter/%020d", partition, here, i))
		scope.Topics = append(scope.Topics, fmt.Sprintf("%ssns%s%020d", partition, here, i))
	}
	for i := range roles {
		scope.Roles = append(scope.Roles, fmt.Sprintf("%siam::%s:role/%040d", partition, account, i))
	}
	sizeOf := func(policy Policy) int {
		document, _ := json.Marshal(policy)
		return len(strings.ReplaceAll(string(document), "arn:*:", partition))
	}
	inline, managed := partsOf(scope)
	if size := sizeOf(inline); size > limit-otherPolicy {
		t.Errorf("with %d roles it has %d characters, and there is room for %d", roles, size, limit-otherPolicy)
	}
	if size := sizeOf(managed); size > ManagedSize {
		t.Errorf("GroupsPolicy has %d characters, and there is room for %d", size, ManagedSize)
	}
}
