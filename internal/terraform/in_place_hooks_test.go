package terraform

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnApplyInPlaceRunsTheHooksOfItsRelease(t *testing.T) {
	onModel(t, "", commonShapes[:1], func(m *model) {
		log := filepath.Join(m.TempDir(), "log")
		note := `echo $CUTOVER_HOOK_STAGE $CUTOVER_GREEN_AMI >> "` + log + `"`
		m.spec.Hooks = []string{"before=exit 1", "rolled-back=" + note}
		m.releases("ami-new", 3, "the before hook failed", "The rest of the plan was not applied")
		m.serves("app0", "ami-old")

		m.spec.Hooks = []string{"before=" + note, "healthy=" + note, "live=" + note}
		m.releases("ami-new", 0)
		m.isLive("ami-new")
		const want = "rolled-back ami-new\nbefore ami-new\nhealthy ami-new\nlive ami-new\n"
		if ran, _ := os.ReadFile(log); string(ran) != want {
			m.Errorf("the hooks wrote %q, want %q", ran, want)
		}
	})
}
