package iampolicy

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cutover/cutover/metric"
)

func TestAPolicyAllowsJustWhatItsMetricsRead(t *testing.T) {
	const here, secret = ":eu-west-1:111122223333:", "arn:aws:secretsmanager:us-east-1:444455556666:secret:shared"
	for _, c := range []struct {
		source metric.Source
		want   string
	}{
		{metric.Source{TokenEnv: "TOKEN"}, ""},
		{metric.Source{Provider: metric.CloudWatch}, "cloudwatch:GetMetricData *"},
		{metric.Source{Secret: "ssm:/team/token"}, "ssm:GetParameter arn:*:ssm" + here + "parameter/team/token"},
		{
			metric.Source{Secret: "secretsmanager:team/token"},
			"secretsmanager:GetSecretValue arn:*:secretsmanager" + here + "secret:team/token-??????",
		},
		{
			metric.Source{Secret: "secretsmanager:" + secret},
			"secretsmanager:GetSecretValue " + secret + " " + secret + "-??????",
		},
		{
			metric.Source{SigV4: true, URL: "https://aps-workspaces.us-east-2.amazonaws.com/workspaces/ws-1a/"},
			"aps:QueryMetrics arn:*:aps:us-east-2:111122223333:workspace/ws-1a",
		},
		{metric.Source{SigV4: true, URL: "https://proxy.example"}, "aps:QueryMetrics arn:*:aps" + here + "workspace/*"},
	} {
		scope := Scope{Region: "eu-west-1", Account: "111122223333", ReadOnly: true}
		AddMetrics(&scope.Needs, []metric.Definition{{Source: c.source}})
		var got []string
		for _, statement := range For(scope).Statement {
			for _, action := range statement.Action {
				if readsMetrics.MatchString(action) {
					got = append(append(got, action), statement.Resource...)
				}
			}
		}
		if diff := cmp.Diff(c.want, strings.Join(got, " ")); diff != "" {
			t.Errorf("%+v (-want +got):\n%s", c.source, diff)
		}
	}
}

var readsMetrics = regexp.MustCompile(`^(aps:.*|secretsmanager:.*|ssm:GetParameter|cloudwatch:GetMetricData)$`)

func TestTheTemplateAllowsTheMetricsThatTheScenariosRead(t *testing.T) {
	text, err := os.ReadFile(template)
	if err != nil {
		t.Fatal(err)
	}
	want := asTemplate(Policy{Statement: stackMetrics("${AWS::Region}", "${AWS::AccountId}")})
	want = regexp.MustCompile(`(?m)^    `).ReplaceAllString(want, "")
	if !strings.Contains(string(text), "        Statement:\n"+want+"\n") {
		t.Errorf("give MetricsPolicy in the template these statements:\n%s", want)
	}
	if !strings.Contains(string(text), "- !Ref MetricsPolicy\n") {
		t.Error("the function's role lacks MetricsPolicy")
	}
}

func TestTheLambdaReadsOnlySecretsUnderItsPrefix(t *testing.T) {
	for secret, want := range map[string]bool{
		"secretsmanager:cutover/metrics/a": true, "ssm:/cutover/metrics/a": true,
		"ssm:arn:aws:ssm:eu-west-1:111122223333:parameter/cutover/metrics/a": true,
		"secretsmanager:team/cutover/metrics/a":                              false,
		"secretsmanager:/cutover/metrics/a":                                  false,
		"ssm:/cutover/metricsa":                                              false,
	} {
		if LambdaMayRead(secret) != want {
			t.Errorf("%s: want %t", secret, want)
		}
	}
}
