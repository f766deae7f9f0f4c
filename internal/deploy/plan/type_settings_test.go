package plan

import (
	"strings"
	"testing"

	"github.com/cutover/cutover/cloud"
)

func TestSettingsThatMayNotFitAnotherType(t *testing.T) {
	for _, c := range []struct{ field, instanceType, want string }{
		{"CreditSpecification", "m7i.large", "CPU credits"},
		{"CreditSpecification", "trn1.2xlarge", "CPU credits"},
		{"CreditSpecification", "t3a.large", ""},
		{"CpuOptions", "t3.2xlarge", "CPU options"},
		{"CpuOptions", "t3.micro", ""},
		{"CpuOptions", "", ""},
		{"KeyName", "m7i.large", ""},
	} {
		template := cloud.Template{Type: "t3.micro", Fields: map[string]string{c.field: "set"}}
		if got, _, _ := strings.Cut(strings.Join(misfits(template, c.instanceType), ""), ","); got != c.want {
			t.Errorf("%s on %q: got %q, want %q", c.field, c.instanceType, got, c.want)
		}
	}
}
