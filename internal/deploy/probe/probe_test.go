//go:build unix

package probe

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/cutover/cutover/orchestrator"
)

var green = orchestrator.Subject{
	Service:    "web",
	Group:      "web-v002; exit 1",
	Share:      10,
	Blue:       "web-v001",
	AMI:        "ami-new",
	Release:    2,
	Instances:  []string{"i-1", "i-2"},
	Addresses:  []string{"127.0.0.1", "127.0.0.1"},
	TestHeader: "X-Try=yes",
}

func TestChecks(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/login" {
			http.Redirect(out, r, "/", http.StatusFound)
		} else if r.URL.Path != "/" || r.Header.Get("X-Try") != "yes" {
			out.WriteHeader(http.StatusBadGateway)
		}
	}))
	defer server.Close()
	each := strings.Replace(server.URL, "127.0.0.1", eachAddress, 1)
	for check, want := range map[string]string{
		`test "$CUTOVER_GREEN/$CUTOVER_GREEN_INSTANCES/$CUTOVER_GREEN_SHARE" = "web-v002; exit 1/i-1 i-2/10"`: "<nil>",
		`test "$CUTOVER_BLUE/$CUTOVER_GREEN_AMI/$CUTOVER_GREEN_RELEASE" = web-v001/ami-new/2`:                 "<nil>",

		"echo token=s3cret; echo no rows >&2; exit 3": "exit status 3\n  | token=[hidden]\n  | no rows",
		server.URL:                       "<nil>",
		each:                             "<nil>",
		each + "/broken?key=s3cret":      "the answer was 502",
		server.URL + "/login":            "the answer was 302",
		"http://127.0.0.1:1/?key=s3cret": "connection refused",
	} {
		if got := fmt.Sprint(Run(t.Context(), check, green)); !strings.Contains(got, want) ||
			strings.Contains(got, "s3cret") {
			t.Errorf("%s: got %q, want %q", check, got, want)
		}
	}
}

func TestACommandEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cmd := shellCommand(ctx, "sleep 600 & echo started; wait")
	output, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal(err)
	}
	_, _ = output.Read(make([]byte, 64))
	cancel()
	// The pipe ends only once the sleep, which holds it too, has.
	if n, _ := output.Read(make([]byte, 64)); n > 0 || cmd.Wait() == nil {
		t.Error("it went on")
	}
}

func TestAPassingCommandShowsTheEndOfItsOutputWithoutSecrets(t *testing.T) {
	subject, shown := green, ""
	subject.Show = func(output string) { shown = output }
	err := Run(t.Context(), `seq 100000; printf '\033[2Jtoken=s3cret\n%0999d\n' 0`, subject)
	if lines := strings.Split(shown, "\n"); err != nil || len(lines) != shownLines ||
		lines[7] != "100000" || lines[8] != "token=[hidden]" || len(lines[9]) > 200 {
		t.Errorf("%v: %q", err, shown)
	}
}
