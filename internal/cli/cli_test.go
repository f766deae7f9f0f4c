package cli

import (
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/cutover/cutover/internal/scenario/sandbox"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"cutover": func() { os.Exit(Main()) }})
}

// TestScripts gives each script a sandbox of its own, with the lines of its
// file "account" added, and the regions that its file "regions" lists. Nothing
// in a script waits for a release: the integration tests do that.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			more, _ := os.ReadFile(env.WorkDir + "/account")
			regions, _ := os.ReadFile(env.WorkDir + "/regions")
			account, err := sandbox.Open(
				sandbox.Options{More: []string{string(more)}, Regions: strings.Fields(string(regions))})
			server := httptest.NewServer(account)
			env.Defer(server.Close)
			env.Vars = append(env.Vars, "AWS_ENDPOINT_URL="+server.URL, "AWS_REGION=us-east-1",
				"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_EC2_METADATA_DISABLED=true")
			return err
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits CODE ARGS... runs cutover and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	if failed, is := ts.Exec("cutover", args[1:]...).(interface{ ExitCode() int }); is {
		got = failed.ExitCode()
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit %d, want %s", got, args[0])
	}
}
