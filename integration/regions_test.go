//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestARollbackTakesBackOnlyTheRegionThatWentLive(t *testing.T) {
	aws := startSandbox(t, "--regions eu-west-1,us-east-1")
	file := filepath.Join(t.TempDir(), "cutover.yaml")
	const content = `services:
  web:
    region: [eu-west-1, us-east-1]
    bake: 1s
    settle: 3s
    hook: ['before=test "$CUTOVER_GREEN_REGION" = eu-west-1']
`
	if err := os.WriteFile(file, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
	run := func(line string, exit int, wanted ...string) {
		t.Helper()
		output := aws.start(t, line+" --yes -f "+file).exits(exit)
		for _, want := range wanted {
			if !strings.Contains(output, want) {
				t.Errorf("%s: no %q in:\n%s", line, want, output)
			}
		}
	}
	run("deploy web --ami name:web-1.1", 3, "web in eu-west-1 now runs web-1.1", "web in us-east-1 now runs ami-old")
	run("rollback web", 0, "us-east-1: nothing to do: release 2 has already been rolled back",
		"web in eu-west-1 now runs web-1.0")
	run("rollback web --to 2", 2, "eu-west-1 is at release 3, us-east-1 is at release 2")
	run("rollback web --release 2", 0, "eu-west-1: nothing to roll back", "us-east-1: nothing to roll back")
	if got := aws.counts(t); len(got.Groups) != 2 || got.Failed > 0 || got.Sent == 0 {
		t.Errorf("got %+v, want a group in each region and no failed request", got)
	}
}
