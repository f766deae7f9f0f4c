package terraform

import "testing"

func TestTwoGroupsOfOneServiceAreRefusedBeforeAnyChange(t *testing.T) {
	latest := shape{version: "latest_version"}
	onModel(t, "", []shape{latest, latest}, func(m *model) {
		m.service = "web"
		m.onCall = func(what string) {
			if what == "apply" {
				m.Error("a part of the plan was applied")
			}
		}
		m.releases("ami-new", 2, "are both the service web", "--target")
	})
}
