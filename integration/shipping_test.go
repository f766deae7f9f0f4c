//go:build integration

package integration

import (
	"archive/zip"
	"io/fs"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cutover/cutover/internal/controller/lambdaclient"
	"github.com/cutover/cutover/internal/sim"
)

// offline runs a Go command with this machine's caches, and lets it fetch nothing.
func offline(t *testing.T, dir, program string, args ...string) *exec.Cmd {
	caches, err := exec.Command("go", "env", "GOMODCACHE", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	modules, builds, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")
	cmd := nowhere.command(t, program, args...)
	// With nowhere to keep telemetry, Go starts no process that outlives the test's folders.
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "GOMODCACHE="+modules, "GOCACHE="+builds, "GOPROXY=off",
		"GOTOOLCHAIN=local", "XDG_CONFIG_HOME="+os.DevNull)
	return cmd
}

func playsTheDemo(t *testing.T, installed, version string) {
	t.Helper()
	if got := launch(t, nowhere.command(t, installed, "--version")).exits(0); !strings.HasPrefix(got, version) {
		t.Errorf("the version is %q", got)
	}
	if got := launch(t,
		nowhere.command(t, installed, "demo", "--over", "0s")).exits(0); !strings.Contains(got, "is live") ||
		!strings.Contains(got, "was rolled back") {
		t.Errorf("the demo printed:\n%s", got)
	}
}

// archive finds what `make dist` has built. CI must have it.
func archive(t *testing.T, pattern string) string {
	t.Helper()
	found, _ := filepath.Glob(absolute("../dist/" + pattern))
	if len(found) == 0 && os.Getenv("CI") == "" {
		t.Skipf("dist has no %s: `make dist` builds it", pattern)
	}
	if len(found) != 1 {
		t.Fatalf("dist has %d files like %s", len(found), pattern)
	}
	return found[0]
}

func TestTheArchiveInstalls(t *testing.T) {
	dir := t.TempDir()
	launch(
		t,
		nowhere.command(t, "tar", "-xzf", archive(t, "cutover_*_"+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz"), "-C",
			dir, "cutover"),
	).exits(0)
	playsTheDemo(t, filepath.Join(dir, "cutover"), "cutover ")
}

func TestTheLambdasZipRunsOnArm(t *testing.T) {
	zipped, err := zip.OpenReader(archive(t, "cutover-lambda_*_arm64.zip"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = zipped.Close() }()
	dir := t.TempDir()
	if err := os.CopyFS(dir, zipped); err != nil {
		t.Fatal(err)
	}
	if info, _ := fs.Stat(zipped, "bootstrap"); info.Mode()&0o001 == 0 {
		t.Errorf("Lambda's user may not run it, with mode %s", info.Mode())
	}
	aws, simulated, lambda := withStack(
		t,
		[]string{need(t, "qemu-aarch64"), filepath.Join(dir, "bootstrap")},
		"template old ami-old\ngroup old --template old --capacity 0:0:1 --tag cutover:retired=true\n",
		"CUTOVER_ROLE=own",
		"CUTOVER_TRUSTED_STACKS=first second",
	)
	lambda.awaits(t, "deleted old")
	eventually(t, "the retired group is gone", func() bool { return t.Failed() || len(simulated.Counts().Groups) == 1 })
	config := sim.Config(http.DefaultClient.Do)
	config.BaseEndpoint = new(string(aws))
	if trust, err := lambdaclient.NewLink(config, "cutover", nil).
		Trust(t.Context()); err != nil || trust.Role != "own" ||
		!slices.Equal(trust.Trusted, []string{"first", "second"}) {
		t.Errorf("its sweep has left %+v, %v", trust, err)
	}
}

// The program has its own gate and its own store, and tests its release with cutovertest.
func TestAnotherModuleUsesTheLibrary(t *testing.T) {
	const library = "github.com/cutover/cutover"
	aws, dir := startSandbox(t), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/program")); err != nil {
		t.Fatal(err)
	}
	// It starts with our requirements, so that none has to be looked up. The Example must run wherever it is copied.
	for _, name := range []string{"go.mod", "go.sum", "example_test.go"} {
		text := strings.Replace(read(t, "../"+name), "package cutover_test", "package main", 1)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	goCommand := func(args ...string) string { return launch(t, offline(t, dir, "go", args...)).exits(0) }
	goCommand("mod", "edit", "-module=example.com/program", "-require="+library+"@v0.0.0")
	goCommand("mod", "edit", "-replace="+library+"="+absolute(".."))
	if got := goCommand("test", "-vet=off", "-v"); strings.Count(got, "--- PASS") != 2 {
		t.Errorf("its test and the Example should both have run:\n%s", got)
	}
	goCommand("build")
	program := aws.command(t, filepath.Join(dir, "program"))
	program.Dir = dir
	if got := launch(t, program).exits(0); got != "web-v001 still serves\nweb-v003 is live\n" {
		t.Errorf("it printed:\n%s", got)
	}
	aws.leaves(t, "web-v003", 2)
}

func TestBashCompletesAFlag(t *testing.T) {
	got := nowhere.typeIn(
		t,
		t.TempDir(),
		`bash -c 'eval "$(cutover completion bash)" && complete -p cutover' && COMP_LINE='cutover deploy web --keep-o' cutover`,
	)
	if got != "complete -o default -C 'cutover' cutover\n--keep-old\n" {
		t.Errorf("got %q", got)
	}
}
