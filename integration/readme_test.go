//go:build integration

package integration

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/scenario/sandbox"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)\n```")

// readmeBlock returns the lines of one of the README's shell blocks, with their comments.
func readmeBlock(t *testing.T, index int) []string {
	blocks := shellBlock.FindAllStringSubmatch(read(t, "../README.md"), -1)
	if len(blocks) != 4 {
		t.Fatalf("the README has %d shell blocks, and there are tests for 4", len(blocks))
	}
	return strings.Split(blocks[index][1], "\n")
}

// typeIn runs a line in a shell that finds the binary, and answers yes to its question.
func (a account) typeIn(t *testing.T, dir, line string) string {
	cmd := a.command(t, "sh", "-c", line)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"), "CUTOVER_YES=true")
	exit := 0
	if said := exitComment.FindStringSubmatch(line); said != nil {
		exit, _ = strconv.Atoi(said[1]) // a digit
	}
	return launch(t, cmd).exits(exit)
}

var exitComment = regexp.MustCompile(`#.*exits ([0-9])`)

// repository commits and tags a copy of the source as it is now, and returns its URL.
func repository(t *testing.T, tag string) string {
	dir := t.TempDir()
	const script = `tar -c -C "$1" --exclude ./.git --exclude ./.tools --exclude ./bin --exclude ./dist . | tar -x --no-same-owner &&
		git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm source && git tag "$2"`
	cmd := nowhere.command(t, "sh", "-c", script, "sh", absolute(".."), tag)
	cmd.Dir = dir
	launch(t, cmd).exits(0)
	return "file://" + dir
}

func TestTheReadmesInstallFromAGitURL(t *testing.T) {
	clone, installed := filepath.Join(t.TempDir(), "cutover"), t.TempDir()
	launch(t, nowhere.command(t, "git", "clone", "--quiet", repository(t, "v0.7.0"), clone)).exits(0)
	for _, line := range readmeBlock(t, 0) {
		if strings.HasPrefix(line, "go test") {
			// Running it here too would only double the time.
			if !slices.Contains(strings.Split(read(t, "../.ci/run"), "\n"), line) {
				t.Errorf(".ci/run does not run %q", line)
			}
			continue
		}
		cmd := offline(t, clone, "sh", "-c", line)
		cmd.Env = append(cmd.Env, "GOBIN="+installed)
		launch(t, cmd).exits(0)
	}
	playsTheDemo(t, filepath.Join(installed, "cutover"), "cutover v0.7.0 ")
}

func TestTheReadmesFirstRelease(t *testing.T) {
	t.Parallel()
	simulated, err := sandbox.New(
		"image ami-0123456789abcdef0 --boot 3s\ndelete-group web-v001\ngroup my-group --template web:1 --target-groups web",
	)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(simulated)
	defer server.Close()
	eventually(t, "my-group is alone", func() bool { return len(simulated.Counts().Groups) == 1 })
	lost := simulated.Counts().Failed
	for _, line := range readmeBlock(t, 1) {
		account(server.URL).typeIn(t, t.TempDir(), line)
	}
	if got := simulated.Counts(); !slices.Equal(got.Groups, []string{"my-group"}) || got.Failed > lost {
		t.Errorf("got %+v", got)
	}
}

func TestTheReadmesApplyInPlace(t *testing.T) {
	underBoth(t, func(t *testing.T, w *workplace) {
		const ami = "ami-0123456789abcdef0"
		s := w.simulate(append([]string{legacyShape}, templateShapes...), "image "+ami+" --boot 1s")
		w.applyShapes(s, "numbered")
		w.env = append(w.env, "CUTOVER_YES=true", "CUTOVER_BAKE=1s", "CUTOVER_SETTLE=1s")
		for _, line := range readmeBlock(t, 2) {
			w.start("sh", "-c", line).exits(0)
		}
		s.runAndLaunch(ami, "numbered")
		w.plansNothing("-var ami=" + ami)
	})
}

func TestTheReadmesTourOfTheSandbox(t *testing.T) {
	aws, dir := startSandbox(t), t.TempDir()
	for _, line := range readmeBlock(t, 3) {
		aws.typeIn(t, dir, line)
	}
	aws.leaves(t, "web-v001", 1)
	if page := read(t, filepath.Join(dir, "report.html")); !strings.Contains(page, "config.yaml: no such file") {
		t.Error("the report lacks the broken release's console")
	}
}

func TestTheFirstExampleOfReleasingInPlace(t *testing.T) {
	aws, dir := startSandbox(t, "--owned"), t.TempDir()
	example := shellBlock.FindStringSubmatch(read(t, "../docs/in-place.md"))[1]
	for line := range strings.SplitSeq(example, "\n") {
		aws.typeIn(t, dir, line)
	}
	aws.describeOwned(t, oldVersion)
	if got := aws.counts(t); got.Failed > 0 || got.Sent == 0 {
		t.Errorf("got %+v, want no failed request", got)
	}
}
