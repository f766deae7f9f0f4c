package report

import (
	"regexp"
	"testing"

	"github.com/cutover/cutover"
	"github.com/cutover/cutover/orchestrator"
)

func TestOnlyAJobsAddressBecomesALink(t *testing.T) {
	const message = "<a href=x>\r\n```\r\n[a](https://example.com) @team \x1b[2J"
	release := failedRelease("web")
	release.Actor = &cutover.Actor{ARN: "ann", Message: message, Commit: "abc1234", Job: "https://ci.example.com/1"}
	release.Decisions = []orchestrator.Decision{{
		Action: orchestrator.ActionApproved, Share: new(10),
		Actor: cutover.Actor{ARN: message, Commit: message, Job: "javascript:alert(1)"},
	}}
	report := OfRelease(release, start)
	page, summary := must(report.HTML()), must(report.Markdown())
	contains(t, page, `<a href="https://ci.example.com/1"`, "&lt;a href=x&gt;\n```\n", "Approved at 10%", "abc1234")
	contains(t, summary, "[the job](<https://ci.example.com/1>)", "````text\n<a href=x>\n```\n", "Approved at 10%")
	if links := regexp.MustCompile("<a |\x1b").FindAll(page, -1); len(links) != 1 {
		t.Errorf("the page has %q", links)
	}
	prose := regexp.MustCompile("(?ms)^````text$.*?^````$").ReplaceAll(summary, nil)
	if links := regexp.MustCompile("<a |[^\\\\]\\]\\(|@team|\x1b").FindAll(prose, -1); len(links) != 1 {
		t.Errorf("%q is markup in:\n%s", links, prose)
	}
}
