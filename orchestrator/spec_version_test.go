package orchestrator

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestWhatToShipIsCheckedBeforeAnyRead(t *testing.T) {
	ami := func(text string) func(*Spec) { return func(s *Spec) { s.AMI = text } }
	tags := func(tags ...string) func(*Spec) { return func(s *Spec) { s.Tags = tags } }
	for _, test := range []struct {
		change func(*Spec)
		want   string
	}{
		{ami("name:web 1.*"), ""},
		{ami("tag:Stage=a=b"), ""},
		{ami("resolve:ssm:arn:aws:ssm:us-east-1:111122223333:parameter/web/ami:3"), ""},
		{ami("web-*"), "or name:PATTERN"},
		{ami("name: "), "is not an AMI ID"},
		{ami("name:" + strings.Repeat("x", 256)), "is not an AMI ID"},
		{ami("tag:Stage"), "is not an AMI ID"},
		{ami("tag:Stage="), "is not an AMI ID"},
		{ami("resolve:ssm:"), "is not an AMI ID"},
		{ami("resolve:ssm:/web/*"), "is not an AMI ID"},
		{func(s *Spec) { s.AMIOwners = []string{"self", "amazon", "044455556666"} }, ""},
		{func(s *Spec) { s.AMIOwners = []string{"aws-marketplace"} }, "12 digits"},
		{func(s *Spec) { s.AMIOwners = []string{""} }, "12 digits"},
		{func(s *Spec) { s.InstanceType = "large" }, "is not an instance type"},
		{tags("Empty=", "a=b=c", " a = b=c\r\n", "", strings.Repeat("é", 128)+"="+strings.Repeat("é", 256)), ""},
		{tags("Team"), "is not KEY=VALUE"},
		{tags("=shop"), "is not KEY=VALUE"},
		{tags(strings.Repeat("k", 129) + "=v"), "up to 128"},
		{tags("k=" + strings.Repeat("v", 257)), "up to 256"},
		{tags("k=a\x1bb"), "control characters"},
		{tags("AWS:k=v"), "AWS reserves"},
		{tags("cutover:service=api"), "cutover knows"},
		{tags("k=1", "k=2"), "two values"},
		{tags(slices.Repeat([]string{"k=v"}, MostTags+1)...), "at most"},
	} {
		spec := NewSpec("web")
		test.change(&spec)
		_, err := spec.prepared()
		refusedAsWanted := errors.Is(err, ErrRefused) && test.want != "" && strings.Contains(err.Error(), test.want)
		if !refusedAsWanted && (err != nil || test.want != "") {
			t.Errorf("%q %q %q: got %v, want %q", spec.AMI, spec.AMIOwners, spec.Tags, err, test.want)
		}
	}
}
