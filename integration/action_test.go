//go:build integration

package integration

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"
)

type actionFile struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []yaml.Node }
}

func readAction(t *testing.T) (action actionFile) {
	if err := yaml.Unmarshal([]byte(read(t, "../action.yml")), &action); err != nil {
		t.Fatal(err)
	}
	return action
}

func put(t *testing.T, file, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(file, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
}

// actionlint reads an action only for a workflow that uses it, and then not its steps.
// So the example is pointed at this action, and the action's steps are made a workflow too.
func TestTheActionAndTheWorkflowPassActionlint(t *testing.T) {
	dir, action := t.TempDir(), readAction(t)
	put(t, dir+"/action.yml", read(t, "../action.yml"))
	example := strings.ReplaceAll(read(t, "../docs/github-actions.yml"), "your-org/cutover@main", "./")
	put(t, dir+"/.github/workflows/example.yml", example)
	inputs := map[string]any{}
	for name := range action.Inputs {
		inputs[name] = map[string]string{"type": "string"}
	}
	steps, err := yaml.Marshal(map[string]any{
		"on":   map[string]any{"workflow_call": map[string]any{"inputs": inputs}},
		"jobs": map[string]any{"steps": map[string]any{"runs-on": "ubuntu-latest", "steps": action.Runs.Steps}},
	})
	if err != nil {
		t.Fatal(err)
	}
	put(t, dir+"/.github/workflows/steps.yml", string(steps))
	lint := nowhere.command(t, "sh", "-c", `git init -q && "$0"`, need(t, "actionlint"))
	lint.Dir = dir
	launch(t, lint).exits(0)
}

// job plays the part of GitHub's runner for the action's shell steps.
type job struct {
	t       *testing.T
	aws     account
	dir     string
	archive map[string]string
}

// newJob serves an archive of the binary under test.
func newJob(t *testing.T, aws account) *job {
	need(t, "shasum")
	dir := t.TempDir()
	launch(t, nowhere.command(t, "sh", "-c", `tar -c -C "$0" cutover | gzip -1 > "$1/cutover.tar.gz"`,
		filepath.Dir(binary), dir)).exits(0)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	t.Cleanup(server.Close)
	checksum := fmt.Sprintf("%x", sha256.Sum256([]byte(read(t, dir+"/cutover.tar.gz"))))
	return &job{t, aws, dir, map[string]string{"url": server.URL + "/cutover.tar.gz", "sha256": checksum}}
}

var inputReference = regexp.MustCompile(`\$\{\{ inputs\.([\w-]+) }}`)

// step runs the action's nth step, and returns what it printed.
func (j *job) step(n int, with map[string]string, exit int) string {
	j.t.Helper()
	var step struct {
		Run string
		Env map[string]string
	}
	if err := readAction(j.t).Runs.Steps[n].Decode(&step); err != nil {
		j.t.Fatal(err)
	}
	cmd := j.aws.command(j.t, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step.Run)
	cmd.Dir, cmd.Env = j.dir, append(cmd.Env, "RUNNER_TEMP="+j.dir)
	for _, file := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"} {
		put(j.t, filepath.Join(j.dir, file), "")
	}
	for _, file := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_PATH", "GITHUB_ENV"} {
		cmd.Env = append(cmd.Env, file+"="+filepath.Join(j.dir, file))
	}
	if added, err := os.ReadFile(j.dir + "/GITHUB_PATH"); err == nil {
		cmd.Env = append(cmd.Env, "PATH="+strings.TrimSpace(string(added))+":"+os.Getenv("PATH"))
	}
	for name, value := range step.Env {
		cmd.Env = append(cmd.Env, name+"="+with[inputReference.FindStringSubmatch(value)[1]])
	}
	return launch(j.t, cmd).exits(exit)
}

const installStep, runStep = 1, 2

// runs checks the outputs, and returns the summary.
func (j *job) runs(command, message string, exit int, release, outcome string) string {
	j.t.Helper()
	printed := j.step(runStep, map[string]string{"command": command, "message": message}, exit)
	outputs := map[string]string{}
	for line := range strings.Lines(read(j.t, j.dir+"/GITHUB_OUTPUT")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		outputs[name] = value
	}
	if outputs["release"] != release || outputs["outcome"] != outcome {
		j.t.Fatalf("%s: got %v, want release %q and outcome %q:\n%s", command, outputs, release, outcome, printed)
	}
	if !strings.HasPrefix(printed, "::stop-commands::"+outputs["token"]+"\n") {
		j.t.Errorf("%s: the runner would obey what it printed:\n%s", command, printed)
	}
	return read(j.t, j.dir+"/GITHUB_STEP_SUMMARY")
}

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

func TestTheActionReleasesAcrossJobs(t *testing.T) {
	aws := startSandbox(t)
	j := newJob(t, aws)
	j.step(installStep, j.archive, 0)
	const deploy = "deploy web\r\n  --ami 'name:web-*' --bake 1s --settle 3s --shift 100 --pause-at 0 --return-at-pause\n"
	const message = "It's \"fixed\": $(touch run) <b>\n::error::and more"

	has(t, j.runs("plan web --ami name:web-1.3", "", 0, "", "done"), "web-1.3")
	has(t, j.runs(deploy, message, 0, "2", "paused"), "```text\n"+message+"\n```")
	has(t, j.runs("promote web --release 7", "", 2, "", "refused"), "release 7")
	j.runs(`rollback web --release ""`, "", 2, "", "refused")
	has(t, j.runs("promote web --release 2", "", 0, "2", "succeeded"), "web-v002")
	j.runs(deploy, "", 0, "", "unchanged")
	has(t, j.runs("deploy web --ami ami-broken --health-timeout 8s", "", 3, "3", "rolled_back"), "config.yaml")
	j.runs("rollback web --release 3", "", 0, "3", "rolled_back")

	if _, err := os.Stat(j.dir + "/run"); err == nil {
		t.Error("the message was run")
	}
	if got := aws.counts(t); len(got.Groups) != 1 || got.Groups[0] != "web-v002" {
		t.Errorf("got %+v, want web-v002 alone", got)
	}
}

func TestTheActionRefusesBadInput(t *testing.T) {
	t.Parallel()
	j := newJob(t, nowhere)
	for _, checksum := range []string{"", strings.Repeat("0", 64)} {
		has(t, j.step(installStep, map[string]string{"url": j.archive["url"], "sha256": checksum}, 2), "checksums.txt")
	}
	if _, err := os.Stat(j.dir + "/cutover/cutover"); err == nil {
		t.Error("it was installed all the same")
	}
	has(t, j.step(runStep, map[string]string{"command": "rollback web --release '7"}, 2), "do not pair up")
}
