package iampolicy

import (
	"fmt"
	"path"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cutover/cutover/orchestrator"
)

func TestAParametersARNHasNoVersionOrLabel(t *testing.T) {
	const shared = "arn:aws:ssm:eu-west-1:444455556666:parameter/golden"
	scope := Scope{Region: "eu-west-1", Account: "111122223333"}
	for reference, want := range map[string]string{
		"golden":             "arn:*:ssm:eu-west-1:111122223333:parameter/golden",
		"/web/image:7":       "arn:*:ssm:eu-west-1:111122223333:parameter/web/image",
		"/web/*":             "arn:*:ssm:eu-west-1:111122223333:parameter/web/*",
		"/aws/service/linux": "arn:*:ssm:eu-west-1::parameter/aws/service/linux",
		shared:               shared,
		shared + ":prod":     shared,
	} {
		if got := scope.parameterARN(reference); got != want || !IsParameter(reference) {
			t.Errorf("%s: got %s, and IsParameter says %t", reference, got, IsParameter(reference))
		}
	}
	for _, text := range []string{"", "*", "/*", "/", "/?*", "arn:aws:ssm:*:*:parameter/*", "arn:aws:ssm:*:*:*", "arn:x"} {
		if IsParameter(text) {
			t.Errorf("%q passes for a parameter", text)
		}
	}
}

func TestAServicesPolicyCoversItsNextThousandGroups(t *testing.T) {
	for _, next := range []int{1, 999, 1000, 4321, 8999, 9000} {
		scope := Scope{Service: "web", Needs: orchestrator.Needs{Number: next}}
		for _, number := range []int{1, max(next-1000, 1), next, next + 1000} {
			name := fmt.Sprintf("web-v%03d", number)
			matches := func(pattern string) bool { is, _ := path.Match(pattern, name); return is }
			if !slices.ContainsFunc(scope.numberedGroups(), matches) {
				t.Errorf("the policy printed at %d lacks %s", next, name)
			}
		}
	}
}

func TestThePolicyForAnyServiceFitsAManagedPolicy(t *testing.T) {
	all := []string{"*"}
	policy := For(Scope{
		Needs: orchestrator.Needs{Features: UsualFeatures(), Roles: all, HandedOver: all, InPlace: all},
		Table: "cutover", Region: "ap-southeast-2", Account: "111122223333", AlsoReplaces: true,
	})
	if size := policy.Shortened().Size(); size > ManagedSize {
		t.Errorf("it has %d characters", size)
	}
	if diff := cmp.Diff(grantsOf(policy), grantsOf(policy.Shortened())); diff != "" {
		t.Errorf("the shortened policy allows something else:\n%s", diff)
	}
}

func grantsOf(policy Policy) (grants []string) {
	for _, s := range policy.Statement {
		for _, action := range s.Action {
			grants = append(grants, fmt.Sprint(s.Effect, action, s.Resource, s.Condition))
		}
	}
	return distinct(grants)
}
