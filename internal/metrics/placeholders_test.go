package metrics

import (
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/cutover/cutover/metric"
)

var web2 = metric.Subject{
	Group: "Web.v2", Instances: []string{"i-0a", "i-0b"}, Addresses: []string{"10.0.0.1", "10.0.0.2"},
	TargetGroups:  []string{"arn:aws:elasticloadbalancing:us-east-1:1:targetgroup/web/12"},
	LoadBalancers: []string{"arn:aws:elasticloadbalancing:us-east-1:1:loadbalancer/app/web/34"},
}

var promQL, datadogTags, expressions = prometheus{}.write, datadog{}.write, cloudWatch{}.write

type writer = func(string, values) (string, error)

func TestPlaceholdersAreWrittenForTheirPlace(t *testing.T) {
	for _, c := range []struct {
		write             writer
		group, text, want string
	}{
		{promQL, "", `x{g="{{group}}",h=~"{{ group }}"}`, `x{g="Web.v2",h=~"(Web\\.v2)"}`},
		{promQL, "", `x{i !~ "{{addresses}}:9100"}`, `x{i !~ "(10\\.0\\.0\\.1|10\\.0\\.0\\.2):9100"}`},
		{promQL, "", "x{i=~`{{addresses}}`}", "x{i=~`(10\\.0\\.0\\.1|10\\.0\\.0\\.2)`}"},
		{promQL, "", `x{t="{{target_group}}",l="{{load_balancer}}"}`, `x{t="targetgroup/web/12",l="app/web/34"}`},
		{promQL, "a\nb", "# it's {{group}}\nx{a=\"\\\"\",g=\"{{group}}\"}", "# it's \nx{a=\"\\\"\",g=\"a\\nb\"}"},
		{promQL, `"} or x{a='\`, `x{g="{{group}}",h='{{group}}'}`, `x{g="\"} or x{a='\\",h='"} or x{a=\'\\'}`},
		{promQL, "{{instances}}", `x{g="{{group}}"}`, `x{g="{{instances}}"}`},
		{datadogTags, "", `sum:x{g:{{group}}}`, `sum:x{g:web.v2}`},
		{datadogTags, "", `sum:x{a:b AND host IN ({{instances}})}`, `sum:x{a:b AND host IN (i-0a,i-0b)}`},
		{datadogTags, "a} OR *,__B!", `sum:x{g:{{group}}}`, `sum:x{g:a_or_b}`},
		{expressions, "", `SEARCH('I={{instances}}', 'Sum')`, `SEARCH('I=("i-0a" OR "i-0b")', 'Sum')`},
		{expressions, "", `SEARCH('A="b" T={{target_group}}')`, `SEARCH('A="b" T="targetgroup/web/12"')`},
		{expressions, `a" OR (b\`, `SEARCH('{{group}} "{{group}}"')`, `SEARCH('"a\" OR \(b\\" "a\" OR \(b\\"')`},
		{expressions, `a"(`, `SELECT X FROM "N" WHERE G = '{{group}}'`, `SELECT X FROM "N" WHERE G = 'a"('`},
	} {
		subject := web2
		if c.group != "" {
			subject.Group = c.group
		}
		if got, err := fill(c.text, subject, c.write); got != c.want {
			t.Errorf("%s\n got %s, %v\nwant %s", c.text, got, err, c.want)
		}
	}
}

func TestAPlaceholderThatCannotBeWrittenIsRefused(t *testing.T) {
	for _, c := range []struct {
		write             writer
		group, text, want string
	}{
		{promQL, "g", `x{g={{group}}}`, "outside quotes"},
		{promQL, "g", `x{i="{{instances}}"}`, "match it with =~"},
		{promQL, "a`", "x{g=`{{group}}`}", "backtick"},
		{promQL, "g", `x{g="{{colour}}"}`, "no placeholder"},
		{promQL, "g", "x\x00", "NUL"},
		{datadogTags, "g", `sum:x{host:{{instances}}}`, "host IN ({{instances}})"},
		{datadogTags, "**", `sum:x{g:{{group}}*}`, "nothing that a Datadog tag can hold"},
		{expressions, "g", `SUM({{group}})`, "outside a search"},
		{expressions, "g", `SEARCH('I="{{instances}}"')`, "take away the double quotes"},
		{expressions, "a'", `SEARCH('G={{group}}')`, "cannot hold"},
		{expressions, `a\`, `SELECT X WHERE G = '{{group}}'`, "cannot hold"},
		{expressions, "g", `SELECT X WHERE I = '{{instances}}'`, "use SEARCH"},
	} {
		_, err := fill(c.text, metric.Subject{Group: c.group, Instances: []string{"i-0a"}}, c.write)
		wantError(t, err, metric.ErrMalformed, c.want)
	}
}

func TestNoQueryIsSentWithAnEmptyPlaceholder(t *testing.T) {
	b := newBench(answering(200, oneSample))
	for name, kind := range map[string]error{
		"instances": metric.ErrUnavailable, "addresses": metric.ErrUnavailable,
		"group": metric.ErrMalformed, "target_group": metric.ErrMalformed, "load_balancer": metric.ErrMalformed,
	} {
		query := promQuery(`x{a=~"{{` + name + `}}.*"}`)
		query.Subject.Addresses = []string{""}
		_, err := b.Latest(t.Context(), query, noon)
		wantError(t, err, kind, name)
	}
	if len(b.sent) > 0 {
		t.Errorf("%d were sent", len(b.sent))
	}
}

func TestAnyNameMatchesItselfAloneInPromQL(t *testing.T) {
	signs := []rune("ab.*|()[]{}\\\"'`#$^+? \né")
	random := rand.New(rand.NewPCG(1, 2))
	name := func() (text string) {
		for range 1 + random.IntN(4) {
			text += string(signs[random.IntN(len(signs))])
		}
		return text
	}
	for range 2000 {
		group, other := name(), name()
		filled, _ := fill(`~"{{group}}"`, metric.Subject{Group: group}, promQL)
		pattern, err := strconv.Unquote(strings.TrimPrefix(filled, "~"))
		if err != nil {
			t.Fatalf("%s is not one string", filled)
		}
		whole := regexp.MustCompile("^(?s:" + pattern + ")$")
		if !whole.MatchString(group) || whole.MatchString(other) != (other == group) {
			t.Fatalf("%s matches the wrong names", filled)
		}
	}
}
