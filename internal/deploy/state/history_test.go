package state

import (
	"testing"

	"github.com/cutover/cutover/orchestrator"
)

func TestTheVersionOfAnOlderBuildsReleaseIsWorkedOut(t *testing.T) {
	const (
		deploy, rollback = orchestrator.KindDeploy, orchestrator.KindRollback

		owners = `"source":{"id":"lt-web","version":"2"}`
		copied = `"source":{"id":"lt-copy","version":"1"}`
		copies = `"copy":{"image":"ami-2","origin":"lt-web:2","ref":{"id":"lt-copy","version":"1"}}`
	)
	oldestFirst := []struct {
		what                  string
		kind                  orchestrator.Kind
		label, template, work string
		want                  string
	}{
		{"the owner's template", deploy, "ami-1 (template web:2)", "web", owners, "web:2 ami-1"},
		{"a copy", deploy, "ami-2", "", owners + "," + copies, "web:2 ami-2"},
		{"what blue ran", deploy, "ami-2", "", copied + `,"was":{"template":"lt-web:2"}`, "web:2 ami-2"},
		{"an earlier copy", rollback, "ami-2", "lt-copy:1", copied, "web:2 ami-2"},
		{"a kept group", rollback, "ami-0", "lt-other:7", "", "lt-other:7 ami-0"},
		{"only an AMI", deploy, "ami-3", "", "", " ami-3"},
		{"a damaged record", deploy, "ami-4", "", `"source":[]`, ""},
		{"a removal", orchestrator.KindDestroy, "", "", "", ""},
	}
	var history []*orchestrator.Release
	for _, c := range oldestFirst {
		history = append([]*orchestrator.Release{{
			Spec: orchestrator.Spec{LaunchTemplate: c.template},
			Plan: orchestrator.Plan{Kind: c.kind, Version: c.label},
			Work: []byte("{" + c.work + "}"),
		}}, history...)
	}
	FillVersions(history)
	for i, c := range oldestFirst {
		got := ""
		if runs := history[len(history)-1-i].Runs; runs != nil {
			got = runs.Template() + " " + runs.AMI
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.what, got, c.want)
		}
	}
}
